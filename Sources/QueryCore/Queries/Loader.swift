/// Makes one try of a fetch. Plain and paged queries differ in nothing else.
protocol Loader: Sendable {
  var isPaged: Bool { get }

  func load(_ call: FetchCall) async throws -> Answer

  /// Whether `value` has a page beyond one of its ends. Calls app code.
  func hasPage(_ direction: PageDirection, in value: AnyValue) -> Bool
}

enum PageDirection: Sendable { case next, previous }

/// What a fetch is for.
enum FetchIntent: Sendable, Equatable {
  /// All of the entry's data.
  case refresh
  /// The first pages of a list, in place of however many it holds.
  case leadingPages(Int)
  /// One more page.
  case page(PageDirection)

  var direction: PageDirection? {
    if case .page(let direction) = self { direction } else { nil }
  }
}

/// A value, with a token for each of its pages (or just one) by which a server can say that it has not changed.
struct Revision: Sendable {
  let value: AnyValue
  var validators: [String?] = []

  func validator(at index: Int) -> String? { index < validators.count ? validators[index] : nil }
}

/// What a successful try brings.
enum Answer: Sendable {
  case whole(Revision)
  /// Adds a page to whatever pages are held when it lands. It runs under the lock, and calls no app code.
  case page(alone: AnyValue, add: @Sendable (Revision) -> Revision)
  /// There was no page to ask for.
  case nothing

  /// What the server sent, in the form of the entry's data.
  var value: AnyValue? {
    switch self {
    case .whole(let revision): revision.value
    case .page(let alone, _): alone
    case .nothing: nil
    }
  }
}
