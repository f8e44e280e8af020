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
/// runs the edits, outside it.
final class Overlay: Sendable {
  private let base: Revision
  private let changes: [ValueChange]
  private let result: Locked<Revision?> = Locked(nil)

  init(base: Revision, changes: [ValueChange]) {
    self.base = base
    self.changes = changes
  }

  /// With one more edit on top, which need not run the others again.
  func appending(_ change: ValueChange) -> Overlay {
    guard let revision = result.withLock({ $0 }) else { return Overlay(base: base, changes: changes + [change]) }
    return Overlay(base: revision, changes: [change])
  }

  func resolve() -> Revision {
    if let revision = result.withLock({ $0 }) { return revision }
    let revision = base.applying(changes)
    // Of racing readers the first wins, so that all see one box.
    return result.withLock { result in
      result = result ?? revision
      return result ?? revision
    }
  }
}

/// The server's value, if there is one, and any edits over it.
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
  func resolve() -> AnyValue? { overlay?.resolve().value ?? value }

  func resolveRevision() -> Revision? { overlay?.resolve() ?? base }
}

extension EditedValue {
  init(base: Revision?, changes: [ValueChange]) {
    self.init(base: base, overlay: changes.isEmpty ? nil : base.map { Overlay(base: $0, changes: changes) })
  }
}
