import QueryTesting
import Testing

/// Nothing that was copied from an entry or an observer outlives it.
@MainActor struct CopyLifetimeTests {
  enum Removal: CaseIterable {
    case remove, reset, clear

    func apply(to key: String, in client: QueryClient) {
      switch self {
      case .remove: client.removeQueries(key: key)
      case .reset: client.resetQueries(key: key)
      case .clear: client.clear()
      }
    }
  }

  let world = World(QueryOptions(staleTime: .hours(1)))

  private func book(_ key: String, initialData: Book? = nil) -> QueryRequest<Book> {
    QueryRequest(
      key: key,
      fetch: { [world] in
        _ = try await world.answer(key)
        return Book(id: 1, likes: 10)
      }, placeholderData: { $0 }, initialData: initialData)
  }

  /// Likes book 1 while offline, so that the edit stays pending.
  private func likeOffline() -> MutationObserver<Void, Void> {
    world.test.isConnected = false
    let request = MutationRequest<Void, Void>(
      optimisticUpdate: { _, cache in cache.editRow(Book.self, id: 1) { $0.likes += 1 } }, perform: { _ in })
    let observer = MutationObserver(client: world.client, request: request)
    observer.mutate()
    return observer
  }

  // MARK: Listeners and streams

  @Test func anObserverReleasedDuringAChangeHearsNothingOfIt() async {
    let keeper = world.observe()
    let other = Shared<QueryObserver<String>?>(world.observe())
    await world.wait(1)
    let heard = other.value?.history()
    keeper.onChange { _ in other.value = nil }
    world.client.setQueryData(key: "a", data: "new")
    await world.wait()
    #expect(keeper.data == "new")
    #expect(heard?.value == ["a#1"])
  }

  @Test func aListenerThatReleasesItsObserverSilencesTheLaterOnes() async {
    let observer = Shared<QueryObserver<String>?>(world.observe())
    await world.wait(1)
    observer.value?.onChange { _ in observer.value = nil }
    let heard = observer.value?.history()
    world.client.setQueryData(key: "a", data: "new")
    #expect(observer.value == nil)
    #expect(heard?.value == ["a#1"])
  }

  @Test func anUnreadStreamKeepsOnlyItsNewestValuesAlive() async {
    let released = Shared(0)
    var events = world.client.queryCache.events.makeAsyncIterator()
    world.client.setQueryData(key: "kept", data: 5)
    for _ in 0..<1000 { world.client.setQueryData(key: "a", data: Tripwire { released.update { $0 += 1 } }) }
    #expect(released.value == 1000 - 256)

    var oldest: [QueryEvent] = []
    while oldest.count < 4, let event = await events.next(isolation: #isolation) { oldest.append(event) }
    #expect(oldest.map(\.kind) == [.added, .dataSet, .added, .dataSet])
    #expect(oldest[1].query.data(as: Int.self) == 5)
    #expect(oldest[3].query.data == nil)
  }

  // MARK: The previous key's data

  @Test(arguments: Removal.allCases, [false, true])
  func aPlaceholderGoesWithItsEntry(removal: Removal, afterCollection: Bool) async {
    let screen = world.observe(book("first"))
    await world.wait(1)
    world.test.isConnected = false
    screen.setRequest(book("second"))
    if afterCollection { await world.wait(600) }
    #expect(world.cachedKeys.contains("first") != afterCollection)
    #expect(screen.isPlaceholderData)
    removal.apply(to: "first", in: world.client)
    #expect(screen.data == nil)
  }

  @Test func aPlaceholderOutlastsTheRemovalOfAnotherEntry() async {
    let screen = world.observe(book("first"))
    await world.wait(1)
    screen.setRequest(book("second"))
    world.client.setQueryData(key: "third", data: 3)
    world.client.removeQueries(key: "third")
    #expect(screen.data?.likes == 10)
  }

  @Test func aPlaceholderLosesAnEditThatIsWithdrawn() async {
    let screen = world.observe(book("first"))
    await world.wait(1)
    let like = likeOffline()
    screen.setRequest(book("second"))
    #expect(screen.data?.likes == 11)
    like.cancel()
    #expect(screen.data?.likes == 10)
  }

  // MARK: Initial data

  @Test(arguments: [Removal.remove, .clear])
  func initialDataDoesNotComeBackAfterARemoval(removal: Removal) {
    world.test.isConnected = false
    let screen = world.observe(book("detail", initialData: Book(id: 1)))
    #expect(screen.data == Book(id: 1))
    removal.apply(to: "detail", in: world.client)
    #expect(screen.data == nil)
    screen.setRequest(book("detail", initialData: Book(id: 1)))
    #expect(screen.data == nil)
    screen.reset()
    #expect(screen.data == nil)
    screen.unsubscribe()
    screen.subscribe()
    #expect(screen.data == nil)
  }

  @Test func initialDataGoesWithTheEditThatItHeld() async {
    let like = likeOffline()
    let screen = world.observe(book("detail", initialData: Book(id: 1, likes: 11)))
    #expect(screen.data?.likes == 11)
    like.cancel()
    #expect(screen.data == nil)
    world.test.isConnected = true
    await world.wait(1)
    #expect(screen.data?.likes == 10)
  }

  @Test func aResetRestoresOnlyInitialDataThatHeldNoEdit() {
    let plain = world.observe(book("plain", initialData: Book(id: 2)))
    _ = likeOffline()
    let edited = world.observe(book("edited", initialData: Book(id: 1, likes: 11)))
    world.client.resetQueries()
    #expect(plain.data == Book(id: 2))
    #expect(edited.data == nil)
  }

  @Test(arguments: [false, true]) func anAnswerThatWaitedForAMutationIsReleased(fails: Bool) async {
    final class Answer: Sendable {}
    struct Watch: Sendable { weak var answer: Answer? }
    let answers = Shared<[Watch]>([])
    let request = QueryRequest<Answer>(key: "held") {
      let answer = Answer()
      answers.update { $0.append(Watch(answer: answer)) }
      return answer
    }
    await world.begin { [world] in _ = try await world.client.fetchQuery(request) }
    await world.send(fails: fails, edits: { $0.edit(.key("held"), as: Answer.self) { _ in } })
    await world.begin { [world] in await world.client.refetchQueries(key: "held") }
    await world.wait(10)
    world.client.clear()
    await world.wait()
    #expect(answers.value.count >= 2 && answers.value.allSatisfy { $0.answer == nil })
  }
}
