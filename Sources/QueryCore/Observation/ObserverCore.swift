/// The logic of an observer, plain or paged, with its types erased.
@MainActor package final class ObserverCore {
  /// A request as one client understands it.
  final class Binding: Sendable {
    let definition: QueryDefinition
    let source: FetchSource
    /// The definition, if any of its closures shapes what is shown.
    let shaper: QueryDefinition?
    /// Nil while the observer is disabled, when nothing is stale.
    let staleTime: Interval?

    init?(_ definition: QueryDefinition?, engine: Engine, replacing old: Binding? = nil) {
      guard let definition else { return nil }
      self.definition = definition
      let settings: Settings = engine.settings(for: definition.options, earlier: old?.source.settings)
      shaper = definition.shapesData ? definition : nil
      staleTime = settings.isEnabled ? settings.staleTime : nil
      source = FetchSource(loader: definition.loader, settings: settings, retriesByDefault: true)
    }
  }

  package let tracker: PropertyTracker = PropertyTracker()
  @exclusivity(unchecked) package private(set) var client: QueryClient
  /// The client's. Reaching it through the client would count references to that, the slow way, as it is held weakly too.
  @exclusivity(unchecked) nonisolated(unsafe) private(set) var engine: Engine
  /// Nil for a query that waits for its key.
  @exclusivity(unchecked) private(set) var binding: Binding?
  @exclusivity(unchecked) private(set) var state: ObservedState = .idle

  @exclusivity(unchecked) nonisolated(unsafe) private var subscription: Subscription?
  private let projection: Projection = Projection()
  /// The tick of the newest state that it has shown.
  @exclusivity(unchecked) private var tick: Tick = 0
  @exclusivity(unchecked) private var isSubscribed: Bool = false
  @exclusivity(unchecked) private var isVisible: Bool = true
  /// Nil unless it is a view's.
  @exclusivity(unchecked) private var renders: RenderLog?

  init(client: QueryClient, definition: QueryDefinition?) {
    self.client = client
    engine = client.engine
    binding = Binding(definition, engine: engine)
  }

  /// Called from any thread as the observer that owns this is released. Only that observer changes what is read here.
  nonisolated func end() {
    // A view's state is often released during an update.
    if let subscription { engine.transition(.deferred) { $0.detach(subscription) } }
  }

  // MARK: Subscribing

  func subscribe() {
    guard !isSubscribed else { return }
    isSubscribed = true
    let announcements: Int = tracker.announcementCount
    show(move(cause: .appear, delivery: .atOnce))
    // Listeners start from a known state even if someone has already read it.
    if tracker.announcementCount == announcements { tracker.tellListeners() }
  }

  func unsubscribe() {
    isSubscribed = false
    leave(delivery: .atOnce)
    projection.forgetPrevious()
  }

  func setDefinition(_ definition: QueryDefinition?) {
    if let entry: EntryState = rebind(to: definition, delivery: .atOnce) { show(entry) }
    if !isSubscribed { peek() }
  }

  /// Takes what a view hands over as it is evaluated, and subscribes the first time. The state is right on return,
  /// but nobody is told until the update is over.
  package func render(client: QueryClient, definition: QueryDefinition?) {
    if !isSubscribed || client !== self.client {
      let isFirst: Bool = !isSubscribed
      leave(delivery: .deferred)
      (self.client, engine, isSubscribed, tick, renders) = (client, client.engine, true, 0, RenderLog())
      binding = Binding(definition, engine: engine)
      projection.startOver()
      let entry: EntryState = move(cause: .appear, delivery: .deferred)
      if isFirst { state = project(entry) } else { showSilently(entry) }
    } else if let entry: EntryState = rebind(to: definition, delivery: .deferred) {
      showSilently(entry)
    }

    if let failure: Failure = state.entry.failure, let subscription, renders?.isFirstRender(of: failure) == true {
      client.afterUpdate { [engine] in engine.read { _ in subscription.entry?.details.failureRendersUntil = .start } }
    }
  }

  private func showSilently(_ entry: EntryState) {
    let old: ObservedState = state
    state = project(entry)
    let changes: Properties = state.changes(since: old)
    let isOfClosures: Bool = state.entry === old.entry && changes == [.data, .phase]
    if renders?.announces(changes, isOfClosures: isOfClosures, canCompare: projection.canCompare) == true {
      // Other views may hold this observer, and have not been evaluated.
      client.afterUpdate { [weak self] in
        guard let self else { return }
        withExtendedLifetime(self) { tracker.change(changes) }
      }
    }
  }

  /// A hidden observer stops polling and counts as inactive. Shown again, it applies `refetchOnAppear`.
  package func setVisible(_ isVisible: Bool) {
    guard isVisible != self.isVisible else { return }
    self.isVisible = isVisible
    guard let subscription, let binding else { return }
    let prompt: Prompt? = isVisible ? arrival(binding.source.settings, cause: .appear) : nil
    engine.transition(.deferred) { state in
      state.setVisible(isVisible, subscription)
      if let prompt { state.prompt(subscription, prompt) }
    }
  }

  // MARK: Following the entry

  func listen<Value>(_ listener: @escaping @MainActor (QuerySnapshot<Value>) -> Void) -> ListenerToken {
    // Only this object makes its tracker announce, and it is alive while it does.
    tracker.listen { [unowned(unsafe) self] in listener(QuerySnapshot(state: state)) }
  }

  /// News of an earlier key is older than the state that came with the new one, so it is ignored.
  func receive(_ entry: EntryState, from engine: Engine) {
    if subscription != nil && engine === self.engine { show(entry) }
  }

  func respond(to trigger: KeyPath<Settings, RefetchTrigger>, cause: FetchCause) {
    guard let subscription, let binding, isVisible else { return }
    let prompt: Prompt = Prompt(rule: binding.source.settings[keyPath: trigger].decide(), cause: cause)
    engine.transition { $0.prompt(subscription, prompt) }
  }

  /// The state for a reader. Without a subscription it is read from the cache each time.
  var currentState: ObservedState {
    if subscription == nil && binding != nil { state = project(cachedState) }
    return state
  }

  private var cachedState: EntryState {
    guard let definition: QueryDefinition = binding?.definition else { return .empty }
    return engine.read { $0.snapshot(of: $0.store.entry(for: definition.key, kind: definition.kind)) }
  }

  /// Tells listeners of what an action changed, if no subscription does that.
  func peek() {
    if subscription == nil { show(cachedState) }
  }

  private func show(_ entry: EntryState) {
    guard entry.tick >= tick || binding == nil else { return }
    var new: ObservedState = project(entry)
    tracker.change(new.changes(since: state)) {
      // A handler may have written, and so have shown a newer state already.
      if entry.tick >= tick || binding == nil { swap(&state, &new) }
    }
  }

  private func project(_ entry: EntryState) -> ObservedState {
    guard let binding else { return .idle }
    tick = max(tick, entry.tick)
    return projection.project(entry, shaper: binding.shaper, staleTime: binding.staleTime)
  }

  // MARK: Changing request

  /// Returns the entry's state if the change may have altered that, or what is shown of it.
  private func rebind(to definition: QueryDefinition?, delivery: Engine.Delivery) -> EntryState? {
    // A redraw that the view's parent did not cause hands over the very same request.
    if definition === binding?.definition { return nil }
    let new: Binding? = Binding(definition, engine: engine, replacing: binding)
    let old: Binding? = binding.take()
    binding = new
    if let old, let new, new.definition.namesSameEntry(as: old.definition) {
      return stay(changing: old, to: new, delivery: delivery)
    }
    projection.moveOn(keeping: state.entry.shown.resolve())
    return isSubscribed ? move(cause: .keyChange, delivery: delivery) : nil
  }

  /// Takes new closures and options for the same entry.
  private func stay(changing old: Binding, to new: Binding, delivery: Engine.Delivery) -> EntryState? {
    let isReshaped: Bool = old.shaper != nil || new.shaper != nil
    if isReshaped { projection.forgetClosures() }
    guard let subscription else { return nil }
    let seed: QueryDefinition.Seed? = old.shaper?.standIns?.seed == nil ? new.shaper?.standIns?.seed : nil
    let needsState: Bool = delivery == .atOnce || seed != nil || new.staleTime != old.staleTime
    let entry: EntryState? = engine.transition(delivery) { state in
      if let seed, let entry: Entry = subscription.entry { state.plant(seed, in: entry) }
      state.update(subscription, to: new.source)
      return needsState ? state.snapshot(of: subscription.entry) : nil
    }
    return entry ?? (isReshaped ? state.entry : nil)
  }

  /// Leaves one entry and arrives at the binding's, in one transition.
  private func move(cause: FetchCause, delivery: Engine.Delivery) -> EntryState {
    guard let binding else {
      leave(delivery: delivery)
      return .empty
    }
    let settings: Settings = binding.source.settings
    let prompt: Prompt = arrival(settings, cause: cause)
    let old: Subscription? = subscription
    let new: Subscription = Subscription(receiver: self, source: binding.source, isVisible: isVisible)
    subscription = new
    // An observer belongs to the screen, even if it is made from within a fetcher.
    return engine.withEntry(binding.definition, settings: settings, delivery: delivery, refusesEarlierWork: false) {
      state, entry in
      state.attach(new, to: entry)
      if let old { state.detach(old) }
      state.prompt(new, prompt)
      return state.snapshot(of: entry)
    } ?? .empty
  }

  private func leave(delivery: Engine.Delivery) {
    guard let old: Subscription = subscription else { return }
    subscription = nil
    engine.transition(delivery) { $0.detach(old) }
  }

  private func arrival(_ settings: Settings, cause: FetchCause) -> Prompt {
    guard cause == .appear else { return Prompt(rule: .ifStale, cause: cause) }
    return Prompt(rule: settings.refetchOnAppear.decide(), cause: cause, isOfView: renders != nil)
  }
}
