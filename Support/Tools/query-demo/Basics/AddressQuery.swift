import QueryHTTP

/// Any JSON address.
struct AddressQuery: HttpQueryKey {
  typealias Result = JSONSummary

  let url: String
  var queryOptions: QueryOptions { QueryOptions(retry: 1) }
  var timeout: Duration { .seconds(4) }
}

/// Any JSON value, in a few words.
struct JSONSummary: Decodable, Equatable {
  private struct Ignored: Decodable {
    init(from decoder: any Decoder) {}
  }

  let text: String

  init(from decoder: any Decoder) throws {
    let value = try decoder.singleValueContainer()
    if let fields = try? value.decode([String: Ignored].self) {
      // Escaped, so that a server's text cannot steer the terminal.
      text = "{\(fields.keys.sorted().prefix(8).map(\.debugDescription).joined(separator: ", "))}"
    } else if let items = try? value.decode([Ignored].self) {
      text = "a list of \(items.count)"
    } else {
      text = "a single value"
    }
  }
}
