/// Works out whether a view is on screen from its content's `onAppear` and `onDisappear`.
///
/// Those also fire when the content swaps one view for another, in either order, and for each member of a group.
/// Empty content gets neither. So a view counts as visible until it is known to be hidden.
struct Visibility {
  private(set) var isVisible: Bool = true
  private var appearedCount: Int = 0
  private var hasUndrawnChange: Bool = false
  private var isDrawingChange: Bool = false

  mutating func queryWillChange() { hasUndrawnChange = true }

  /// Returns whether the caller must call `endRedraw()` once the update is over.
  mutating func beginRedraw() -> Bool {
    defer { hasUndrawnChange = false }
    guard hasUndrawnChange, appearedCount > 0, !isDrawingChange else { return false }
    isDrawingChange = true
    return true
  }

  mutating func endRedraw() { isDrawingChange = false }

  mutating func contentDidAppear() {
    appearedCount += 1
    isVisible = true
  }

  /// Returns whether the caller must call `hideIfEmpty()` once the update is over, when any successor has appeared.
  mutating func contentDidDisappear() -> Bool {
    appearedCount = max(appearedCount - 1, 0)
    // Content that its own query has emptied, like a banner with no news, must go on polling to come back.
    return appearedCount == 0 && !isDrawingChange
  }

  mutating func hideIfEmpty() { isVisible = appearedCount > 0 }
}
