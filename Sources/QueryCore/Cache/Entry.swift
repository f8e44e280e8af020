/// What the cache holds for one key and one type of data. Its timer is its collection.
///
/// Only what every entry needs is stored here. The rest is in ``Details``, made on first use.
class Entry: Timed, @unchecked Sendable {  // Guarded by the engine's lock.
  final var mark: Mark = .none
  /// False once it has left the cache, for those who still hold it.
  final var isCached: Bool = false
  /// Whether the archive keeps a row for it.
  final var isArchived: Bool = false
  /// Whether ``RowIndex`` follows the rows of its value.
  final var isRowIndexed: Bool = false
  /// Whether an updater has ever run on it. Only then does a write check that it does not come from inside one.
  final var hasHadUpdater: Bool = false
  final let keyHash: Int
  final let kind: AnyValue.Type
  /// The server's value, beneath any optimistic edits. Only ``Cache`` changes it.
  final var value: AnyValue?
  final var parts: [Part] = []
  /// When the value was the server's, on the monotonic clock, which measures its age.
  final var updatedAt: Instant = .start
  /// The same moment on the calendar, for apps and the disk.
  final var updatedOn: WallTime = .distantPast
  final var gcTime: Interval = .zero
  /// Its key's path, once the index has needed it.
  final var path: QueryPath?
  final var existingDetails: Details?

  fileprivate init(keyHash: Int, kind: AnyValue.Type) {
    self.keyHash = keyHash
    self.kind = kind
  }

  var key: any QueryIdentity { QueryPath() }
  var keyType: any QueryIdentity.Type { QueryPath.self }

  final var details: Details {
    if let existingDetails { return existingDetails }
    let details = Details()
    existingDetails = details
    return details
  }

  final var tags: Set<String> { existingDetails?.tags ?? [] }
  final var layers: [Layer] { existingDetails?.layers ?? [] }
  final var subscriptions: [Subscription] { existingDetails?.subscriptions ?? [] }
  final var isObserved: Bool { existingDetails?.subscriptions.isEmpty == false }
  final var isActive: Bool { activeSource != nil }
  final var hasFetch: Bool { existingDetails?.fetch != nil }
  final var hasPendingEdits: Bool { layers.contains { !$0.isConfirmed } }
  /// How an enabled and visible observer would fetch it.
  final var activeSource: FetchSource? { subscriptions.last(where: \.isActive)?.source }
  final var revision: Revision? { value.map { Revision(value: $0, parts: parts) } }

  /// What observers see: the value with its edits, to be resolved outside the lock.
  final var editedValue: EditedValue { EditedValue(base: revision, overlay: existingDetails?.overlay) }

  /// It has no edits on top, and no pages still on disk.
  final var showsValueAsItIs: Bool {
    guard let details = existingDetails else { return true }
    return details.overlay == nil && details.remainingPages == nil
  }

  /// Whether something keeps it from being collected.
  final var isInUse: Bool {
    existingDetails != nil && (isObserved || hasFetch || hasPendingEdits || details.remainingPages != nil)
  }

  /// When the data turns stale. A mark or a failed fetch makes it so at once.
  final func expiry(after staleTime: Interval) -> Instant {
    value == nil || mark != .none || existingDetails?.failure != nil ? .start : updatedAt + staleTime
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
    var tags: Set<String> = []
    /// Nil unless its key, or a request for it, chooses options by the data.
    var dataOptions: DataOptions?
    var subscriptions: [Subscription] = []
    /// Whether any of them has ever needed a timer. Most never do, and a write then need not ask each.
    var hasTimedSubscriptions: Bool = false
    /// Whether it is on the list of entries whose observers have yet to hear of a change.
    var awaitsDelivery: Bool = false
    /// The pages that are still on disk. Until they are in, the entry is not saved.
    var remainingPages: RemainingPages?
    /// The date of the saved row that it passed over, as it had data before the archive was opened.
    var passedRowDate: WallTime = .distantPast
    /// How many pushes for it are waiting for a mutation. It is saved as stale meanwhile.
    var waitingWriteCount: Int = 0
    /// The local ids that its key holds, or held before they were resolved.
    var localIDs: Set<LocalID> = []

    // MARK: Fetching

    /// How to fetch it when no observer says otherwise.
    var source: FetchSource?
    var fetch: FetchActivity?
    var failure: Failure?
    /// No automatic fetch starts before this, as an error asked.
    var quietUntil: Instant = .start
    /// Until this, a view that appears does not fetch. A parent that shows it only after a failure, and hides it while
    /// loading, would otherwise loop.
    var failureRendersUntil: Instant = .start
    /// It is to be refetched once its pending edits have settled, or its first load has landed.
    var needsRefetch: Bool = false
    /// False once any request has turned the option off.
    var keepsEqualData: Bool = true

    // MARK: Edits

    /// Optimistic edits, oldest first.
    var layers: [Layer] = []
    var overlay: Overlay?

    // MARK: Initial data

    /// What a reset restores.
    var initialData: QueryDefinition.InitialData?
    var initialDataDate: WallTime = .distantPast
    /// It has been removed from under its observers, whose initial data would bring back what that took away.
    var refusesInitialData: Bool = false
    /// The value is initial data that holds the edit of a mutation which has failed.
    var holdsFailedEdit: Bool = false

    // MARK: When each last happened, to be compared with the stamp of an arrival or a job

    /// Its latest answer or page was asked for, or the app set its data.
    var answeredAt: Stamp = 0
    /// A live source that covers it connected. What was asked for earlier may lack a change.
    var missesPushesUntil: Stamp = 0
    /// A fetch succeeded or failed. Zero again once the entry is emptied.
    var fetchEndedAt: Stamp = 0
    var invalidatedAt: Stamp = 0
    /// A pushed closure changed it, or was meant to.
    var editedAt: Stamp = 0
    /// A mutation that edits it succeeded, or may have, and a running fetch may predate that.
    var mutatedAt: Stamp = 0
    /// A mutation's reply was written to it.
    var repliedAt: Stamp = 0
    /// A mutation that edits or writes it succeeded, or may have. Any other that was sent earlier overlapped with that one.
    var confirmedAt: Stamp = 0
    var removedAt: Stamp = 0
  }
}
