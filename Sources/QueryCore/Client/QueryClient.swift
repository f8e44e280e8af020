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

  package init(defaultOptions: QueryOptions, environment: ClientEnvironment) {
    let engine: Engine = Engine(defaultOptions: defaultOptions, environment: environment)
    self.engine = engine
    queryCache = QueryCache(engine: engine)
    mutationCache = MutationCache(engine: engine)
    // Each reads the monitor under the engine's lock, so racing changes cannot leave the two apart.
    monitorTokens = [
      environment.network.signal.follow { signal in engine.transition { $0.setOnline(signal.untrackedValue) } },
      environment.lifecycle.signal.follow { signal in engine.transition { $0.setForeground(signal.untrackedValue) } },
      environment.lifecycle.memoryPressure.listen { engine.transition { $0.relieveMemoryPressure() } },
    ]
    engine.read { $0.owner = EngineState.Owner(client: self) }
  }

  deinit {
    for token in monitorTokens { token.cancel() }
    engine.transition(.deferred) { $0.shutDown() }
  }

  /// The options that keys and call sites inherit. A change applies to requests that are made after it.
  public var defaultOptions: QueryOptions {
    get { engine.settings(for: .default).options }
    set { engine.transition { $0.setDefaults(newValue) } }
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
    let caller: Job? = engine.currentJob
    engine.transition { $0.clear(by: caller) }
  }
}

// MARK: For the library's other modules

extension QueryClient {
  package var environment: ClientEnvironment { engine.environment }

  /// A value that the client carries for another module, one of each type.
  package func attachment<Value: Sendable>(_ type: Value.Type) -> Value? {
    engine.read { $0.attachments[ObjectIdentifier(type)] } as? Value
  }

  /// Stores an attachment, unless there is one and `replaces` is false. Returns the one that stays.
  @discardableResult
  package func setAttachment<Value: Sendable>(_ value: Value, replaces: Bool = true) -> Value {
    let kept: any Sendable = engine.transition { state in
      let id: ObjectIdentifier = ObjectIdentifier(Value.self)
      if let old: any Sendable = state.attachments[id] {
        guard replaces else { return old }
        state.effects.retire(value: old)
      }
      state.attachments[id] = value
      return value
    }
    return kept as? Value ?? value
  }

  /// Starts a task that a test's `settle()` waits for.
  @discardableResult
  package func spawn(_ body: @escaping @Sendable () async -> Void) -> Task<Void, Never> { engine.spawn(body) }

  /// Runs `errand` on the main actor in a later turn, as from within a view update. `settle()` waits for it.
  package func afterUpdate(_ errand: @escaping @MainActor () -> Void) {
    engine.transition(.deferred) { $0.post(errand) }
  }
}
