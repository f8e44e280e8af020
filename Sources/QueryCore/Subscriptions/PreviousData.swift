/// The data of the key that an observer has left, for its placeholder.
final class PreviousData: Hashable, @unchecked Sendable {  // `value` has its own lock, and the rest the engine's.
  /// A stand-in for the entry that it came from, which may since have been collected.
  let origin: CachedQuery

  fileprivate let value: Locked<EditedValue>
  fileprivate weak var entry: Entry?
  fileprivate weak var receiver: (any SubscriptionReceiver)?
  fileprivate var layers: [Layer]

  fileprivate init(of entry: Entry, for receiver: any SubscriptionReceiver) {
    self.origin = CachedQuery(absent: entry.key, kind: entry.kind, tags: entry.tags)
    self.value = Locked(entry.editedValue)
    self.entry = entry
    self.receiver = receiver
    self.layers = entry.layers
  }

  /// Nil once it has been taken away. May run edits, so never under the engine's lock.
  func resolve() -> AnyValue? { value.withLock { $0 }.resolve() }

  static func == (lhs: PreviousData, rhs: PreviousData) -> Bool { lhs === rhs }
  func hash(into hasher: inout Hasher) { hasher.combine(ObjectIdentifier(self)) }
}

/// Keeps the copies that placeholders are made of from outliving what they came from.
///
/// A copy does not follow later changes of its entry. But it goes when that entry is removed or reset, or the client
/// cleared, and it loses an optimistic edit whose mutation fails.
final class PreviousDataRegistry {
  private let transition: Transition
  private let mailbox: Mailbox
  private var copies: Set<PreviousData> = []

  init(transition: Transition, mailbox: Mailbox) {
    self.transition = transition
    self.mailbox = mailbox
  }

  /// The copies whose entries have left memory, so that only a filter itself can say whether it picks them.
  var orphans: [PreviousData] { copies.filter { $0.entry?.isCached != true } }

  /// Nil if the entry has no data.
  func copy(_ entry: Entry, for receiver: any SubscriptionReceiver) -> PreviousData? {
    guard entry.value != nil, !entry.details.holdsFailedEdit else { return nil }
    return copies.insert(PreviousData(of: entry, for: receiver)).memberAfterInsert
  }

  /// Forgets a copy that its observer no longer needs.
  func release(_ copy: PreviousData?) {
    if let copy { transition.retire(copies.remove(copy)) }
  }

  /// Takes away the copies of these entries, and those listed in `orphans`.
  func revokeCopies(of entries: [Entry], and orphans: [PreviousData]) {
    guard !copies.isEmpty else { return }
    let entries = Set(entries)
    for copy in copies where copy.entry.map(entries.contains) == true || orphans.contains(copy) { set(.none, in: copy) }
  }

  func revokeAll() {
    for copy in copies { set(.none, in: copy) }
  }

  func didWithdraw(_ edits: EditSet) {
    for copy in copies where copy.layers.contains(where: { $0.set === edits }) {
      let isInValue = copy.layers.contains { $0.set === edits && $0.isInValue }
      transition.retire(value: copy.layers)
      copy.layers.removeAll { $0.set === edits }
      set(EditedValue(base: isInValue ? nil : copy.value.withLock { $0.base }, changes: copy.layers.changes), in: copy)
    }
  }

  private func set(_ value: EditedValue, in copy: PreviousData) {
    transition.retire(value: copy.value.exchange(\.self, with: value))
    mailbox.post { [weak receiver = copy.receiver] in receiver?.previousDataDidChange() }
  }
}
