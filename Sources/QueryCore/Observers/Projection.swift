/// Turns an entry's state into an observer's: placeholder, `select` and page cursors.
///
/// It remembers its results, so that app code runs only when its input changes, and data that is the same as before
/// keeps its identity and redraws nothing.
@MainActor final class Projection {
  /// Nil until the closure has run.
  private var placeholder: AnyValue??
  /// The previous key's data that `placeholder` was made from.
  private var placeholderInput: AnyValue?
  /// The entry's `removedAt` as last seen. Nil before its first state.
  private var removedAt: Stamp?
  private var hidesPlaceholder: Bool = false

  /// What `output` was made from, unless it is that very box.
  private var input: AnyValue?
  private var selector: QueryDefinition.Selector?
  private var output: AnyValue?
  /// The latest result that was the same as `output`. The next one shares more with it, and so is quicker to compare.
  private var twin: AnyValue?
  /// Nil until it has been looked up. An observer shows one type of data for life.
  private var comparator: (any ComparableKind.Type)??

  /// What `pageFlags` were worked out from.
  private var pages: Revision?
  private var pageFlags: Properties = []
  private var knownGaps: (in: Revision, gaps: Box<GapList>?)?

  /// The entry has been removed from under the observer, whose own stand-ins may hold what that was to take away.
  private(set) var hasSeenRemoval: Bool = false

  /// Whether equal results of `select` or a placeholder can be recognised.
  var canCompare: Bool { (comparator ?? nil) != nil }

  /// Prepares for another entry.
  func keyDidChange() {
    (removedAt, hidesPlaceholder, hasSeenRemoval) = (nil, false, false)
    closuresDidChange()
  }

  /// Forgets all data, for another client.
  func clientDidChange() {
    keyDidChange()
    (input, selector, output, twin) = (nil, nil, nil, nil)
  }

  /// The entry that it comes back to may be a new one.
  func didUnsubscribe() { (removedAt, placeholder, placeholderInput) = (nil, nil, nil) }

  func closuresDidChange() { (placeholder, placeholderInput, pages) = (nil, nil, nil) }

  func noteRemoval() { (hasSeenRemoval, hidesPlaceholder, placeholder, placeholderInput) = (true, true, nil, nil) }

  /// `shaper` is the request if any of its closures shapes what is shown. `staleTime` is nil while it is disabled.
  func project(_ entry: EntrySnapshot, shaper: QueryDefinition?, staleTime: Interval?, previous: PreviousData?)
    -> ObservedState
  {
    if entry.removedAt != removedAt {
      if removedAt != nil && entry.removedAt != 0 { noteRemoval() }
      removedAt = entry.removedAt
    }
    var flags: Properties = []
    var value = entry.data.resolve()
    if value != nil {
      if placeholder != nil { (placeholder, placeholderInput) = (nil, nil) }
      hidesPlaceholder = false
    } else if let edited = entry.data.resolvePlaceholder() {
      // It outlasts an error, as the user's own change must not vanish because a load has failed.
      value = edited
      flags.formUnion(.isPlaceholderData)
    } else if let shaper, entry.failure == nil && !hidesPlaceholder {
      value = makePlaceholder(shaper, from: previous?.resolve())
      flags.insert(.isPlaceholderData, if: value != nil)
    }
    if value !== input ?? output || shaper?.selector !== selector { select(value, with: shaper?.selector) }
    if value == nil && pages != nil { (pages, knownGaps) = (nil, nil) }
    if let shaper, shaper.isPaged, let stored = entry.data.base { flags.formUnion(cursors(of: stored, shaper)) }
    if let staleTime { flags.insert(.isStale, if: entry.isStale(after: staleTime)) }
    var state = ObservedState(entry, data: output, flags: flags)
    if shaper?.isPaged == true, let revision = entry.data.resolveRevision() { state.gaps = gaps(in: revision) }
    return state
  }

  private func makePlaceholder(_ definition: QueryDefinition, from previous: AnyValue?) -> AnyValue? {
    if let placeholder, previous === placeholderInput { return placeholder }
    let value = definition.standIns?.placeholder?(previous?.isOf(definition.kind) == true ? previous : nil)
    (placeholder, placeholderInput) = (.some(value), previous)
    return value
  }

  private func select(_ value: AnyValue?, with selector: QueryDefinition.Selector?) {
    self.selector = selector
    guard let value else {
      (input, output, twin) = (nil, nil, nil)
      return
    }
    // So that a closure which reads its own observer does not run again from within.
    if selector != nil { input = value }
    let selected = selector?.apply(value) ?? value
    if let output, isSame(twin ?? output, selected) {
      (input, twin) = (output === value ? nil : value, selected)
    } else {
      (output, input, twin) = (selected, selected === value ? nil : value, nil)
    }
  }

  /// `==` is not enough: a model may compare only its id, and the app's own writes and edits must always show.
  private func isSame(_ old: AnyValue, _ new: AnyValue) -> Bool {
    if comparator == nil { comparator = .some(type(of: new).comparator) }
    return comparator??.isEqual(old, new) == true && HiddenChange.between(old.base, new.base) == .none
  }

  private func gaps(in revision: Revision) -> Box<GapList>? {
    if !revision.isSame(as: knownGaps?.in) { knownGaps = (revision, GapList(in: revision).map(Box.init)) }
    return knownGaps?.gaps
  }

  private func cursors(of stored: Revision, _ definition: QueryDefinition) -> Properties {
    guard !stored.isSame(as: pages) else { return pageFlags }
    pages = stored
    var flags: Properties = []
    flags.insert(.hasNextPage, if: definition.loader.hasPage(.next, in: stored))
    flags.insert(.hasPreviousPage, if: definition.loader.hasPage(.previous, in: stored))
    pageFlags = flags
    return flags
  }
}
