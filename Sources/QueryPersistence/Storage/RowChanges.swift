// A change to a row, such as a like, reaches the entries in memory and leaves those on disk behind. To find these without
// visiting them, storage keeps the last change to each type of row, and for each entry which changes it has had.

/// One opening of a store, by a random number.
package typealias LaunchID = Int64

/// The last time that a row of one type changed.
package struct RowTypeChange: Sendable {
  package var typeName: String
  /// Storage numbers the changes of all types and launches in turn.
  package var number: Int
  package var launch: LaunchID
  /// When it was, in the order of that launch's changes.
  package var tick: Int
  /// The number of the last change to the type by any other launch, or 0.
  package var otherLaunchNumber: Int
}

/// Which changes to rows a saved entry has had.
package struct Currency: Sendable {
  /// All up to this number.
  package var seenNumber: Int
  /// And those of the launch that last had it in memory.
  package var holder: LaunchID?
  /// Up to the tick at which it left memory. That stays open if the launch ends first, so a kill need not be noticed.
  package var heldUntil: Int = .max

  func wasHeld(by launch: LaunchID, at tick: Int) -> Bool { holder == launch && tick <= heldUntil }

  func hasMissed(_ change: RowTypeChange) -> Bool {
    (wasHeld(by: change.launch, at: change.tick) ? change.otherLaunchNumber : change.number) > seenNumber
  }
}
