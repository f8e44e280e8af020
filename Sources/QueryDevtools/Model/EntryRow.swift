import Foundation
import QueryCore

/// A cache entry as the inspector shows it.
package struct EntryRow: Identifiable, Sendable {
  /// An entry is its key and the type of its data.
  package struct ID: Hashable, Sendable {
    private let key: any QueryIdentity
    private let kind: AnyValue.Type

    init(_ query: CachedQuery) { (key, kind) = (query.key, query.kind) }

    /// The entry as it is now, unless it has left the cache.
    func query(in cache: QueryCache) -> CachedQuery? { cache.queries(filter: .entry(key, kind: kind)).first }

    package static func == (lhs: ID, rhs: ID) -> Bool { lhs.kind == rhs.kind && lhs.key.isSameKey(as: rhs.key) }
    package func hash(into hasher: inout Hasher) { key.hash(into: &hasher) }
  }

  /// The one word that says most about an entry.
  package enum State: String {
    case fetching, paused, error, empty, stale, fresh
    case forcedLoading = "forced loading"
    case forcedError = "forced error"
  }

  package let id: ID
  package let title: String
  let query: CachedQuery
  let forced: ForcedState?
  let now: Date

  package var state: State {
    if let forced { return forced.isError ? .forcedError : .forcedLoading }
    switch (query.fetchStatus, query.status) {
    case (.fetching, _), (.idle, .loading): return .fetching
    case (.paused, _): return .paused
    case (.idle, .error): return .error
    case (.idle, .idle): return .empty
    case (.idle, .success): return query.isStale ? .stale : .fresh
    }
  }

  package var age: String { query.dataUpdatedAt.map { Wording.age(of: $0, at: now) } ?? "no data" }
  package var observers: String { Wording.observers(of: query) }
  package var dataType: String { "\(query.dataType)" }
  package var tags: String { query.tags.sorted().joined(separator: ", ") }
  package var error: String? { query.error.map(Wording.brief) }
  /// The data, with any optimistic edits.
  package var outline: [String] { query.data.map { ValueOutline($0).lines } ?? [] }
}
