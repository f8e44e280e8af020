/// What a client is given of the outside world. Tests replace any of it before they make the client.
package final class ClientEnvironment: Sendable {
  package let network: NetworkMonitor
  package let lifecycle: AppLifecycleMonitor
  package let time: any TimeSource
  package let backgroundTime: BackgroundTime
  package let ledger: WorkLedger?
  package let interceptor: (any Interceptor)?
  /// Reports a likely mistake of the app's. Never called under the lock.
  package let warn: @Sendable (String) -> Void

  /// By default time is real, and a debug build prints the warnings.
  package init(
    network: NetworkMonitor, lifecycle: AppLifecycleMonitor, time: any TimeSource = SystemTime(),
    backgroundTime: BackgroundTime = .system, ledger: WorkLedger? = nil,
    interceptor: (any Interceptor)? = nil, warn: (@Sendable (String) -> Void)? = nil
  ) {
    self.network = network
    self.lifecycle = lifecycle
    self.time = time
    self.backgroundTime = backgroundTime
    self.ledger = ledger
    self.interceptor = interceptor
    self.warn =
      warn ?? { message in
        #if DEBUG
          print("SwiftUIQuery: \(message)")
        #endif
      }
  }

  /// Calls the app's fetcher, or a test's stub for it.
  func fetch<Value: Sendable>(
    _ key: any QueryIdentity, pageParam: (any Sendable)?, using fetcher: @Sendable () async throws -> Value
  ) async throws -> Value {
    guard let interceptor else { return try await fetcher() }
    return try await interceptor.fetch(key: key, pageParam: pageParam, original: fetcher)
  }
}

/// Stands between the engine and the app's fetchers, so that tests can stub and record them.
package protocol Interceptor: Sendable {
  /// Called for each try of a query, or of one page. `key` is canonical.
  func fetch<Value: Sendable>(
    key: any QueryIdentity, pageParam: (any Sendable)?, original: @Sendable () async throws -> Value
  ) async throws -> Value

  /// Called for each try of a mutation. A closure mutation has no key.
  func mutate<Value: Sendable>(
    key: (any MutationKey)?, parameter: any Sendable, original: @Sendable () async throws -> Value
  ) async throws -> Value
}
