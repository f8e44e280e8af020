/// Turns an entry's state into an observer's: placeholder, `select` and page cursors. It remembers its results, so
/// that app code runs only when its input changes and equal values keep their identity.
@MainActor final class Projection {
  /// The data of the observer's last key that had any, until the new entry has its own.
  @exclusivity(unchecked) private var previous: AnyValue?
  /// Nil until the closure has run.
  @exclusivity(unchecked) private var placeholder: AnyValue??
  @exclusivity(unchecked) private var hidesPlaceholder: Bool = false
  @exclusivity(unchecked) private var wipedAt: Tick?
  @exclusivity(unchecked) private var clearedAt: Tick = 0

  /// What `output` was made from, unless it is that very box.
  @exclusivity(unchecked) private var input: AnyValue?
  @exclusivity(unchecked) private var selector: QueryDefinition.Selector?
  @exclusivity(unchecked) private var output: AnyValue?
  /// Nil until it has been looked up. An observer shows one type of data for life.
  @exclusivity(unchecked) private var comparator: (any ComparableKind.Type)??

  /// What `pageFlags` were worked out from.
  @exclusivity(unchecked) private var pages: AnyValue?
  @exclusivity(unchecked) private var pageFlags: Properties = []

  /// Whether equal results of `select` or a placeholder can be recognised.
  var canCompare: Bool { (comparator ?? nil) != nil }

  /// Prepares for another entry, carrying over the data of the one that is left, if any.
  func moveOn(keeping data: AnyValue?) {
    previous = data ?? previous
    wipedAt = nil
    hidesPlaceholder = false
    forgetClosures()
  }

  /// Forgets all data, for another client.
  func startOver() {
    forgetPrevious()
    (input, selector, output, pages) = (nil, nil, nil, nil)
    (hidesPlaceholder, clearedAt) = (false, 0)
  }

  /// An observer that is not following would miss a removal, so it keeps no other key's data.
  func forgetPrevious() { (previous, placeholder, wipedAt) = (nil, nil, nil) }

  func forgetClosures() {
    placeholder = nil
    pages = nil
  }

  func project(_ entry: EntryState, shaper: QueryDefinition?, staleTime: Interval?) -> ObservedState {
    if entry.wipedAt != wipedAt { noteWipe(at: entry.wipedAt) }
    // The observer may have left its last key before the news of a `clear` reached it there.
    if entry.clearedAt > clearedAt { (previous, placeholder, clearedAt) = (nil, nil, entry.clearedAt) }
    var flags: Properties = []
    var value: AnyValue? = entry.shown.resolve()
    if value != nil {
      if previous != nil || placeholder != nil { (previous, placeholder) = (nil, nil) }
      hidesPlaceholder = false
    } else if entry.failure == nil && !hidesPlaceholder {
      value = shaper.flatMap(makePlaceholder)
      flags.insert(.isPlaceholderData, if: value != nil)
    }
    let isNewValue: Bool = input == nil ? value !== output : value !== input
    if isNewValue || shaper?.selector !== selector { select(value, with: shaper?.selector) }
    if let shaper, shaper.isPaged, let stored: AnyValue = entry.shown.base {
      flags.formUnion(cursors(of: stored, shaper))
    }
    if let staleTime { flags.insert(.isStale, if: entry.isStale(after: staleTime)) }
    return ObservedState(entry, data: output, flags: flags)
  }

  /// A placeholder may hold what a removal was meant to take away.
  private func noteWipe(at tick: Tick) {
    if wipedAt != nil && tick != 0 { (previous, placeholder, hidesPlaceholder) = (nil, nil, true) }
    wipedAt = tick
  }

  private func makePlaceholder(_ definition: QueryDefinition) -> AnyValue? {
    if let placeholder { return placeholder }
    let value: AnyValue? = definition.standIns?.placeholder?(
      previous.flatMap { type(of: $0) == definition.kind ? $0 : nil })
    placeholder = .some(value)
    return value
  }

  private func select(_ value: AnyValue?, with selector: QueryDefinition.Selector?) {
    self.selector = selector
    guard let value else {
      (input, output) = (nil, nil)
      return
    }
    guard let selector else { return show(value, madeFrom: value) }
    // So that a closure which reads its own observer does not run again from within.
    input = value
    show(selector.apply(value), madeFrom: value)
  }

  @inline(__always)
  private func show(_ selected: AnyValue, madeFrom value: AnyValue) {
    if comparator == nil && output != nil { comparator = .some(type(of: selected).comparator) }
    if let output, comparator??.isEqual(output, selected) == true {
      input = output === value ? nil : value
    } else {
      (output, input) = (selected, selected === value ? nil : value)
    }
  }

  private func cursors(of stored: AnyValue, _ definition: QueryDefinition) -> Properties {
    guard stored !== pages else { return pageFlags }
    pages = stored
    pageFlags = []
    pageFlags.insert(.hasNextPage, if: definition.loader.hasPage(.next, in: stored))
    pageFlags.insert(.hasPreviousPage, if: definition.loader.hasPage(.previous, in: stored))
    return pageFlags
  }
}
