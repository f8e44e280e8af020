import Foundation

/// The cache, and everything that keeps it up to date.
///
/// It is callable from any thread, and its reads and writes are synchronous. Releasing it ends its work; observers
/// keep it alive.
public final class QueryClient: Sendable {
  /// The entries as a whole, with their events and app-wide callbacks.
  public let queryCache: QueryCache

  /// The unfinished mutations, with their events and app-wide callbacks.
  public let mutationCache: MutationCache

  let engine: Engine
  private let monitorTokens: [ListenerToken]

  /// A client that follows the given monitors, which by default are the system's.
  public convenience init(
    defaultOptions: QueryOptions = .default, network: NetworkMonitor = .shared, lifecycle: AppLifecycleMonitor = .shared
  ) {
    self.init(defaultOptions: defaultOptions, environment: ClientEnvironment(network: network, lifecycle: lifecycle))
  }

  /// A client with default options for its mutations too.
  public convenience init(
    defaultOptions: QueryOptions = .default, defaultMutationOptions: MutationOptions, network: NetworkMonitor = .shared,
    lifecycle: AppLifecycleMonitor = .shared
  ) {
    self.init(defaultOptions: defaultOptions, network: network, lifecycle: lifecycle)
    self.defaultMutationOptions = defaultMutationOptions
  }

  package init(defaultOptions: QueryOptions, environment: ClientEnvironment) {
    let engine = Engine(defaultOptions: defaultOptions, environment: environment)
    self.engine = engine
    queryCache = QueryCache(engine: engine)
    mutationCache = MutationCache(engine: engine)
    // Each reads the monitor under the engine's lock, so racing changes cannot leave the two apart.
    monitorTokens = [
      environment.network.signal.follow { signal in engine.transition { $0.setOnline(signal.untrackedValue) } },
      environment.lifecycle.signal.follow { signal in engine.afterAlarmStops { $0.setForeground(signal.untrackedValue) }
      },
      environment.lifecycle.memoryPressure.listen { engine.transition { $0.relieveMemoryPressure() } },
    ]
    engine.owner.withLock { $0.client = self }
  }

  deinit {
    for token in monitorTokens { token.cancel() }
    engine.shutDown()
  }

  /// The options that keys and call sites inherit. A change applies to requests that are made after it.
  public var defaultOptions: QueryOptions {
    get { engine.settings.defaults.options }
    set { engine.settings.setDefaults(newValue) }
  }

  /// The options that mutations inherit. A change applies to those that are submitted, or read from the outbox, after it.
  public var defaultMutationOptions: MutationOptions {
    get { engine.settings.mutationDefaults.withLock { $0 } }
    set { engine.settings.mutationDefaults.exchange(\.self, with: newValue) }
  }

  /// The connectivity that the client follows.
  public var network: NetworkMonitor { engine.environment.network }

  /// The foreground state that the client follows.
  public var lifecycle: AppLifecycleMonitor { engine.environment.lifecycle }

  /// Forgets every entry and mutation, on disk too, as on signing out.
  ///
  /// Observers lose their data at once and fetch at their next trigger. Work that started earlier can no longer
  /// write, and its callers get ``QueryError/cancelled``.
  public func clear() {
    let caller = engine.currentCall
    engine.transition { if $0.jobs.mayWrite(caller) { $0.clear(by: caller) } }
  }
}
