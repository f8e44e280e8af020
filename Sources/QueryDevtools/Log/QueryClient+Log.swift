@_exported import SwiftUIQuery

extension QueryClient {
  /// Writes a line for each event of the client's queries and mutations, until the token is cancelled.
  ///
  ///     08:13:20.000 query BookQuery(id: 1): fetch started (appear)
  ///     08:13:20.250 query BookQuery(id: 1): fetch succeeded
  ///
  /// - Parameters:
  ///   - details: By default, a line holds query keys, but no data, mutation parameter or error description.
  ///   - write: Receives each line, on any thread. Times are in UTC.
  @discardableResult
  public func logEvents(
    including details: QueryLogDetails = .keys, to write: @escaping @Sendable (String) -> Void = { print($0) }
  ) -> ListenerToken {
    followActivity(details) { write($0.line) }
  }

  func followActivity(_ details: QueryLogDetails, _ receive: @escaping @Sendable (Activity) -> Void) -> ListenerToken {
    let queries = queryCache.broadcast.listen { receive(Activity($0, details: details)) }
    let mutations = mutationCache.broadcast.listen { receive(Activity($0, details: details)) }
    return ListenerToken {
      queries.cancel()
      mutations.cancel()
    }
  }
}
