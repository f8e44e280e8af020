import QueryTesting
import Testing

/// A screen that is idle and shows no error has nothing left to fetch.
@MainActor struct QuietScreenTests {
  private struct Post: QueryEntity, Equatable {
    let id: Int
    var likes = 0
  }

  let world = World(QueryOptions(staleTime: .forever))

  private func feed() -> InfiniteQueryObserver<String, Int> {
    let request = InfiniteQueryRequest<String, Int>(
      key: "feed", fetch: { [world] in try await world.answer("page\($0)") }, initialPageParam: 0,
      getNextPageParam: { _, _, param, _ in param + 1 }, options: QueryOptions(retry: .none))
    let feed = InfiniteQueryObserver(client: world.client, request: request)
    feed.subscribe()
    return feed
  }

  @Test func aScreenThatAppearsWhileTheServerAsksForQuietLoadsAfterwards() async {
    world.failure.value = Advised(retryAdvice: .after(.seconds(7)))
    let first = world.observe()
    await world.wait(1)
    world.failure.value = nil
    first.unsubscribe()
    world.client.cancelQueries()
    let second = world.observe()
    await world.wait(8)
    #expect(second.data == "a#2" && world.callTimes.value == [0, 8])
  }

  @Test func aPageThatEndsTheErrorOfAReloadIsFollowedByAnother() async {
    let feed = feed()
    await world.wait(1)
    world.failure.value = Outage()
    feed.invalidate()
    await world.wait(1)
    #expect(feed.isError)
    world.failure.value = nil
    await world.begin { @MainActor in try await feed.fetchNextPage() }
    await world.wait(3)
    #expect(feed.data?.pages == ["page0#3", "page1#2"] && !feed.isStale)
  }

  @Test func aScreenThatJoinsAPageOfAnInvalidatedListReloadsIt() async {
    let feed = feed()
    await world.wait(1)
    await world.begin { @MainActor in try await feed.fetchNextPage() }
    feed.unsubscribe()
    await world.client.invalidateQueries()
    feed.subscribe()
    await world.wait(3)
    #expect(feed.data?.pages == ["page0#2", "page1#2"] && !feed.isStale)
  }

  @Test func aLoneRowKeepsItsEditsWhileItsRemovalIsPending() async {
    let detail = world.observe(
      QueryRequest(key: "post") { [world] in
        _ = try await world.answer("post")
        return Post(id: 1)
      })
    let change = MutationRequest<Void, Void>(
      optimisticUpdate: { _, cache in
        cache.removeRow(Post.self, id: 1)
        cache.editRow(Post.self, id: 1) { $0.likes += 1 }
      }, perform: {})
    await world.wait()
    world.test.isConnected = false
    MutationObserver(client: world.client, request: change).mutate(parameter: ())
    await world.wait(1)
    #expect(detail.data == Post(id: 1, likes: 1))
  }
}
