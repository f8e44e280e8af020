import Foundation
@_exported import QueryCore

/// A client whose time, connectivity and foreground state are in a test's hands.
///
/// ```swift
/// let test = TestQueryClient(onUnstubbed: { Issue.record($0) })
/// test.stubs.reply(to: BookQuery(id: 1), with: .value(book))
/// let observer = QueryObserver(client: test.client, request: QueryRequest(BookQuery(id: 1)))
/// observer.subscribe()
/// await test.settle()
/// ```
public final class TestQueryClient: Sendable {
  /// The client to hand to the code under test.
  public let client: QueryClient

  /// The client's clock.
  public let clock: TestClock

  /// The client's stubs, and the calls that it has made.
  public let stubs: QueryStubs

  private let onUnstubbed: (@Sendable (StubError) -> Void)?
  private let ledger: WorkLedger = WorkLedger()
  private let warningLog: Locked<[String]> = Locked([])

  /// A client at the start of its time, online and in the foreground.
  ///
  /// - Parameters:
  ///   - defaultOptions: The client's default options.
  ///   - date: The date at the start of its time.
  ///   - recordsCalls: With `false`, ``QueryStubs/calls`` stays empty and so keeps no key or parameter alive.
  ///   - onUnstubbed: Without it, a call that has no stub runs the app's own code. With it, such a call throws a
  ///     ``StubError``, which this closure receives too, as it does for a stub of the wrong type. It runs in the
  ///     test's own task, at the end of ``settle()`` or ``advance(by:)`` or on release, so it can fail that test.
  public init(
    defaultOptions: QueryOptions = .default, date: Date = Date(timeIntervalSinceReferenceDate: 800_000_000),
    recordsCalls: Bool = true, onUnstubbed: (@Sendable (StubError) -> Void)? = nil
  ) {
    self.onUnstubbed = onUnstubbed
    clock = TestClock(date: date)
    stubs = QueryStubs(
      time: clock.timeline, policy: .init(isStrict: onUnstubbed != nil, recordsCalls: recordsCalls, allowsRetries: true)
    )
    let environment = ClientEnvironment(
      network: NetworkMonitor(isConnected: true), lifecycle: AppLifecycleMonitor(isAppActive: true),
      time: clock.timeline, ledger: ledger, interceptor: stubs.interceptor,
      warn: { [warningLog] message in warningLog.withLock { $0.append(message) } })
    client = QueryClient(defaultOptions: defaultOptions, environment: environment)
  }

  deinit { reportProblems() }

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
    let end = min(clock.timeline.now + Interval(duration), .start + Interval(.seconds(9_000_000_000)))
    repeat { await ledger.untilIdle() } while clock.timeline.step(until: end)
    reportProblems()
  }

  /// Starts a task that ``settle()`` waits for, until it ends or awaits the client or the clock.
  @discardableResult
  public func start<Value: Sendable>(
    @_inheritActorContext _ operation: @escaping @Sendable () async throws -> Value
  ) -> Task<Value, any Error> {
    let work = ledger.begin()
    return Task.detached { try await work.perform(operation) }
  }

  private func reportProblems() {
    for problem in stubs.interceptor.takeProblems() { onUnstubbed?(problem) }
  }
}

extension TestQueryClient {
  /// How many timers are set, the sleepers' included.
  package var pendingTimerCount: Int { clock.timeline.pendingCount }

  /// How many timers have fired.
  package var firedTimerCount: Int { clock.timeline.ringCount }
}
