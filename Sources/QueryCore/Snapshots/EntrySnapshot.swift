import Foundation

/// What is known against an entry's data, apart from its age.
package enum Mark: Comparable, Sendable {
  case none
  /// The data may be out of date, so the next trigger refreshes it.
  case stale
  /// All of the data is taken to be wrong, and only a full reload ends that.
  case invalidated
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
  /// One page into the gap with this id. The box keeps `UUID`'s hidden layout from slowing every fetch.
  indirect case gap(UUID)

  var addsPage: Bool {
    switch self {
    case .refresh, .leadingPages: false
    case .page, .gap: true
    }
  }
}

/// What an entry's fetch is doing, as far as observers are told.
final class FetchActivity: Sendable {
  let intent: FetchIntent
  let cause: FetchCause
  let status: FetchStatus
  /// The pages that wait for the fetch to end.
  let queuedIntents: [FetchIntent]
  let failureCount: Int
  let failureReason: (any Error)?
  let partial: AnyValue?
  let progress: Double?

  init(
    intent: FetchIntent, cause: FetchCause, status: FetchStatus, queuedIntents: [FetchIntent], failureCount: Int,
    failureReason: (any Error)?, partial: AnyValue?, progress: Double?
  ) {
    self.intent = intent
    self.cause = cause
    self.status = status
    self.queuedIntents = queuedIntents
    self.failureCount = failureCount
    self.failureReason = failureReason
    self.partial = partial
    self.progress = progress
  }
}

/// How an entry's last fetch failed. Each failure is one object, so that observers can tell it from the next.
final class Failure: Sendable {
  let error: any Error
  let date: Date
  let count: Int
  let intent: FetchIntent
  /// As far as its last try got.
  let partial: AnyValue?

  init(error: any Error, date: Date, count: Int, intent: FetchIntent, partial: AnyValue? = nil) {
    self.error = error
    self.date = date
    self.count = count
    self.intent = intent
    self.partial = partial
  }

  func leaving(_ partial: AnyValue) -> Failure {
    Failure(error: error, date: date, count: count, intent: intent, partial: partial)
  }
}

/// An entry at one moment, to be read outside the lock. All of its observers share one.
final class EntrySnapshot: Sendable {
  static let empty: EntrySnapshot = EntrySnapshot(
    stamp: 0, data: .none, updatedOn: nil, age: nil, mark: .none, failure: nil, fetch: nil, removedAt: 0)

  /// When it was taken, by which an observer ignores one that reaches it late.
  let stamp: Stamp
  let data: EditedValue
  /// Nil without data.
  let updatedOn: WallTime?
  let mark: Mark
  let failure: Failure?
  let fetch: FetchActivity?
  /// When the entry was last removed from under its observers, or zero.
  let removedAt: Stamp
  /// When a fetch last succeeded or failed, or zero.
  let fetchEndedAt: Stamp
  /// What the key has chosen for the data. Nil if the entry's options do not depend on that.
  let keyOptions: QueryOptions?
  /// How old the data is, or nil if it is stale for everyone.
  private let age: Interval?

  init(
    stamp: Stamp, data: EditedValue, updatedOn: WallTime?, age: Interval?, mark: Mark, failure: Failure?,
    fetch: FetchActivity?, removedAt: Stamp, fetchEndedAt: Stamp = 0, keyOptions: QueryOptions? = nil
  ) {
    self.stamp = stamp
    self.data = data
    self.updatedOn = updatedOn
    self.age = age
    self.mark = mark
    self.failure = failure
    self.fetch = fetch
    self.removedAt = removedAt
    self.fetchEndedAt = fetchEndedAt
    self.keyOptions = keyOptions
  }

  var hasData: Bool { updatedOn != nil }
  var fetchStatus: FetchStatus { fetch?.status ?? .idle }
  var failureCount: Int { fetch?.failureCount ?? failure?.count ?? 0 }
  var failureReason: (any Error)? { fetch == nil ? failure?.error : fetch?.failureReason }
  var partial: AnyValue? { fetch == nil ? failure?.partial : fetch?.partial }

  func isStale(after staleTime: Interval) -> Bool { age.map { $0 >= staleTime && staleTime != .forever } ?? true }

  /// The status of one who shows data or not, which may be a placeholder.
  func status(showingData: Bool) -> QueryStatus {
    failure != nil ? .error : showingData ? .success : fetch != nil ? .loading : .idle
  }

  /// The same in all but its data.
  func replacingData(with data: EditedValue) -> EntrySnapshot {
    EntrySnapshot(
      stamp: stamp, data: data, updatedOn: updatedOn, age: age, mark: mark, failure: failure, fetch: fetch,
      removedAt: removedAt, fetchEndedAt: fetchEndedAt, keyOptions: keyOptions)
  }
}
