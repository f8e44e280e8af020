/// What a transition leaves to be done once the lock is released: cancellations, then the observers' news, then steps.
///
/// Its arrays are nil until needed, which spares the hot paths even an empty array's reference counting.
struct Effects {
  enum Step {
    case launch(Job, failureCount: Int)
    case resolve(Promise<AnyValue?>, Result<AnyValue?, any Error>)
    case run(() -> Void)
    case release(AnyObject)
  }

  private final class Keeper {
    let value: Any

    init(_ value: Any) { self.value = value }
  }

  /// Whether observers have news.
  var needsDelivery: Bool = false
  private(set) var cancelledCalls: [Task<Void, Never>]?
  private(set) var steps: [Step]?
  /// Kept in line, as a plain write retires one object and the end of a fetch two.
  private var retired: (first: AnyObject?, second: AnyObject?)

  mutating func append(_ step: Step) {
    if steps == nil { steps = [step] } else { steps?.append(step) }
  }

  /// Cancels a call, whose handlers are app code.
  mutating func cancel(_ call: Task<Void, Never>) {
    if cancelledCalls == nil { cancelledCalls = [call] } else { cancelledCalls?.append(call) }
  }

  /// Calls app code, or anything else that must not run under the lock.
  mutating func run(_ action: @escaping () -> Void) { append(.run(action)) }

  mutating func resolve(_ promise: Promise<AnyValue?>?, with outcome: Result<AnyValue?, any Error>) {
    if let promise { append(.resolve(promise, outcome)) }
  }

  /// Keeps an object alive until the lock is released, as its last release may run an app's `deinit`.
  @inline(__always)
  mutating func retire(_ object: AnyObject?) {
    guard let object, object !== retired.first else { return }
    if retired.first == nil {
      retired.first = object
    } else if retired.second == nil {
      retired.second = object
    } else {
      append(.release(object))
    }
  }

  mutating func retire(value: Any) { retire(Keeper(value)) }
}
