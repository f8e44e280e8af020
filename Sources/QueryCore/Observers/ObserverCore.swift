/// The logic of an observer, plain or paged, with its types erased.
///
/// It keeps one subscription to the entry that its request names, and turns that entry's snapshots into the state that
/// it shows. Snapshots can reach it out of order, because a listener may write, so it ignores any older than the last.
@MainActor package final class ObserverCore: SubscriptionReceiver {
  /// A request as one client understands it.
  final class Binding: Sendable {
    let definition: QueryDefinition
    let source: FetchSource
    /// The definition again, if it has a placeholder, initial data, `select` or pages. Most have none, and skip those steps.
    let shaper: QueryDefinition?
    /// Nil while the observer is disabled, when nothing is stale.
    let staleTime: Interval?

    init?(_ definition: QueryDefinition?, engine: Engine, replacing old: Binding? = nil) {
      guard let definition else { return nil }
      self.definition = definition
      let settings = engine.settings.settings(for: definition.options, earlier: old?.source.settings)
      shaper = definition.shapesData ? definition : nil
      staleTime = settings.isEnabled ? settings.staleTime : nil
      source = FetchSource(definition, settings: settings, retriesByDefault: true)
    }

    /// The same, with what the options that depend on the data make of it.
    func staleTime(of entry: EntrySnapshot) -> Interval? {
      guard staleTime != nil, entry.keyOptions != nil || source.choice != nil else { return staleTime }
      return source.settings(withKeyOptions: entry.keyOptions ?? .default).staleTime
    }
  }

  package let tracker: PropertyTracker = PropertyTracker()
  package private(set) var client: QueryClient
  /// Nil for a query that waits for its key.
  private(set) var binding: Binding? { didSet { generation.ofBinding &+= 1 } }
  private(set) var state: ObservedState = .idle

  // `end()` reads these three from any thread. By then the observer, which alone changes them, has been released.
  nonisolated(unsafe) private(set) var engine: Engine
  nonisolated(unsafe) private var subscription: Subscription?
  /// The data of the last key that had any, until this one has its own.
  nonisolated(unsafe) private var previous: PreviousData?

  /// The entry that it has unsubscribed from, kept only if it has initial data, to learn of a removal.
  private var lastEntry: Entry?
  private let projection: Projection = Projection()
  /// The stamp of the newest snapshot that it has shown.
  private var stamp: Stamp = 0
  /// When it arrived at its entry, or its view last came back on screen. Never, while it is not subscribed.
  private var appearedAt: Stamp = .max
  /// Counts the changes of each, which is cheaper than keeping them to compare.
  private var generation: (ofBinding: Int, ofSubscription: Int) = (0, 0)
  private var isSubscribed: Bool = false
  private var isVisible: Bool = true
  /// It follows its entry, but fetches by itself only once it has been visible.
  private(set) var awaitsVisibility: Bool = false
  /// Nil unless it is a view's.
  private var renders: RenderLog?

  init(client: QueryClient, definition: QueryDefinition?) {
    self.client = client
    engine = client.engine
    binding = Binding(definition, engine: engine)
  }

  /// Called from any thread as the observer that owns this is released.
  nonisolated func end() {
    guard subscription != nil || previous != nil else { return }
    // A view's state is often released during an update.
    engine.transition(.deferred) { components in
      if let subscription { components.subscriptions.detach(subscription) }
      components.previousData.release(previous)
    }
  }

  /// The request's initial data, unless the entry has been removed since, as on signing out. It would bring back the old
  /// account's data.
  var initialData: QueryDefinition.InitialData? {
    guard let initialData = binding?.shaper?.standIns?.initialData else { return nil }
    return projection.hasSeenRemoval ? nil : initialData
  }

  // MARK: Subscribing

  func subscribe() {
    guard !isSubscribed else { return }
    isSubscribed = true
    if stamp != 0 && initialData != nil {
      let removedAt = engine.read { max($0.jobs.clearedAt, lastEntry?.details.removedAt ?? 0) }
      if removedAt > stamp { projection.noteRemoval() }
    }
    lastEntry = nil
    let announcements = tracker.announcementCount
    show(move(cause: .appear, delivery: .atOnce))
    // Listeners start from a known state even if someone has already read it.
    if tracker.announcementCount == announcements { tracker.tellListeners() }
  }

  func unsubscribe() {
    isSubscribed = false
    if initialData != nil { lastEntry = engine.read { _ in subscription?.entry } }
    leave(delivery: .atOnce)
    releasePrevious()
    projection.didUnsubscribe()
  }

  func setDefinition(_ definition: QueryDefinition?) {
    // A listener that sets another request would otherwise recurse for as long as the chain goes on.
    guard Engine.mayDeliverFromHere else {
      if let entry = rebind(to: definition, delivery: .deferred) {
        client.afterUpdate { [weak self] in self?.show(entry) }
      }
      return
    }
    Engine.whileDelivering {
      if let entry = rebind(to: definition, delivery: .atOnce) { show(entry) }
      refreshIfUnsubscribed()
    }
  }

  /// Takes what a view hands over as it is evaluated, and subscribes the first time. The state is right on return,
  /// but nobody is told until the update is over.
  package func render(client: QueryClient, definition: QueryDefinition?) {
    if !isSubscribed || client !== self.client {
      let isFirst = !isSubscribed
      leave(delivery: .deferred)
      releasePrevious()
      (self.client, engine, isSubscribed, stamp, renders) = (client, client.engine, true, 0, RenderLog())
      binding = Binding(definition, engine: engine)
      projection.clientDidChange()
      let entry = move(cause: .appear, delivery: .deferred)
      if isFirst { state = project(entry) } else { showSilently(entry) }
    } else if let entry = rebind(to: definition, delivery: .deferred) {
      showSilently(entry)
    }

    if let failure = state.entry.failure, let subscription, renders?.isFirstRender(of: failure) == true {
      client.afterUpdate { [engine] in
        engine.transition { _ in subscription.entry?.details.failureRendersUntil = .start }
      }
    }
  }

  /// Puts off every automatic fetch until `setVisible(true)`. Call it before the first render.
  package func waitUntilVisible() { (isVisible, awaitsVisibility) = (false, true) }

  /// A hidden observer stops polling and counts as inactive. Shown again, it applies `refetchOnAppear`.
  package func setVisible(_ isVisible: Bool) {
    guard isVisible != self.isVisible else { return }
    let wasWaiting = awaitsVisibility
    (self.isVisible, awaitsVisibility) = (isVisible, false)
    guard let subscription, let binding else { return }
    let fetch = isVisible ? automaticFetch(binding.source.settings, cause: .appear) : nil
    let entry = engine.transition(.deferred) { components in
      components.subscriptions.setVisible(isVisible, subscription)
      if let fetch { components.subscriptions.consider(fetch, for: subscription) }
      if isVisible { appearedAt = components.transition.stamp() }
      return wasWaiting || (isVisible && state.flags.contains(.isFetchedAfterAppear))
        ? components.cache.publisher.snapshot(of: subscription.entry) : nil
    }
    if let entry { showSilently(entry) }
  }

  // MARK: Following the entry

  /// News of an earlier key is older than the state that came with the new one, so it is ignored.
  func receive(_ entry: EntrySnapshot, from client: ObjectIdentifier) {
    if subscription != nil && client == ObjectIdentifier(engine) { show(entry) }
  }

  func respond(to trigger: KeyPath<Settings, RefetchTrigger>, cause: FetchCause) {
    guard let subscription, let binding, isVisible else { return }
    let fetch = AutomaticFetch(rule: binding.source.settings[keyPath: trigger].decide(), cause: cause)
    engine.transition { $0.subscriptions.consider(fetch, for: subscription) }
  }

  func previousDataDidChange() { show(subscription == nil ? cachedEntry : state.entry) }

  func findEntryAgain() {
    guard let subscription, let binding else { return }
    _ = engine.loader.withEntry(binding.definition, source: binding.source, initialData: nil, caller: nil) {
      components, entry in
      guard let old = subscription.entry, old !== entry else { return }
      // So that it loads with the other screens that were left empty.
      entry.details.removedAt = max(entry.details.removedAt, old.details.removedAt)
      components.subscriptions.move(subscription, to: entry)
      components.cache.publisher.publish(entry)
      if !old.isInUse { components.cache.evict(old) }
    }
  }

  /// The state for a reader. Without a subscription it is read from the cache each time.
  var currentState: ObservedState {
    if subscription == nil && binding != nil { state = project(cachedEntry) }
    return state
  }

  /// Tells listeners of what an action changed, if no subscription does that.
  func refreshIfUnsubscribed() {
    if subscription == nil { show(cachedEntry) }
  }

  private var cachedEntry: EntrySnapshot {
    guard let binding else { return .empty }
    let entry = engine.data.snapshot(
      of: binding.definition.key, kind: binding.definition.kind, settings: binding.source.settings)
    binding.source.choice?.update(for: entry.data.base?.value)
    return entry
  }

  private func show(_ entry: EntrySnapshot) {
    guard entry.stamp >= stamp || binding == nil else { return }
    let before = generation
    var new = project(entry)
    tracker.change(new.changes(since: state)) {
      // Telling SwiftUI can run a view's update at once, and a handler may write. Either can have moved this observer on.
      guard generation.ofSubscription == before.ofSubscription, entry.stamp >= stamp || binding == nil else { return }
      if generation.ofBinding == before.ofBinding {
        swap(&state, &new)
      } else if subscription != nil {
        state = project(entry)
      }
    }
  }

  private func showSilently(_ entry: EntrySnapshot) {
    let old = state
    state = project(entry)
    let changes = state.changes(since: old)
    let isOfClosures = state.entry === old.entry && changes == [.data, .phase]
    guard renders?.announces(changes, isOfClosures: isOfClosures, canCompare: projection.canCompare) == true else {
      return
    }
    // Other views may hold this observer, and have not been evaluated.
    client.afterUpdate { [weak self] in self?.tracker.change(changes) }
  }

  private func project(_ entry: EntrySnapshot) -> ObservedState {
    guard let binding else { return .idle }
    stamp = max(stamp, entry.stamp)
    if previous != nil && entry.hasData { releasePrevious() }
    var state = projection.project(
      entry, shaper: binding.shaper, staleTime: binding.staleTime(of: entry), previous: previous)
    state.flags.insert(.isFetchedAfterAppear, if: entry.fetchEndedAt > appearedAt)
    let isAboutToLoad = awaitsVisibility && binding.source.settings.isEnabled && state.status == .idle
    return isAboutToLoad ? ObservedState(aboutToLoad: state) : state
  }

  // MARK: Changing request

  /// Returns the entry's state if the change may have altered that, or what is shown of it.
  private func rebind(to definition: QueryDefinition?, delivery: Engine.Delivery) -> EntrySnapshot? {
    // A redraw that the view's parent did not cause hands over the very same request.
    if definition === binding?.definition { return nil }
    let (old, new) = (binding, Binding(definition, engine: engine, replacing: binding))
    binding = new
    // Staying would fetch on becoming enabled.
    let mayStay = !awaitsVisibility || old?.source.settings.isEnabled == new?.source.settings.isEnabled
    if mayStay, let old, let new, new.definition.namesSameEntry(as: old.definition) {
      return stay(changing: old, to: new, delivery: delivery)
    }
    if let old { keepData(of: old.definition) }
    projection.keyDidChange()
    return isSubscribed ? move(cause: .keyChange, delivery: delivery) : nil
  }

  /// Takes new closures and options for the same entry.
  private func stay(changing old: Binding, to new: Binding, delivery: Engine.Delivery) -> EntrySnapshot? {
    let isReshaped = old.shaper != nil || new.shaper != nil
    if isReshaped { projection.closuresDidChange() }
    guard let subscription else { return nil }
    let initialData = old.shaper?.standIns?.initialData == nil ? initialData : nil
    new.source.choice?.update(for: state.entry.data.base?.value)
    let mayChangeStaleTime =
      new.staleTime != old.staleTime || new.source.choice != nil || state.entry.keyOptions != nil
    let needsSnapshot = delivery == .atOnce || initialData != nil || mayChangeStaleTime
    let entry = engine.transition(delivery) { components in
      if let initialData, let entry = subscription.entry, !initialData.isSpent.withLock({ $0 }) {
        components.cache.receive(Arrival(initialData), in: entry)
      }
      components.subscriptions.update(subscription, to: new.source)
      return needsSnapshot ? components.cache.publisher.snapshot(of: subscription.entry) : nil
    }
    return entry ?? (isReshaped ? state.entry : nil)
  }

  /// Leaves one entry and arrives at the binding's, in one transition.
  private func move(cause: FetchCause, delivery: Engine.Delivery) -> EntrySnapshot {
    guard let binding else {
      leave(delivery: delivery)
      return .empty
    }
    let settings = binding.source.settings
    let fetch = awaitsVisibility ? nil : automaticFetch(settings, cause: cause)
    let (old, new) = (subscription, Subscription(receiver: self, source: binding.source, isVisible: isVisible))
    subscription = new
    generation.ofSubscription &+= 1
    // An observer belongs to the screen, so it has no caller even if it is made from within a fetcher.
    return engine.loader.withEntry(
      binding.definition, source: binding.source, initialData: initialData, caller: nil, delivery: delivery
    ) { components, entry in
      appearedAt = components.transition.stamp()
      components.subscriptions.attach(new, to: entry)
      if let old { components.subscriptions.detach(old) }
      if let fetch { components.subscriptions.consider(fetch, for: new) }
      return components.cache.publisher.snapshot(of: entry)
    } ?? .empty
  }

  private func leave(delivery: Engine.Delivery) {
    guard let old = subscription.take() else { return }
    appearedAt = .max
    generation.ofSubscription &+= 1
    engine.transition(delivery) { $0.subscriptions.detach(old) }
  }

  private func automaticFetch(_ settings: Settings, cause: FetchCause) -> AutomaticFetch {
    guard cause == .appear else { return AutomaticFetch(rule: .ifStale, cause: cause) }
    return AutomaticFetch(rule: settings.refetchOnAppear.decide(), cause: cause, isOfView: renders != nil)
  }

  // MARK: The previous key's data

  /// Copies the data of the entry that is being left. If that has none, an earlier copy stays.
  private func keepData(of definition: QueryDefinition) {
    let earlier = previous
    previous = engine.transition(.deferred) { components in
      let entry = components.cache.index.entry(for: definition.key, kind: definition.kind)
      guard let copy = entry.flatMap({ components.previousData.copy($0, for: self) }) else { return earlier }
      components.previousData.release(earlier)
      return copy
    }
  }

  private func releasePrevious() {
    guard previous != nil, let copy = previous.take() else { return }
    engine.transition(.deferred) { $0.previousData.release(copy) }
  }
}

extension ObservedState {
  /// A query that starts when its view appears does not say idle: views often show nothing for that, and never appear.
  fileprivate init(aboutToLoad idle: ObservedState) {
    (entry, data, status, flags) = (idle.entry, idle.data, .loading, idle.flags.union(.isLoading))
  }
}
