/// What a transition leaves to be done once the lock is released, in the order in which it is done.
struct Effects {
  /// Calls to cancel. Their handlers are app code.
  var cancellations: [Task<Void, Never>] = []
  /// Whether observers have news.
  var needsDelivery: Bool = false
  /// Jobs whose next try is to start, each with its number of failures so far.
  var launches: [(job: Job, failureCount: Int)] = []
  /// Callbacks, events and promises.
  var actions: [() -> Void] = []

  // The first is kept in line so that a plain write allocates nothing here.
  private var firstRetired: AnyObject?
  private var moreRetired: [Any] = []

  /// Keeps an object alive until the lock is released, as its last release may run an app's `deinit`.
  @inline(__always)
  mutating func retire(_ object: AnyObject?) {
    guard let object else { return }
    if firstRetired == nil { firstRetired = object } else { moreRetired.append(object) }
  }

  mutating func retire(value: Any) { moreRetired.append(value) }

  mutating func resolve<Value>(_ promise: Promise<Value>?, with outcome: Result<Value, any Error>) {
    if let promise { actions.append { promise.resolve(outcome) } }
  }
}
