import QueryTesting

struct StoryPage: RowContainer, Equatable {
  var rows: [Story]
  var next: Int?
}

/// An observed list of stories and its server, which has them newest first and takes a second to answer.
@MainActor final class StoryFeed {
  enum Paging: CaseIterable {
    /// A page has the ids below its parameter, and names the next.
    case cursor
    /// The same, but the app reads the cursor from the last row.
    case lastRow
    /// The app counts the rows that it has.
    case offset
  }

  nonisolated static let top = 1_000_000

  let ids: Shared<[Int]>
  /// The parameter of each request.
  let calls: Shared<[Int]>
  /// Pages that the server gives for some parameters, whatever its rows.
  let overrides: Shared<[Int: StoryPage]>
  let list: InfiniteQueryObserver<StoryPage, Int>
  private let world: World

  /// Loads `pages` pages of three, of the ids from `newest` down to 1.
  init(
    _ world: World, _ refresh: PageRefresh = .merge, paging: Paging = .cursor, newest: Int = 20, pages: Int = 2,
    maxPages: Int? = nil
  ) async {
    let (ids, calls) = (Shared(Array((1...newest).reversed())), Shared<[Int]>([]))
    let overrides = Shared<[Int: StoryPage]>([:])
    let request = InfiniteQueryRequest<StoryPage, Int>(
      key: "feed",
      fetch: { param in
        calls.update { $0.append(param) }
        let rest = paging == .offset ? Array(ids.value.dropFirst(param)) : ids.value.filter { $0 < param }
        let page = StoryPage(rows: rest.prefix(3).map { Story(id: $0) }, next: rest.count > 3 ? rest[2] : nil)
        try await world.clock.sleep(for: .seconds(1))
        if let error = world.failure.value { throw error }
        return overrides.value[param] ?? page
      },
      initialPageParam: paging == .offset ? 0 : Self.top,
      getNextPageParam: { page, _, param, _ in
        switch paging {
        case .cursor: page.next
        case .lastRow: page.rows.count == 3 ? page.rows.last?.id : nil
        case .offset: page.rows.count == 3 ? param + page.rows.count : nil
        }
      }, maxPages: maxPages)
    (self.world, self.ids, self.calls, self.overrides) = (world, ids, calls, overrides)
    list = InfiniteQueryObserver(client: world.client, request: request.pageRefresh(refresh))
    list.subscribe()
    await world.wait(1)
    for _ in 1..<pages { await loadMore() }
    calls.value = []
  }

  var shown: [Int] { list.data?.rows.map(\.id) ?? [] }
  /// The ids of the rows that a gap follows.
  var rowsAboveGaps: [Int] { list.data?.rows.filter { list.gap(after: $0) != nil }.map(\.id) ?? [] }

  /// Gives the server new stories at the top.
  func publish(_ new: some Sequence<Int>) { ids.update { $0 = new.sorted(by: >) + $0 } }

  /// Deletes a story on the server, and pushes that.
  func delete(_ id: Int) async {
    ids.update { $0.removeAll { $0 == id } }
    await world.push { $0.removeRow(Story.self, id: id) }
  }

  func refresh() async { await finish { [list] in _ = await list.refetch() } }
  func loadMore() async { await finish { [list] in try await list.fetchNextPage() } }

  func fillFirstGap() async {
    if let gap = list.gaps.first { await finish { [list] in try await list.fill(gap) } }
  }

  /// Fills every gap and loads to the end, or gives up after many requests.
  func loadAll() async {
    for _ in 0..<100 where !list.gaps.isEmpty || list.hasNextPage {
      if list.gaps.isEmpty { await loadMore() } else { await fillFirstGap() }
    }
  }

  private func finish(_ operation: @escaping @Sendable () async throws -> Void) async {
    await world.begin(operation)
    await world.wait(100)
  }
}
