import Foundation
@_exported import QueryCore

/// A client whose time, connectivity and foreground state are in a test's hands.
///
/// ```swift
/// let test = TestQueryClient()
/// let observer = QueryObserver(client: test.client, request: QueryRequest(BookQuery(id: 1)))
/// observer.subscribe()
/// await test.settle()
/// ```
public final class TestQueryClient: Sendable {
  /// The client to hand to the code under test.
  public let client: QueryClient

  /// The client's clock.
  public let clock: TestClock

  private let ledger: WorkLedger = WorkLedger()
  private let warningLog: Locked<[String]> = Locked([])

  /// A client at the start of its time, online and in the foreground.
  public init(defaultOptions: QueryOptions = .default, date: Date = Date(timeIntervalSinceReferenceDate: 800_000_000)) {
    clock = TestClock(date: date)
    var environment: ClientEnvironment = ClientEnvironment(
      network: NetworkMonitor(isConnected: true), lifecycle: AppLifecycleMonitor(isAppActive: true))
    environment.time = clock.timeline
    environment.ledger = ledger
    environment.warn = { [warningLog] message in warningLog.withLock { $0.append(message) } }
    client = QueryClient(defaultOptions: defaultOptions, environment: environment)
  }

  /// Whether the client believes that the device is online.
  public var isConnected: Bool {
    get { client.network.isConnected }
    set { client.network.isConnected = newValue }
  }

  /// Whether the client believes that the app is in the foreground.
  public var isAppActive: Bool {
    get { client.lifecycle.isAppActive }
    set { client.lifecycle.isAppActive = newValue }
  }

  /// The likely mistakes that a debug build would have logged, such as one key used with two types of data.
  public var warnings: [String] { warningLog.withLock { $0 } }

  /// Returns when everything that can run without time passing has run, and observers are up to date.
  ///
  /// It waits for a fetcher until that ends or sleeps on ``clock``, so also for real I/O. It cannot see tasks that
  /// the test starts other than with ``start(_:)``, and takes a fetcher for asleep once any of its child tasks is.
  public func settle() async { await advance(by: .zero) }

  /// Moves the clock on, stopping to settle at each timer on the way, including one that is due exactly at the end.
  public func advance(by duration: Duration) async {
    // Time ends a little short of "never", so that what waits for ever goes on waiting.
    let end: Instant = min(clock.timeline.now + Interval(duration), .start + Interval(.seconds(9_000_000_000)))
    repeat { await ledger.untilIdle() } while clock.timeline.step(until: end)
  }

  /// Starts a task that ``settle()`` waits for, until it ends or awaits the client or the clock.
  @discardableResult
  public func start<Value: Sendable>(
    @_inheritActorContext _ operation: @escaping @Sendable () async throws -> Value
  ) -> Task<Value, any Error> {
    let work: Work = ledger.begin()
    return Task.detached { try await work.perform(operation) }
  }
}

extension TestQueryClient {
  /// How many timers are set, the sleepers' included.
  package var pendingTimerCount: Int { clock.timeline.pendingCount }

  /// How many timers have fired.
  package var firedTimerCount: Int { clock.timeline.ringCount }
}
