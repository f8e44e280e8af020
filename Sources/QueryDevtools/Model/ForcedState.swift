import Foundation
import QueryCore

/// An entry that the inspector holds in its loading or error state, with its data set aside. The disk is not told.
///
/// It lasts until it is lifted, or until the entry is fetched for real, written, reset or removed.
package struct ForcedState: Sendable {
  private struct ForcedError: Error, CustomStringConvertible, LocalizedError {
    var description: String { "This error was forced from the query inspector." }
    var errorDescription: String? { description }
  }

  private static let cause: FetchCause = FetchCause(name: "inspector")

  let isError: Bool
  private let query: CachedQuery
  private let hiddenData: SavedValue?

  /// Makes an entry load for ever, or fail. It takes over the data that an earlier one set aside.
  init(_ query: CachedQuery, isError: Bool, replacing earlier: ForcedState?, in client: QueryClient) {
    let earlierData = earlier?.isInEffect(in: client) == true ? earlier?.hiddenData : nil
    let data = client.substituteFetch(of: query, cause: Self.cause) {
      // Nothing resolves it, so this waits until the fetch is cancelled.
      if !isError { try? await Promise<Void>().value() }
      return ForcedError()
    }
    self.isError = isError
    self.query = query
    self.hiddenData = data ?? earlierData
  }

  func isInEffect(in client: QueryClient) -> Bool {
    guard let current = client.queryCache.queries(filter: .entry(query)).first else { return false }
    return current.fetchCause == Self.cause || current.error is ForcedError
  }

  /// Gives the entry its data back, and fetches if someone still waits for any.
  func lift(in client: QueryClient) {
    if isInEffect(in: client) { client.endSubstitution(of: query, restoring: hiddenData) }
  }
}
