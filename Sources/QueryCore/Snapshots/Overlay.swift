/// What an edit does to a value. It is app code.
enum ValueChange: Sendable {
  /// Makes a new value of the whole.
  case whole(@Sendable (AnyValue) -> AnyValue)
  case row(RowChange)

  var row: RowChange? { if case .row(let change) = self { change } else { nil } }
}

extension Revision {
  /// The value is the same box if none of the changes concerns it.
  func applying(_ changes: [ValueChange]) -> Revision {
    LockRule.assertUnlocked()
    var revision = self
    var rows: [RowChange] = []
    for change in changes {
      switch change {
      case .row(let row): rows.append(row)
      case .whole(let makeValue):
        revision = revision.applying(rows)
        revision = revision.replacingValue(with: makeValue(revision.value), keepsCursors: true)
        rows = []
      }
    }
    return revision.applying(rows)
  }
}

/// A value with edits on top of it, worked out on first reading.
///
/// Edits are app code, so the engine cannot run them under its lock. It makes an overlay there, and the first reader
/// runs the edits, outside it. Each overlay of an entry starts from what the last one came to, so that a long queue of
/// edits is not run again for every change.
final class Overlay: Sendable {
  private enum State {
    case unread(earlier: AppliedChanges?)
    case read(AppliedChanges)

    var latest: AppliedChanges? {
      switch self {
      case .unread(let earlier): earlier
      case .read(let own): own
      }
    }
  }

  private let base: Revision
  private let changes: ChangeList
  private let state: Locked<State>

  /// `earlier` is the overlay whose place it takes.
  convenience init(base: Revision, changes: [ValueChange], replacing earlier: Overlay?) {
    self.init(base: base, changes: ChangeList(changes), replacing: earlier)
  }

  private init(base: Revision, changes: ChangeList, replacing earlier: Overlay?) {
    self.base = base
    self.changes = changes
    state = Locked(.unread(earlier: earlier?.state.withLock { $0.latest }))
  }

  /// With one more edit on top.
  func appending(_ change: ValueChange) -> Overlay {
    Overlay(base: base, changes: ChangeList([change], after: changes), replacing: self)
  }

  func resolve() -> Revision {
    let known = state.withLock { $0 }
    if case .read(let own) = known { return own.result }
    let applied = AppliedChanges(changes, to: base, reusing: known.latest)
    defer { withExtendedLifetime(known) {} }
    // Of racing readers the first wins, so that all see one box.
    return state.withLock { state in
      if case .read(let own) = state { return own.result }
      state = .read(applied)
      return applied.result
    }
  }
}

/// The server's value, if there is one, and any edits over it. Without a value, the edits may be over a default.
struct EditedValue: Sendable {
  static var none: EditedValue { EditedValue(base: nil, overlay: nil) }

  // Not kept as a revision, so that reading the value alone, as each observer does, touches nothing else.
  private let value: AnyValue?
  private let parts: [Part]?
  let overlay: Overlay?

  init(base: Revision?, overlay: Overlay?) {
    self.value = base?.value
    self.parts = base?.parts.isEmpty == false ? base?.parts : nil
    self.overlay = overlay
  }

  var base: Revision? { value.map { Revision(value: $0, parts: parts ?? []) } }

  /// These may run edits, so never under the lock.
  func resolve() -> AnyValue? { value == nil ? nil : overlay?.resolve().value ?? value }

  func resolveRevision() -> Revision? { value == nil ? nil : overlay?.resolve() ?? base }

  /// The edits over a default, which are not data.
  func resolvePlaceholder() -> AnyValue? { value == nil ? overlay?.resolve().value : nil }
}

extension EditedValue {
  init(base: Revision?, changes: [ValueChange], replacing earlier: Overlay? = nil) {
    let overlay = changes.isEmpty ? nil : base.map { Overlay(base: $0, changes: changes, replacing: earlier) }
    self.init(base: base, overlay: overlay)
  }
}
