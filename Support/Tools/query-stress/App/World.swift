import Foundation
import QueryTesting

/// What outlasts each client: the clock, the monitors and the count of busy work.
enum World {
  private struct Current {
    weak var client: QueryClient?
  }

  /// Its own client stays idle, because those under stress must be released while the clock goes on.
  static let test: TestQueryClient = TestQueryClient(recordsCalls: false)
  private static let current: Locked<Current> = Locked(Current())

  static var client: QueryClient? { current.withLock { $0 }.client }

  static func makeClient() -> QueryClient {
    test.isConnected = true
    test.isAppActive = true
    let base = test.client.environment
    // The engine holds its environment, and every task of the library holds the engine.
    let environment = ClientEnvironment(
      network: base.network, lifecycle: base.lifecycle, time: base.time, ledger: base.ledger,
      interceptor: base.interceptor
    ) { [tag = LeakCheck.Tag(.engine)] message in
      withExtendedLifetime(tag) { Report.fail("the client warned: \(message)") }
    }
    let client = QueryClient(defaultOptions: .default, environment: environment)
    current.withLock { $0.client = client }
    return client
  }

  /// Takes the client's lock, which deadlocks if the library called this code while holding it.
  static func touchClient() { _ = client?.fetchingCount() }

  /// Calls back in and gives up the core, which widens the gaps between the steps of an operation.
  static func dawdle() {
    touchClient()
    sched_yield()
  }
}
