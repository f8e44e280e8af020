/// What a client is given of the outside world. Tests replace any of it.
package struct ClientEnvironment: Sendable {
  package var network: NetworkMonitor
  package var lifecycle: AppLifecycleMonitor
  package var time: any TimeSource = SystemTime()
  package var ledger: WorkLedger?
  package var interceptor: (any Interceptor)?
  /// Reports a likely mistake of the app's. Never called under the lock.
  package var warn: @Sendable (String) -> Void = { message in
    #if DEBUG
      print("SwiftUIQuery: \(message)")
    #endif
  }

  package init(network: NetworkMonitor, lifecycle: AppLifecycleMonitor) {
    self.network = network
    self.lifecycle = lifecycle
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
