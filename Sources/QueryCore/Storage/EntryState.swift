import Foundation

/// An entry at one moment, to be read outside the lock. All of its observers share one.
final class EntryState: Sendable {
  static let empty: EntryState = EntryState(nil, tick: 0, clearedAt: 0, now: .start)

  let tick: Tick
  /// When the client was last cleared.
  let clearedAt: Tick
  let shown: ShownValue
  let updatedOn: Date?
  let isInvalidated: Bool
  let failure: Failure?
  /// What the fetch is for, if there is one.
  let intent: FetchIntent?
  let fetchStatus: FetchStatus
  /// The page that waits for the fetch, if any.
  let queuedIntents: [FetchIntent]
  let failureCount: Int
  let failureReason: (any Error)?
  let wipedAt: Tick
  /// How old the data is, or nil if it is stale for everyone.
  private let age: Interval?

  init(_ entry: Entry?, tick: Tick, clearedAt: Tick, now: Instant) {
    let details: Entry.Details? = entry?.existingDetails
    let fetch: Fetch? = details?.fetch
    self.tick = tick
    self.clearedAt = clearedAt
    shown = entry?.shown ?? ShownValue(base: nil, overlay: nil)
    updatedOn = shown.base == nil ? nil : entry?.date
    isInvalidated = entry?.isInvalidated ?? false
    failure = details?.failure
    intent = fetch?.intent
    fetchStatus = fetch?.status ?? .idle
    queuedIntents = details?.queuedPages.map(\.intent) ?? []
    failureCount = fetch?.failureCount ?? failure?.count ?? 0
    failureReason = fetch == nil ? failure?.error : fetch?.failureReason
    wipedAt = details?.wipedAt ?? 0
    age = entry.flatMap { $0.expiry(after: .forever) == .never ? now.interval(since: $0.updatedAt) : nil }
  }

  func isStale(after staleTime: Interval) -> Bool { age.map { $0 >= staleTime && staleTime != .forever } ?? true }

  /// The status of one who shows data or not, which may be a placeholder.
  func status(showingData: Bool) -> QueryStatus {
    failure != nil ? .error : showingData ? .success : intent != nil ? .loading : .idle
  }
}
