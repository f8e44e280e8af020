extension Entry {
  var layers: [Layer] { existingDetails?.layers ?? [] }

  /// The confirmed edits with no pending one beneath them, which can become part of the value.
  var leadingConfirmedLayers: [Layer] { Array(layers.prefix { $0.mutation == nil }) }
}

extension EngineState {
  mutating func add(_ layer: Layer, to entry: Entry) {
    let details: Entry.Details = entry.details
    // Searching from the top is short, as new layers nearly always go there.
    let below: Int = details.layers.lastIndex { $0.order <= layer.order } ?? -1
    let siblings: [Layer] = Array(details.layers[..<(below + 1)].reversed().prefix { $0.order == layer.order })
    guard !siblings.contains(where: { $0.edit === layer.edit }) else { return }
    details.layers.insert(layer, at: below + 1)
    layer.mutation?.editedEntries.insert(entry)
    guard below + 2 == details.layers.count, let overlay: Overlay = details.overlay else { return restack(entry) }
    effects.retire(overlay)
    details.overlay = overlay.appending(layer.edit)
    publish(entry)
  }

  mutating func dropLayers(of entry: Entry, where isDropped: (Layer) -> Bool) {
    guard let details: Entry.Details = entry.existingDetails, details.layers.contains(where: isDropped) else { return }
    effects.retire(value: details.layers)
    details.layers.removeAll(where: isDropped)
    restack(entry)
  }

  /// Fresher data has what the confirmed edits stood for.
  @inline(__always)
  mutating func dropConfirmedLayers(of entry: Entry) {
    if entry.existingDetails != nil { dropLayers(of: entry) { $0.mutation == nil } }
  }

  /// Initial data is nearly always taken from another screen, which shows the pending edits. So they are not applied
  /// to it again, and it counts as out of date until they have settled.
  mutating func assumeEditsAreInValue(of entry: Entry) {
    guard let details: Entry.Details = entry.existingDetails, !details.layers.isEmpty else { return }
    for index in details.layers.indices { details.layers[index].isInValue = true }
    entry.isInvalidated = true
    details.owesRefetch = true
    restack(entry)
  }

  /// Shows a change of an entry's value or layers.
  mutating func restack(_ entry: Entry) {
    let details: Entry.Details = entry.details
    effects.retire(details.overlay)
    details.overlay =
      details.layers.isEmpty
      ? nil : entry.value.map { Overlay(base: $0, edits: details.layers.filter { !$0.isInValue }.map(\.edit)) }
    publish(entry)
  }

  /// Marks an entry as changed on the server. Its refetch waits for its other pending edits.
  mutating func outdate(_ entry: Entry) {
    invalidate(entry)
    entry.fetch?.isSuperseded = true
    entry.details.owesRefetch = true
  }

  /// Does what was put off for an entry's mutations, now that one has settled or paused.
  mutating func reconsider(_ entry: Entry, cause: FetchCause = .mutation) {
    guard entry.isStored, let details: Entry.Details = entry.existingDetails else { return }
    if let fetch: Fetch = details.fetch, !fetch.isSuperseded, let answer: Answer = fetch.heldAnswer {
      land(answer, of: fetch)
    }
    if details.owesRefetch && !details.layers.contains(where: { $0.mutation != nil }) {
      details.owesRefetch = false
      if let source: FetchSource = entry.activeSource {
        let order: FetchOrder = FetchOrder(source: source, cause: cause)
        let hasEdits: Bool = !details.layers.isEmpty
        _ = details.fetch.map { restart($0, order, keepingPage: hasEdits) } ?? fetch(entry, order)
      }
    }
    if let fetch: Fetch = details.fetch, let answer: Answer = fetch.heldAnswer { land(answer, of: fetch) }
    // Its collection may have fallen due while an edit kept it.
    if entry.deadline == .never && !entry.isInUse { restartTimers(of: entry) }
  }
}
