/// Works out whether a view is on screen from its content's `onAppear` and `onDisappear`.
///
/// Those also fire when the content swaps one view for another, in either order, and for each member of a group.
/// Empty content gets neither. So a view counts as visible until it is known to be hidden.
///
/// Content that its own query empties, like a banner with no news, disappears too, but must go on polling to come
/// back. So a disappearance is ignored during a redraw for a change of the query, unless content has been drawn in it.
struct Visibility {
  private(set) var isVisible: Bool = true { didSet { if isVisible { awaitsAppearance = false } } }
  /// The view's queries start only when it is first visible, and it has not been yet.
  private(set) var awaitsAppearance: Bool = false
  /// The number of the current redraw, while it may have emptied the content.
  private(set) var doubtfulRedraw: Int?
  private var redrawCount: Int = 0
  private var appearedCount: Int = 0
  private var isChanging: Bool = false
  private var hasUndrawnChange: Bool = false

  // MARK: Redraws

  /// Only for a change of something that a view has read.
  mutating func queryWillChange() { isChanging = true }

  /// A redraw before this point, which announcing the change can cause, does not show it yet.
  mutating func queryDidChange() {
    if isChanging { (isChanging, hasUndrawnChange) = (false, true) }
  }

  /// Returns whether the caller must call `endRedraw()` once the update is over.
  mutating func beginRedraw() -> Bool {
    defer { hasUndrawnChange = false }
    guard hasUndrawnChange, appearedCount > 0 else { return false }
    redrawCount += 1
    doubtfulRedraw = redrawCount
    return true
  }

  mutating func endRedraw() { doubtfulRedraw = nil }

  // MARK: Appearances

  mutating func waitForAppearance() { (isVisible, awaitsAppearance) = (false, true) }

  mutating func contentDidAppear() {
    appearedCount += 1
    isVisible = true
  }

  /// Returns whether the caller must call `hideIfEmpty()` once the update is over, when any successor has appeared.
  mutating func contentDidDisappear() -> Bool {
    appearedCount = max(appearedCount - 1, 0)
    return appearedCount == 0 && doubtfulRedraw == nil
  }

  mutating func hideIfEmpty() { isVisible = appearedCount > 0 }

  /// Takes back the appearances of content that no longer reports here.
  mutating func forget(appearances: Int, staysVisible: Bool) {
    appearedCount = max(appearedCount - appearances, 0)
    isVisible = appearedCount > 0 || staysVisible
  }
}
