import QueryCore

/// What only the main actor can do: observe.
@MainActor final class Screens {
  private let client: QueryClient
  private var items: [Int: Screen<Item>] = [:]
  private var feeds: [Int: Screen<Feed>] = [:]
  private var form: MutationObserver<Order, Item>
  private let timeline: InfiniteQueryObserver<[Post], Int>
  private var connection: LiveConnection?

  init(client: QueryClient) {
    self.client = client
    form = MutationObserver(client: client, key: Change())
    timeline = InfiniteQueryObserver(client: client, key: Timeline())
    timeline.subscribe()
  }

  /// One random operation.
  func act(as caller: Caller, _ dice: inout Dice) {
    switch dice.roll(20) {
    case ..<8: useItem(caller, &dice)
    case ..<13: useFeed(caller, &dice)
    case ..<15: useForm(caller, &dice)
    case ..<17: useTimeline(caller, &dice)
    default: caller.act(&dice)
    }
  }

  func inspect() {
    for screen in items.values { screen.inspect() }
    for screen in feeds.values { screen.inspect() }
  }

  private func useItem(_ caller: Caller, _ dice: inout Dice) {
    let slot = dice.roll(10)
    guard let screen = items[slot], !dice.oneIn(12) else {
      items[slot] = Screen(QueryObserver(client: client, request: dice.itemRequest()), dice: dice.fork())
      return
    }
    guard dice.oneIn(3) else { return screen.act(as: caller, &dice) }
    let request = dice.itemRequest()
    let isView = screen.isSubscribed && dice.oneIn(2)
    screen.navigate { isView ? $0.core.render(client: client, definition: request.definition) : $0.setRequest(request) }
  }

  private func useFeed(_ caller: Caller, _ dice: inout Dice) {
    let slot = dice.roll(3)
    guard let screen = feeds[slot], !dice.oneIn(16),
      let observer = screen.observer as? InfiniteQueryObserver<Page, Int>
    else {
      feeds[slot] = Screen(InfiniteQueryObserver(client: client, request: dice.feedRequest()), dice: dice.fork())
      return
    }
    switch dice.roll(12) {
    case ..<4: caller.wait("fetchNextPage", &dice) { _ in try await observer.fetchNextPage() }
    case ..<6: caller.wait("fetchPreviousPage", &dice) { _ in try await observer.fetchPreviousPage() }
    case 6: caller.wait("refetchFirstPage", &dice) { _ in await observer.refetchFirstPage() }
    case 7: screen.navigate { _ in observer.setRequest(dice.feedRequest()) }
    default: screen.act(as: caller, &dice)
    }
  }

  private func useTimeline(_ caller: Caller, _ dice: inout Dice) {
    let gap = timeline.gaps.first
    switch dice.roll(8) {
    case ..<2: caller.wait("fetchNextPage", &dice) { [timeline] _ in try await timeline.fetchNextPage() }
    case ..<4: caller.wait("refetch", &dice) { [timeline] _ in await timeline.refetch() }
    case 4: if let gap { caller.wait("fill", &dice) { [timeline] _ in try await timeline.fill(gap) } }
    case 5: connection?.reconnect()
    default: connection = dice.oneIn(4) ? nil : client.follow(PostSource(id: dice.roll(2)))
    }
  }

  private func useForm(_ caller: Caller, _ dice: inout Dice) {
    switch dice.roll(8) {
    case ..<3:
      let order = Order(&dice)
      form.mutate(parameter: order)
      order.origin.seal()
    case 3: caller.wait("mutateAsync", &dice) { [form] in try await form.mutateAsync(parameter: Order(&$0)) }
    case 4: form.cancel()
    case 5: form.reset()
    case 6: form.onChange { _ in World.touchClient() }
    default: form = MutationObserver(client: client, key: Change())
    }
  }
}

/// One observer, and the checks on all that it shows.
@MainActor private final class Screen<Value: Traceable> {
  let observer: QueryObserver<Value>
  private(set) var isSubscribed: Bool = false
  private var order: OrderCheck = OrderCheck()
  private var dice: Dice

  init(_ observer: QueryObserver<Value>, dice: Dice) {
    self.observer = observer
    self.dice = dice
    observer.onChange { [weak self] _ in self?.didChange() }
    subscribe()
  }

  func act(as caller: Caller, _ dice: inout Dice) {
    switch dice.roll(12) {
    case ..<3: caller.wait("refetch", &dice) { [observer] _ in await observer.refetch() }
    case ..<5: observer.invalidate()
    case 5: observer.reset()
    case 6: observer.core.setVisible(!dice.oneIn(3))
    case 7:
      isSubscribed = false
      observer.unsubscribe()
    default: subscribe()
    }
    inspect()
  }

  /// Another key has another history.
  func navigate(_ change: (QueryObserver<Value>) -> Void) {
    order = OrderCheck()
    change(observer)
    inspect()
  }

  func inspect() {
    guard isSubscribed, let value = observer.data else { return }
    let isPlaceholder = observer.isPlaceholderData
    ClearCheck.verify(value, floor: ClearCheck.screenFloor, seenBy: isPlaceholder ? "a placeholder" : "an observer")
    if !isPlaceholder, let newest = value.newest { order.verify(newest) }
  }

  private func subscribe() {
    if !isSubscribed { order = OrderCheck() }
    observer.subscribe()
    isSubscribed = true
  }

  private func didChange() {
    inspect()
    guard !Server.isCalm, dice.oneIn(16) else { return }
    // A write from a listener delivers from within a delivery.
    World.client?.setQueryData(dice.itemKey()) { $0?.bumped() }
    inspect()
  }
}
