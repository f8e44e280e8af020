/// One mutation's optimistic edits, and how far that mutation has got.
final class EditSet: Hashable, @unchecked Sendable {  // Guarded by the engine's lock.
  enum State {
    case unsent
    /// The server may apply it at any moment, or may have without saying so.
    case inFlight
    /// It has been tried, and waits for the network.
    case paused
    /// The server has applied it. Its edits stay until later data replaces them.
    case confirmed
    /// It failed or was cancelled.
    case withdrawn
  }

  let edits: [Edit]
  /// Its place among an entry's layers.
  let order: Stamp
  var state: State
  /// When `EditLayers.settle` ended it. Until then, the latest possible stamp.
  var settledAt: Stamp = .max
  /// The entries that have its layers, while it is pending.
  fileprivate(set) var entries: Set<Entry> = []

  init(_ edits: [Edit], order: Stamp, state: State = .unsent) {
    self.edits = edits
    self.order = order
    self.state = state
  }

  var layers: [Layer] { edits.map { Layer(edit: $0, set: self) } }

  static func == (lhs: EditSet, rhs: EditSet) -> Bool { lhs === rhs }
  func hash(into hasher: inout Hasher) { hasher.combine(ObjectIdentifier(self)) }
}

/// An edit on one entry.
struct Layer: Sendable {
  let edit: Edit
  let set: EditSet
  /// The value is initial data from a screen that already showed this edit.
  var isInValue: Bool = false

  /// Read under the lock.
  var isConfirmed: Bool { self.set.state == .confirmed }
}

/// Layers, each with the entries that it is for.
typealias LayerMatches = [(layer: Layer, entries: [Entry])]

extension Sequence<Layer> {
  /// What they do to the value beneath them, in order.
  var changes: [ValueChange] { compactMap { $0.isInValue || $0.edit === Edit.none ? nil : $0.edit.change } }
}

/// Keeps optimistic edits as layers over each entry's value.
///
/// The server's value is never changed by an edit, so a failure removes its own layers and nothing has to be rolled back.
/// Layers are in the order of submission on every entry, including those made after the mutation was submitted.
final class EditLayers {
  private let transition: Transition
  private let publisher: EntryPublisher

  /// The pending edits of rows, by the row's hash, which an entry is given when it comes to hold that row.
  private var byRow: [Int: [Layer]] = [:]
  /// The pending sets with edits that go by a filter alone, which a new entry must be checked against. Oldest first.
  private(set) var byFilter: [EditSet] = []
  /// The entries with a closure or an insertion among their layers, which may show rows that are not in the index.
  private(set) var mayShowOtherRows: Set<Entry> = []

  init(transition: Transition, publisher: EntryPublisher) {
    self.transition = transition
    self.publisher = publisher
  }

  func register(_ set: EditSet) {
    if set.edits.contains(where: { $0.heldRow == nil }) {
      byFilter.insert(set, at: byFilter.lastIndex { $0.order <= set.order }.map { $0 + 1 } ?? 0)
    }
    for layer in set.layers {
      if let row = layer.edit.row { byRow[row.key.hash, default: []].append(layer) }
    }
  }

  var hasPending: Bool { !byRow.isEmpty || !byFilter.isEmpty }

  /// The pending edits that go by their row.
  var pendingRowLayers: [Layer] { byRow.values.joined().filter { $0.edit.heldRow != nil } }

  func pendingLayers(ofRow hash: Int) -> [Layer] { byRow[hash] ?? [] }

  /// The entries that may show one of these rows through a confirmed insertion, which the index knows nothing of.
  func entries(confirmedToAdd hashes: Set<Int>) -> [Entry] {
    mayShowOtherRows.filter { entry in
      entry.layers.contains { $0.isConfirmed && $0.edit.row.map { hashes.contains($0.key.hash) } == true }
    }
  }

  func didEvict(_ entry: Entry) {
    if !mayShowOtherRows.isEmpty { mayShowOtherRows.remove(entry) }
  }

  /// Ends a set's time as pending, and returns the entries that have its layers. Those of a withdrawn set go.
  func settle(_ set: EditSet, as state: EditSet.State) -> Set<Entry> {
    assert(state == .confirmed || state == .withdrawn)
    if let index = byFilter.firstIndex(of: set) { byFilter.remove(at: index) }
    for hash in set.edits.compactMap(\.row?.key.hash) {
      byRow[hash]?.removeAll { $0.set === set }
      if byRow[hash]?.isEmpty == true { byRow[hash] = nil }
    }
    let entries = set.entries
    (set.state, set.entries, set.settledAt) = (state, [], transition.stamp())
    transition.retire(value: entries)
    guard state == .withdrawn else { return entries }
    for entry in entries { withdraw(from: entry) { $0 === set } }
    return entries
  }

  /// Call before withdrawing many sets. It takes the unsent ones off each entry in one pass, rather than one for each set.
  func willWithdraw(_ sets: [EditSet]) {
    let unsent = Set(sets.filter { $0.state == .unsent })
    for entry in Set(unsent.lazy.flatMap(\.entries)) { withdraw(from: entry, where: unsent.contains) }
  }

  private func withdraw(from entry: Entry, where isWithdrawn: (EditSet) -> Bool) {
    if entry.layers.contains(where: { $0.isInValue && isWithdrawn($0.set) }) { entry.details.holdsFailedEdit = true }
    drop(from: entry) { isWithdrawn($0.set) }
  }

  /// Puts the edits of a mutation that has been worked out again in the place of its earlier ones.
  func replace(_ old: EditSet, with new: EditSet, on matches: LayerMatches) {
    // Initial data that showed the old edits shows the new ones.
    let showing = old.entries.filter { setIsInValue(false, of: old, in: $0) }
    _ = settle(old, as: .withdrawn)
    transition.retire(old)
    register(new)
    add(matches)
    for entry in showing where setIsInValue(true, of: new, in: entry) { reapply(to: entry) }
  }

  /// Returns whether that changed any layer.
  private func setIsInValue(_ isInValue: Bool, of set: EditSet, in entry: Entry) -> Bool {
    let details = entry.details
    let indices = details.layers.indices.filter {
      details.layers[$0].set === set && details.layers[$0].isInValue != isInValue
    }
    for index in indices { details.layers[index].isInValue = isInValue }
    return !indices.isEmpty
  }

  func add(_ matches: LayerMatches) {
    for (layer, entries) in matches {
      for entry in entries where entry.isCached { add(layer, to: entry) }
    }
  }

  /// Does nothing if the entry has the layer already.
  func add(_ layer: Layer, to entry: Entry) {
    let details = entry.details
    // Searching from the top is short, as new layers nearly always go there.
    let index = details.layers.lastIndex { $0.set.order <= layer.set.order }.map { $0 + 1 } ?? 0
    let siblings = details.layers[..<index].reversed().prefix { $0.set.order == layer.set.order }
    guard layer.set.state != .withdrawn, !siblings.contains(where: { $0.edit === layer.edit }) else { return }
    details.layers.insert(layer, at: index)
    if !layer.isConfirmed { layer.set.entries.insert(entry) }
    if layer.edit.heldRow == nil { mayShowOtherRows.insert(entry) }
    // An edit of one row can as well go on top of those of other rows, which then need not run again.
    let commutes = details.layers[(index + 1)...].allSatisfy { above in
      guard let row = layer.edit.heldRow, let other = above.edit.heldRow else { return false }
      return row.hash != other.hash && row.type == other.type
    }
    guard commutes, let overlay = details.overlay else { return reapply(to: entry) }
    transition.retire(overlay)
    details.overlay = overlay.appending(layer.edit.change)
    publisher.publish(entry)
  }

  /// With `reapplies` false, the caller sees to what observers are shown.
  func drop(from entry: Entry, reapplies: Bool = true, where isDropped: (Layer) -> Bool) {
    guard let details = entry.existingDetails, details.layers.contains(where: isDropped) else { return }
    transition.retire(value: details.layers)
    details.layers.removeAll(where: isDropped)
    if details.layers.allSatisfy({ $0.edit.heldRow != nil }) { mayShowOtherRows.remove(entry) }
    if reapplies { reapply(to: entry) }
  }

  /// Puts the edits over the entry's value again, after a change of either.
  func reapply(to entry: Entry) {
    guard let details = entry.existingDetails else { return }
    if details.overlay != nil || !details.layers.isEmpty {
      transition.retire(details.overlay)
      let base = entry.revision ?? details.layers.lazy.compactMap(\.edit.defaultValue).first.map { Revision(value: $0) }
      details.overlay = EditedValue(base: base, changes: details.layers.changes, replacing: details.overlay).overlay
    }
    publisher.publish(entry)
  }
}
