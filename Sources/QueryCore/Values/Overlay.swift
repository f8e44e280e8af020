/// A value with edits on top of it, worked out on first reading.
///
/// Edits are app code, so the engine cannot run them under its lock. It makes an overlay there, and the first reader
/// runs the edits, outside it.
final class Overlay: Sendable {
  /// Returns the changed value, or nil if the value has nothing that it changes.
  typealias Change = @Sendable (AnyValue) -> AnyValue?

  private let base: AnyValue
  private let changes: [Change]
  private let result: Locked<AnyValue?> = Locked(nil)

  init(base: AnyValue, changes: [Change]) {
    self.base = base
    self.changes = changes
  }

  /// With one more edit on top, which need not run the others again.
  func appending(_ change: @escaping Change) -> Overlay {
    guard let value = result.withLock({ $0 }) else { return Overlay(base: base, changes: changes + [change]) }
    return Overlay(base: value, changes: [change])
  }

  func resolve() -> AnyValue {
    if let value = result.withLock({ $0 }) { return value }
    LockRule.assertUnlocked()
    let value = changes.reduce(base) { $1($0) ?? $0 }
    // Of racing readers the first wins, so that all see one box.
    return result.withLock { result in
      result = result ?? value
      return result ?? value
    }
  }
}

/// The server's value, if there is one, and any edits over it.
struct EditedValue: Sendable {
  static var none: EditedValue { EditedValue(base: nil, overlay: nil) }

  let base: AnyValue?
  let overlay: Overlay?

  /// May run edits, so never under the lock.
  func resolve() -> AnyValue? { overlay?.resolve() ?? base }
}

extension EditedValue {
  init(base: AnyValue?, changes: [Overlay.Change]) {
    self.init(base: base, overlay: changes.isEmpty ? nil : base.map { Overlay(base: $0, changes: changes) })
  }
}
