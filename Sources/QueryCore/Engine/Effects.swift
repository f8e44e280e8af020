/// What a transition leaves to be done once the lock is released.
struct Effects {
  enum Step {
    /// Cancels a call, whose handlers are app code. These come first, then the observers' news, then the rest.
    case cancel(Task<Void, Never>)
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
  /// Nil until there is one, which spares the hot paths even an empty array's reference counting.
  private(set) var steps: [Step]?
  /// Kept in line so that a plain write allocates nothing here.
  private var firstRetired: AnyObject?

  mutating func append(_ step: Step) {
    if steps == nil {
      steps = []
      steps?.reserveCapacity(4)
    }
    steps?.append(step)
  }

  /// Calls app code, or anything else that must not run under the lock.
  mutating func run(_ action: @escaping () -> Void) { append(.run(action)) }

  mutating func resolve(_ promise: Promise<AnyValue?>?, with outcome: Result<AnyValue?, any Error>) {
    if let promise { append(.resolve(promise, outcome)) }
  }

  /// Keeps an object alive until the lock is released, as its last release may run an app's `deinit`.
  @inline(__always)
  mutating func retire(_ object: AnyObject?) {
    guard let object, object !== firstRetired else { return }
    if firstRetired == nil { firstRetired = object } else { append(.release(object)) }
  }

  mutating func retire(value: Any) { retire(Keeper(value)) }
}
