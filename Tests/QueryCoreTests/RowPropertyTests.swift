import QueryTesting
import Testing

/// Random histories of fetches, pushes and mutations. A failure prints its history.
@MainActor @Suite struct RowPropertyTests {
  /// Six stories by two members. The last three quote the first three.
  private struct Site {
    var likes = [Int](repeating: 0, count: 6)
    var names = ["a", "b"]

    func member(_ id: Int) -> Member { Member(id: id, name: names[id]) }

    func story(_ id: Int) -> Story {
      Story(id: id, likes: likes[id], author: member(id % 2), quoted: id >= 3 ? [story(id - 3)] : [])
    }
  }

  @Test(arguments: [false, true]) func atRestAllCopiesAgree(everyChangeIsPushed: Bool) async {
    for seed in 0..<40 as Range<UInt64> {
      var random = SeededGenerator(state: seed)
      let (world, site, delay) = (World.calm(), Shared(Site()), Shared(1.0))
      let lists = [[0, 1, 2], [2, 3, 4], [5], [3, 0]].enumerated().map { index, ids in
        world.observe(
          QueryRequest<[Story]>(key: "list\(index)") {
            let (answer, seconds) = (ids.map(site.value.story), delay.value)
            try await world.clock.sleep(for: .seconds(seconds + Double(index) / 10))
            return answer
          })
      }
      await world.wait()
      var history: [String] = []
      for step in 0..<16 {
        let (id, seconds) = (Int.random(in: 0..<6, using: &random), Double(Int.random(in: 1...4, using: &random)))
        let isPushed = everyChangeIsPushed || Bool.random(using: &random)
        delay.value = seconds
        switch Int.random(in: 0..<7, using: &random) {
        case 0, 1:
          history.append("refetch list\(id % 4) for \(seconds)")
          await world.begin { await lists[id % 4].refetch() }
        case 2:
          history.append("replace \(id) \(isPushed)")
          site.update { $0.likes[id] += 1 }
          if isPushed { await world.push { $0.replaceRow(site.value.story(id)) } }
        case 3:
          history.append("edit \(id) \(isPushed)")
          site.update { $0.likes[id] += 1 }
          if isPushed { await world.push { $0.editRow(Story.self, id: id) { $0.likes += 1 } } }
        case 4:
          history.append("rename \(id % 2) \(isPushed)")
          site.update { $0.names[id % 2] = "name\(step)" }
          if isPushed { await world.push { $0.replaceRow(site.value.member(id % 2)) } }
        default:
          let (fails, writes) = (Int.random(in: 0..<4, using: &random) == 0, Bool.random(using: &random))
          history.append("like \(id) for \(seconds)\(fails ? " failing" : writes ? " with reply" : "")")
          if !fails { site.update { $0.likes[id] += 1 } }
          await world.send(
            taking: seconds + 0.05, fails: fails, edits: { $0.editRow(Story.self, id: id) { $0.likes += 1 } },
            reply: { if writes { $0.replaceRow(site.value.story(id)) } })
          if !fails && Bool.random(using: &random) {
            history.append("echo")
            await world.push { $0.replaceRow(site.value.story(id)) }
          }
        }
        let pause = Int.random(in: 0...2, using: &random)
        history.append("wait \(pause)")
        await world.wait(Double(pause))
      }
      await world.wait(100)

      let stories = lists.flatMap { $0.data ?? [] }.flatMap { [$0] + $0.quoted }
      let copies = Dictionary(grouping: stories, by: \.id).values
      let authors = Dictionary(grouping: stories.map(\.author), by: \.id).values
      let agree = copies.allSatisfy { all in all.allSatisfy { $0 == all[0] } }
      let authorsAgree = authors.allSatisfy { all in all.allSatisfy { $0 == all[0] } }
      let wrong = everyChangeIsPushed ? stories.first { $0 != site.value.story($0.id) } : nil
      #expect(
        stories.count == 13 && agree && authorsAgree && wrong == nil,
        "seed \(seed): \(wrong as Any) of \(site.value) after \(history)")
    }
  }

  @Test(arguments: [
    (PageRefresh.all, StoryFeed.Paging.offset), (.firstPage, .cursor), (.merge, .cursor), (.merge, .lastRow),
  ])
  func everyRowOfAFeedIsReachedOnceAndInOrder(refresh: PageRefresh, paging: StoryFeed.Paging) async {
    for seed in 0..<30 as Range<UInt64> {
      var random = SeededGenerator(state: seed)
      let world = World.calm()
      let feed = await StoryFeed(world, refresh, paging: paging, newest: 12, pages: 1)
      var (newest, history) = (12, [String]())
      for _ in 0..<14 {
        switch Int.random(in: 0..<6, using: &random) {
        case 0:
          let count = Int.random(in: 1...6, using: &random)
          feed.publish(newest + 1...newest + count)
          newest += count
          history.append("publish to \(newest)")
        case 1:
          newest += 1
          feed.publish([newest])
          history.append("push \(newest)")
          await world.push { $0.insertRow(Story(id: newest), into: .key("feed"), at: .start) }
        case 2:
          guard let id = feed.shown.randomElement(using: &random) else { continue }
          history.append("delete \(id)")
          await feed.delete(id)
        case 3:
          history.append("refresh")
          await world.begin { await feed.list.refetch() }
        case 4:
          history.append("more")
          await world.begin { try await feed.list.fetchNextPage() }
        default:
          guard let gap = feed.list.gaps.randomElement(using: &random) else { continue }
          history.append("fill")
          await world.begin { try await feed.list.fill(gap) }
        }
        if Int.random(in: 0..<3, using: &random) > 0 {
          await world.wait(20)
          history.append("= \(feed.shown)")
        }
      }
      await world.wait(100)
      await feed.refresh()
      await feed.loadAll()
      #expect(feed.shown == feed.ids.value && feed.list.error == nil, "seed \(seed): \(history) gives \(feed.shown)")
      #expect(feed.list.data?.pages.count == feed.list.data?.pageParams.count)
    }
  }
}
