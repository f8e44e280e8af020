/// A client's machinery: one lock, one alarm, and one door through which all state changes.
///
/// Running tasks hold the engine, never the client, so that releasing the client can end them.
final class Engine: Sendable {
  /// When observers hear of a transition that is made on the main actor.
  enum Delivery {
    case atOnce
    /// In a later turn, because a view may be updating.
    case deferred
  }

  let environment: ClientEnvironment
  private let state: Locked<EngineState>

  init(defaultOptions: QueryOptions, environment: ClientEnvironment) {
    self.environment = environment
    state = Locked(EngineState(time: environment.time, defaultOptions: defaultOptions))
    // Shutting down breaks this cycle. A weak reference would slow down every other one to the engine.
    let alarm: any Alarm = environment.time.makeAlarm { [self] in transition { $0.fireDueTimers() } }
    state.withLock { $0.alarm = alarm }
  }

  /// Runs `body` under the lock. It must cause no effects.
  @inline(__always)
  func read<Value>(_ body: (inout EngineState) -> Value) -> Value {
    state.withLock { state in
      state.knownNow = nil
      return body(&state)
    }
  }

  /// Decides under the lock, then acts outside it.
  @inline(__always)
  @discardableResult
  func transition<Value>(_ delivery: Delivery = .atOnce, _ body: (inout EngineState) -> Value) -> Value {
    var effects: Effects = Effects()
    let value: Value = read { state in
      let value: Value = body(&state)
      conclude(&state, delivery)
      swap(&effects, &state.effects)
      return value
    }
    perform(effects)
    return value
  }

  /// The effects that must keep the order of the transitions, and call no app code.
  private func conclude(_ state: inout EngineState, _ delivery: Delivery) {
    if state.timers.earliest < state.alarmDeadline {
      state.alarmDeadline = state.timers.earliest
      state.alarm?.set(to: state.alarmDeadline)
    }
    guard state.effects.needsDelivery, delivery == .deferred || !MainQueue.isCurrent else { return }
    state.effects.needsDelivery = false
    guard !state.mailbox.isHopScheduled else { return }
    // Enqueued here, so that whoever this transition resumes on the main actor finds its observers up to date.
    state.mailbox.isHopScheduled = true
    let work: Work? = environment.ledger?.begin()
    MainQueue.enqueue { [self] in
      deliver(isHop: true)
      work?.end()
    }
  }

  @inline(__always)
  private func perform(_ effects: Effects) {
    if let calls: [Task<Void, Never>] = effects.cancelledCalls {
      for call in calls { call.cancel() }
    }
    if effects.needsDelivery { MainActor.assumeIsolated { deliver(isHop: false) } }
    if let steps: [Effects.Step] = effects.steps { perform(steps) }
  }

  private func perform(_ steps: [Effects.Step]) {
    for step in steps {
      switch step {
      case .launch(let job, let failureCount): launch(job, after: failureCount)
      case .resolve(let promise, let outcome): promise.resolve(outcome)
      case .run(let action): action()
      case .release: break
      }
    }
  }

  /// Starts a task that a test's `settle()` waits for.
  @inline(__always)  // Or each task would wrap `body` in more closures and frames.
  @discardableResult
  func spawn(_ body: @escaping @Sendable () async -> Void) -> Task<Void, Never> {
    guard let work: Work = environment.ledger?.begin() else { return Task.detached { await body() } }
    return Task.detached { await work.perform(body) }
  }

  /// The job of this engine that the current task is running, if any.
  var currentJob: Job? {
    guard let context: QueryContext = QueryContext.storage, context.engine === self else { return nil }
    return context.job
  }

  /// What options mean to this client. A view asks for the same ones as `earlier`, and the rows of a list for the
  /// same as each other, and so they share one object.
  func settings(for options: QueryOptions, earlier: Settings? = nil) -> Settings {
    let known: Settings? = read { state in
      if options.isEmpty { return state.defaults }
      if earlier?.stand(for: options, over: state.defaults) == true { return earlier }
      return state.recentSettings?.stand(for: options, over: state.defaults) == true ? state.recentSettings : nil
    }
    return known ?? makeSettings(for: options)
  }

  private func makeSettings(for options: QueryOptions) -> Settings {
    let settings: Settings = Settings(options, over: read { $0.defaults })
    // Options with closures are not kept, as those may hold a screen.
    guard settings.isComparable else { return settings }
    transition { state in
      state.effects.retire(state.recentSettings)
      state.recentSettings = settings
    }
    return settings
  }
}
