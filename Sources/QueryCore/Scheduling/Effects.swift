/// What a transition leaves to be done once the lock is released.
///
/// The engine cancels the calls first, then tells observers, then takes the steps in order. The arrays are nil until
/// needed, because most transitions need none of them.
struct Effects {
  enum Step {
    /// Starts a call's task.
    case launch(Call)
    case resolve(Promise<AnyValue?>, Result<AnyValue?, any Error>)
    /// Invalidates what a filter picks, which takes app code to find.
    case invalidate(QueryFilter)
    /// Marks the rows, only on disk, that an edit could change.
    case markSavedRows(Edit)
    /// Prepares a fetch's held answer anew, and lands it.
    case landHeldAnswer(Job)
    case run(() -> Void)
    case release(AnyObject)
  }

  private(set) var cancelledCalls: [Call]?
  private(set) var steps: [Step]?
  /// Kept in line, as a plain write retires one object and the end of a fetch two.
  private var retired: (first: AnyObject?, second: AnyObject?)

  /// False if there is nothing to do but release what was retired.
  var needsAction: Bool { steps != nil || cancelledCalls != nil }

  mutating func append(_ step: Step) {
    if steps == nil { steps = [step] } else { steps?.append(step) }
  }

  mutating func cancel(_ call: Call) {
    if cancelledCalls == nil { cancelledCalls = [call] } else { cancelledCalls?.append(call) }
  }

  mutating func retire(_ object: AnyObject) {
    if retired.first == nil {
      retired.first = object
    } else if retired.second == nil {
      retired.second = object
    } else {
      append(.release(object))
    }
  }
}
