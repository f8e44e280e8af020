import QueryTesting
import Testing

/// How a mutation's reply and its edits meet fetches, other replies and initial data.
@MainActor @Suite struct ReplyTests {
  let world = World(QueryOptions(staleTime: .forever))

  private func like(seconds: Double = 10, fails: Bool = false) {
    let request = MutationRequest<Void, Void>(
      optimisticUpdate: { _, cache in
        cache.editRow(Book.self, id: 1) { $0.likes += 1 }
      },
      perform: { [world] in
        try await world.clock.sleep(for: .seconds(seconds))
        if fails { throw Outage() }
      })
    MutationObserver(client: world.client, request: request).mutate()
  }

  @Test func aReplyReplacesTheRowThatItsOwnEditInserted() async {
    let list = world.observe(QueryRequest<[Book]>(key: "list", fetch: { throw Outage() }, initialData: [Book(id: 1)]))
    let history = list.history()
    let add = MutationRequest<Void, Book>(
      optimisticUpdate: { _, cache in cache.edit(.key("list"), as: [Book].self) { $0.append(Book(id: 2)) } },
      write: { book, _, cache in cache.replaceRow(book) }, perform: { Book(id: 2, likes: 7) })
    MutationObserver(client: world.client, request: add).mutate()
    await world.wait()
    #expect(history.value.map { $0?.map(\.likes) } == [[0], [0, 0], [0, 7]] && !list.isFetching)
  }

  @Test func aListWithoutTheEditedRowDoesNotWaitForTheMutation() async {
    like()
    let without = world.observe(QueryRequest(key: "without") { [Book(id: 2)] })
    let with = world.observe(QueryRequest(key: "with") { [Book(id: 1)] })
    await world.wait()
    #expect(without.data == [Book(id: 2)] && with.isLoading)
  }

  @Test func overlappingRepliesAreNotWrittenOutOfOrder() async {
    let server = ListServer(world)
    let list = world.observe(server.list)
    await world.wait(2)
    let add = MutationRequest<(item: Int, seconds: Double), [Int]>(
      write: { items, _, cache in
        cache.set(key: "list", to: items)
      },
      perform: { [world] in
        let (item, seconds) = $0
        let items = server.items.update {
          $0.append(item)
          return $0
        }
        try await world.clock.sleep(for: .seconds(seconds))
        return items
      })
    let history = list.history()
    for call in [(item: 1, seconds: 5.0), (item: 2, seconds: 1)] {
      await world.begin { [world] in try await world.client.mutate(add, parameter: call) }
    }
    await world.wait(10)
    #expect(history.value == [[], [1, 2]])
  }

  @Test func aCallerAfterAReplyDoesNotJoinAFetchFromBeforeIt() async {
    let server = ListServer(world)
    world.client.defaultOptions = .default
    server.fetchSeconds.value = 10
    await world.begin { [world] in await world.client.prefetchQuery(server.list) }
    await world.wait(6)
    server.adder(writesReply: true).mutate(parameter: .init(item: 1))
    await world.wait(2)
    let caller = await world.begin { [world] in try await world.client.fetchQuery(server.list) }
    await world.wait(10)
    #expect(caller.value == [1])
  }

  @Test(arguments: [true, false]) func initialDataFromAnEditedScreenCountsTheEditOnce(fails: Bool) async {
    world.client.setQueryData(key: "list", data: [Book(id: 1)])
    like(fails: fails)
    let seed = world.client.getQueryData(key: "list", as: [Book].self)?.first
    let detail = world.observe(
      QueryRequest(key: "detail", fetch: { Book(id: 1, likes: fails ? 0 : 1) }, initialData: seed))
    let history = detail.history()
    await world.wait(20)
    #expect(history.value.map { $0?.likes } == (fails ? [1, 0] : [1]) && !detail.isStale)
  }

  @Test func anEditOfTheWrongTypeIsLogged() async throws {
    world.client.setQueryData(key: "list", data: [1])
    let request = MutationRequest<Void, Void>(
      optimisticUpdate: { _, cache in cache.edit(.key("list"), as: String.self) { $0 = "" } }, perform: {})
    try await world.client.mutate(request, parameter: ())
    #expect(
      world.test.warnings == [
        "An edit of prefix list changes nothing, as it is not for Array<Int>, the type cached there."
      ])
  }

  @Test func cancellingAMutationThatHasBeenTriedInvalidatesWhatItEdited() async {
    world.client.setQueryData(key: "list", data: [1])
    let request = MutationRequest<Void, Void>(
      optimisticUpdate: { _, cache in cache.edit(.all, as: [Int].self) { $0.append(2) } },
      options: MutationOptions(retry: 1), perform: { throw Outage() })
    let add = MutationObserver(client: world.client, request: request)
    add.mutate()
    await world.wait()
    #expect(add.cancel() && world.client.getQueryData(key: "list") == [1])
    #expect(world.client.getQuery(key: "list")?.isInvalidated == true)
  }

  @Test(arguments: [false, true]) func aReplyIsNotFreshAfterAnInvalidationThatItMissed(isCached: Bool) async {
    if isCached { world.client.setQueryData(key: "profile", data: "Old") }
    let profile = QueryRequest<String>(key: "profile", fetch: { "Latest" })
    let rename = MutationRequest<Void, String>(
      write: { name, _, cache in cache.set(key: "profile", to: name) },
      perform: { [world] in
        try await world.clock.sleep(for: .seconds(10))
        return "Renamed"
      })
    MutationObserver(client: world.client, request: rename).mutate()
    await world.wait(1)
    await world.client.invalidateQueries()
    await world.wait(10)
    #expect(world.client.getQueryData(key: "profile") == "Renamed")
    let screen = world.observe(profile)
    await world.wait()
    #expect(screen.data == "Latest")
  }
}
