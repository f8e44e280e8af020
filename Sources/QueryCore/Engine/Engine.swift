/// A client's one lock and one alarm, around its ``Components``.
///
/// All state changes in a ``transition(_:_:)``, which decides under the lock and acts after it, so no app code ever runs
/// there, keys' `==` and `hash` aside. The other types of this folder alternate between such transitions and app code.
/// Running tasks hold the engine, never the client, so that releasing the client can end them.
final class Engine: LoadContext {
  /// When observers hear of a transition that is made on the main actor.
  enum Delivery {
    case atOnce
    /// In a later turn, because a view may be updating.
    case deferred
  }

  private struct State {
    let components: Components
    var alarm: (any Alarm)?
    var alarmDeadline: Instant = .never
  }

  /// What the engine itself has to do after a transition. A class, so that the many with none cost nothing.
  private final class Sequel {
    var indexesRows: Bool = false
    var optionsToChoose: [DataOptionTracker.Order]?
    var deliversNow: Bool = false
    /// News to prepare before the hop to the main actor, which would otherwise have to. Nil if no hop follows.
    var news: [EntryPublisher.News]?
    var waitingWrites: [PushedWrite]?
  }

  /// What the engine carries for the client that owns it.
  struct Owner {
    weak var client: (any AnyObject & Sendable)?
    /// Values of the library's other modules, one of each type.
    var attachments: [ObjectIdentifier: any Sendable] = [:]
  }

  /// A listener that writes delivers again from within. Past this depth the chain goes on in a later turn, so that it
  /// cannot overflow the stack.
  private static let deliveryDepthLimit: Int = 16
  @MainActor private static var deliveryDepth: Int = 0

  let environment: ClientEnvironment
  let settings: SettingsCache
  let ids: ResolvedIDs = ResolvedIDs()
  let owner: Locked<Owner> = Locked(Owner())
  private let state: Locked<State>
  #if DEBUG
    private let unreachedEntities: UnreachedEntities = UnreachedEntities()
  #endif

  init(defaultOptions: QueryOptions, environment: ClientEnvironment) {
    self.environment = environment
    settings = SettingsCache(defaults: defaultOptions)
    state = Locked(State(components: Components(time: environment.time, settings: settings, ids: ids)))
    // Shutting down breaks this cycle.
    let alarm = environment.time.makeAlarm { [self] in afterAlarmStops { $0.fireDueTimers() } }
    state.withLock { $0.alarm = alarm }
  }

  func shutDown() {
    transition(.deferred) { $0.shutDown() }
    // The alarm may let go of the engine later, so the app's own objects are released here.
    state.exchange(\.alarm, with: nil)
    owner.exchange(\.attachments, with: [:])
    settings.setDefaults(.default)
    settings.mutationDefaults.exchange(\.self, with: .default)
  }

  // MARK: The lock

  /// Runs `body` under the lock, and then does what it decided.
  @discardableResult
  func transition<Value>(_ delivery: Delivery = .atOnce, _ body: (Components) -> Value) -> Value {
    LockRule.assertUnlocked()
    var effects = Effects()
    var sequel: Sequel? = nil
    let value = state.withLock { state in
      let value = LockRule.whileLocked {
        let value = body(state.components)
        sequel = conclude(&state, delivery)
        return value
      }
      state.components.transition.end(movingEffectsTo: &effects)
      return value
    }
    if sequel != nil || effects.needsAction { perform(effects, sequel) }
    // What was retired must outlive the lock.
    withExtendedLifetime(effects) {}
    return value
  }

  /// Runs `body`, which changes nothing, under the lock. It must not use `transition.now`, which only a transition resets.
  func read<Value>(_ body: (Components) -> Value) -> Value {
    LockRule.assertUnlocked()
    return state.withLock { state in LockRule.whileLocked { body(state.components) } }
  }

  /// A transition after which the alarm is set anew, as it has rung, or has stood still while the device slept.
  func afterAlarmStops(_ body: (Components) -> Void) {
    state.withLock { $0.alarmDeadline = .never }
    transition(.atOnce, body)
  }

  /// Ends a transition under the lock, so that the journal and the alarm get changes in order. It calls no app code.
  private func conclude(_ state: inout State, _ delivery: Delivery) -> Sequel? {
    let components = state.components
    components.journal.flush()
    if components.timers.earliest < state.alarmDeadline {
      state.alarmDeadline = components.timers.earliest
      state.alarm?.set(to: state.alarmDeadline)
    }
    guard components.hasUnfinishedWork else { return nil }
    let sequel = Sequel()
    swap(&sequel.indexesRows, &components.cache.rows.hasNewDebt)
    sequel.optionsToChoose = components.cache.dataOptions.takeOrders()
    sequel.waitingWrites = components.writes.beginPass()
    let mailbox = components.mailbox
    guard mailbox.hasNews else { return sequel }
    mailbox.hasNews = false
    let isMain = MainQueue.isCurrent
    sequel.deliversNow = isMain && delivery == .atOnce
    sequel.news = components.cache.publisher.endTransition(mayPrepare: !isMain)
    guard !sequel.deliversNow, sequel.news == nil, !mailbox.isHopScheduled else { return sequel }
    // The hop comes before the transition's steps, so that whoever it resumes on the main actor finds observers up to date.
    if sequel.indexesRows || sequel.optionsToChoose != nil { sequel.news = [] } else { scheduleHop(mailbox) }
    return sequel
  }

  private func perform(_ effects: Effects, _ sequel: Sequel?) {
    if let calls = effects.cancelledCalls {
      for call in calls { call.cancel() }
    }
    if sequel?.indexesRows == true { rowKeeper.indexNewValues() }
    if let orders = sequel?.optionsToChoose {
      for order in orders { order.carryOut() }
      transition(.deferred) { for order in orders { $0.cache.dataOptions.apply(to: order.entry) } }
    }
    if let news = sequel?.news {
      for item in news { item.snapshot.data.resolve()?.prepareRows() }
      transition(.deferred) { $0.cache.publisher.post(news) }
    }
    if sequel?.deliversNow == true { MainActor.assumeIsolated { deliver(isHop: false) } }
    defer { sequel?.waitingWrites.map(writeRunner.resume) }
    guard let steps = effects.steps else { return }
    for step in steps {
      switch step {
      case .launch(let call): launch(call)
      case .resolve(let promise, let outcome): promise.resolve(outcome)
      case .invalidate(let filter): _ = matcher.invalidate(filter, refetching: .active, awaits: false)
      case .markSavedRows(let edit):
        matcher.markSavedRows(editableBy: edit, as: edit.row == nil ? .invalidated : .stale)
      case .landHeldAnswer(let fetch): fetchRunner.landHeldAnswer(of: fetch)
      case .run(let action): action()
      case .release: break
      }
    }
  }

  func stamp() -> Stamp { transition { $0.transition.stamp() } }

  #if DEBUG
    func warnOfUnreachedEntities(in value: AnyValue) { unreachedEntities.check(value).map(environment.warn) }
  #endif

  // MARK: Tasks

  /// Starts a task that a test's `settle()` waits for.
  @discardableResult
  func spawn(_ body: @escaping @Sendable () async -> Void) -> Task<Void, Never> {
    guard let work = environment.ledger?.begin() else { return Task.detached(operation: body) }
    return Task.detached { await work.perform(body) }
  }

  /// The call of this engine that the current task is running, if any.
  var currentCall: Call? {
    guard let context = QueryContext.storage, context.engine === self else { return nil }
    return context.call
  }

  private func launch(_ call: Call) {
    if let call = call as? FetchCall { call.adopt(spawn { await self.fetchRunner.run(call) }) }
    if let call = call as? MutationCall { call.adopt(mutationRunner.start(call)) }
    if let call = call as? LiveCall { call.adopt(spawn { await self.liveRunner.run(call) }) }
  }

  // MARK: The main actor

  private func scheduleHop(_ mailbox: Mailbox) {
    mailbox.isHopScheduled = true
    let work = environment.ledger?.begin()
    MainQueue.enqueue { [self] in
      deliver(isHop: true)
      work?.end()
    }
  }

  @MainActor static var mayDeliverFromHere: Bool { deliveryDepth < deliveryDepthLimit }

  /// Runs `body`, which may call listeners, one level deeper.
  @MainActor static func whileDelivering(_ body: () -> Void) {
    deliveryDepth += 1
    body()
    deliveryDepth -= 1
  }

  /// Gives observers the state of what has changed. They ignore a state older than one that they have shown.
  @MainActor private func deliver(isHop: Bool) {
    guard isHop || Self.mayDeliverFromHere else {
      return transition(.deferred) { $0.mailbox.hasNews = true }
    }
    Self.whileDelivering { deliverNews(isHop: isHop) }
  }

  @MainActor private func deliverNews(isHop: Bool) {
    let (entries, mutations, callbacks) = transition { components in
      if isHop { components.mailbox.isHopScheduled = false }
      return (
        components.cache.publisher.takeNews(), components.mutations.takeNews(), components.mailbox.takeCallbacks()
      )
    }
    for news in entries {
      for receiver in news.receivers { receiver.receive(news.snapshot, from: ObjectIdentifier(self)) }
    }
    for (mutation, state) in mutations { mutation.receiver?(state) }
    for callback in callbacks { callback() }
  }
}
