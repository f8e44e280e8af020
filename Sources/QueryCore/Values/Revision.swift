/// A value, with a token for each of its pages (or just one) by which a server can say that it has not changed.
struct Revision: Sendable {
  let value: AnyValue
  var validators: [String?] = []

  func validator(at index: Int) -> String? { index < validators.count ? validators[index] : nil }
}
