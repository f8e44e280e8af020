import Foundation

/// What the cache holds for one key and one type of data. Its timer is its collection.
///
/// Only what every entry needs is stored here. The rest is in ``Details``, made on first use.
class Entry: Timed, @unchecked Sendable {  // Guarded by the engine's lock.
  @exclusivity(unchecked) final var isInvalidated: Bool = false
  /// False once it has left the store, for those who still hold it.
  @exclusivity(unchecked) final var isStored: Bool = false
  @exclusivity(unchecked) final var isArchived: Bool = false
  @exclusivity(unchecked) final var awaitsDelivery: Bool = false
  final let keyHash: Int
  final let kind: AnyValue.Type
  /// The server's value, beneath any optimistic edits.
  @exclusivity(unchecked) final var value: AnyValue?
  @exclusivity(unchecked) final var updatedAt: Instant = .start
  @exclusivity(unchecked) final var updatedOn: TimeInterval = 0
  @exclusivity(unchecked) final var gcTime: Interval = .zero
  /// Its key's path, once the index has needed it.
  @exclusivity(unchecked) final var path: QueryPath?
  @exclusivity(unchecked) final var existingDetails: Details?

  fileprivate init(keyHash: Int, kind: AnyValue.Type) {
    self.keyHash = keyHash
    self.kind = kind
  }

  var key: any QueryIdentity { QueryPath() }
  var keyType: any QueryIdentity.Type { QueryPath.self }

  override final func fire(in state: inout EngineState) {
    if !isInUse { state.evict(self) }
  }

  final var details: Details {
    if let existingDetails { return existingDetails }
    let details: Details = Details()
    existingDetails = details
    return details
  }

  final var fetch: Fetch? { existingDetails?.fetch }
  final var subscriptions: [Subscription] { existingDetails?.subscriptions ?? [] }
  final var isObserved: Bool { existingDetails?.subscriptions.isEmpty == false }
  final var isActive: Bool { activeSource != nil }
  /// How an enabled and visible observer would fetch it.
  final var activeSource: FetchSource? { existingDetails?.subscriptions.last(where: \.isActive)?.source }
  final var date: Date { Date(timeIntervalSinceReferenceDate: updatedOn) }
  final var revision: Revision? { value.map { Revision(value: $0, validators: existingDetails?.validators ?? []) } }

  /// The value with its optimistic edits, to be resolved outside the lock.
  final var shown: ShownValue { ShownValue(base: value, overlay: existingDetails?.overlay) }

  /// Whether something keeps it from being collected.
  final var isInUse: Bool {
    guard let details: Details = existingDetails else { return false }
    return !details.subscriptions.isEmpty || details.fetch != nil || details.layers.contains { $0.mutation != nil }
  }

  /// When the data turns stale. A failed fetch makes it so at once.
  final func expiry(after staleTime: Interval) -> Instant {
    value == nil || isInvalidated || existingDetails?.failure != nil ? .start : updatedAt + staleTime
  }
}

/// An entry with its key stored in line, which saves an allocation and a cast on each look-up.
final class KeyedEntry<Key: QueryIdentity>: Entry, @unchecked Sendable {  // Guarded by the engine's lock.
  let typedKey: Key

  init(key: Key, kind: AnyValue.Type) {
    typedKey = key
    super.init(keyHash: key.hashValue, kind: kind)
  }

  override var key: any QueryIdentity { typedKey }
  override var keyType: any QueryIdentity.Type { Key.self }
}

extension Entry {
  /// The state of an entry that has been observed, fetched, tagged or edited.
  final class Details {
    @exclusivity(unchecked) var subscriptions: [Subscription] = []
    @exclusivity(unchecked) var source: FetchSource?
    @exclusivity(unchecked) var fetch: Fetch?
    /// Requests for a page that wait for `fetch`: at most one in each direction.
    @exclusivity(unchecked) var queuedPages: [Fetch] = []
    @exclusivity(unchecked) var failure: Failure?
    /// No automatic fetch starts before this, as an error asked.
    var quietUntil: Instant = .start
    /// Until this, a new view is taken to have been brought on screen by the failure.
    var failureRendersUntil: Instant = .start
    /// What a reset restores.
    var seed: DatedValue?
    var tags: Set<String> = []
    var validators: [String?] = []
    /// Optimistic edits, oldest first.
    @exclusivity(unchecked) var layers: [Layer] = []
    @exclusivity(unchecked) var overlay: Overlay?
    /// A mutation invalidated the entry, and its refetch waits for the rest of the burst.
    var owesRefetch: Bool = false
    /// When a mutation of it last succeeded.
    var confirmedAt: Tick = 0
    /// When it was last removed. Fetches from before that may not write.
    var removedAt: Tick = 0
    /// The thread that last wrote it, noted only once an updater has lost a race for it.
    var lastWriter: ObjectIdentifier??
    /// When it was last removed from under its observers, who then drop their placeholders too.
    @exclusivity(unchecked) var wipedAt: Tick = 0
    /// Its index in each ``Roster``, or -1.
    @exclusivity(unchecked) var places: (fetching: Int32, observed: Int32) = (-1, -1)
  }
}

/// A position in the order of a client's changes.
typealias Tick = UInt64

/// How the last fetch failed.
final class Failure: Sendable {
  let error: any Error
  let date: Date
  let count: Int
  let intent: FetchIntent

  init(error: any Error, date: Date, count: Int, intent: FetchIntent) {
    self.error = error
    self.date = date
    self.count = count
    self.intent = intent
  }
}

/// A value and its age, on both the monotonic clock and the calendar.
struct DatedValue {
  let value: AnyValue
  let instant: Instant
  let date: Date
  /// A date in the future says nothing of the value's age, so it counts as stale.
  let isSuspect: Bool

  init(_ value: AnyValue, from past: Date?, now: Instant, today: Date) {
    let age: TimeInterval = past.map(today.timeIntervalSince) ?? 0
    self.value = value
    date = past ?? today
    instant = age == 0 ? now : now - Interval(seconds: age)
    isSuspect = !(age >= 0)
  }
}
