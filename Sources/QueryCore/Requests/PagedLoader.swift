import Foundation

/// Loads one more page of a list, or refreshes the pages that it holds.
struct PagedLoader<Page: Sendable, PageParam: Sendable>: Loader {
  private typealias List = PageList<Page, PageParam>

  let runsKey: Bool
  let fetch: @Sendable (PageParam) async throws -> Page
  var initialParam: PageParam
  let next: InfiniteQueryRequest<Page, PageParam>.Neighbour
  let previous: InfiniteQueryRequest<Page, PageParam>.Neighbour?
  let maxPages: Int?
  var refresh: PageRefresh
  /// Set if the key may hold a local id.
  var key: (any InfiniteQueryKey)?

  var isPaged: Bool { true }
  var keepsPages: Bool { refresh == .merge }
  var localIDs: Set<LocalID> { key.map(LocalID.all) ?? [] }

  private var limit: Int { maxPages.flatMap { $0 > 0 ? $0 : nil } ?? .max }

  func hasPage(_ direction: PageDirection, in revision: Revision) -> Bool {
    param(direction, of: List(revision)) != nil
  }

  func refreshing(_ refresh: PageRefresh) -> any Loader {
    var loader = self
    loader.refresh = refresh
    return loader
  }

  func load(_ call: FetchCall, in context: some LoadContext) async throws -> Answer {
    var loader = self
    // The first page's parameter may be an address with the id in it, which only now is the server's.
    if !localIDs.isEmpty, let param = key?.initialPageParam as? PageParam {
      loader.initialParam = param
    }
    return try await loader.answer(call, in: context)
  }

  private func answer(_ call: FetchCall, in context: some LoadContext) async throws -> Answer {
    let held = List(call.current)
    switch call.intent {
    case .leadingPages(let count):
      return try await reload(count, from: [initialParam], replacing: held, call, context)
    case .page(let direction) where !held.items.isEmpty:
      return try await loadPage(direction, of: held, call, context)
    case .gap(let id):
      return try await fill(id, in: held, call, context)
    case .refresh where refresh == .firstPage && !call.isInvalidated:
      return try await reload(1, from: [initialParam], replacing: held, call, context)
    case .refresh where refresh == .merge && !call.isInvalidated && !held.items.isEmpty:
      if let answer = try await merge(into: held, call, context) { return answer }
      fallthrough
    case .refresh, .page:
      return try await reload(held.items.count, from: held.items.params, replacing: held, call, context)
    }
  }

  // MARK: One more page

  private func loadPage(_ direction: PageDirection, of held: List, _ call: FetchCall, _ context: some LoadContext)
    async throws -> Answer
  {
    guard let heldParam = param(direction, of: held) else { return .nothing }
    // Where pages go by offset, each removal has moved a row of the next page up into those that are held.
    let removedCount = direction == .next ? held.removedCount : 0
    var refetched: [List.Item] = []
    if removedCount > 0, let last = held.items.last, let rows = List.rows {
      let pageSize = max(1, rows.count(last.fetchedPage))
      // A merge leaves the old front page further down, where its parameter would bring the new front instead.
      let own = held.items.indices.reversed().prefix {
        $0 == 0 || List.isEqual(held.items[$0].param, initialParam) != true
      }
      for item in held.items.suffix(min(own.count, (removedCount + pageSize - 1) / pageSize)) {
        refetched.append(try await self.item(at: item.param, call, context))
      }
    }
    var list = held
    if removedCount > 0 { list.catchUp(with: refetched) }
    var added: List.Item? = nil
    if let param = removedCount > 0 ? param(direction, of: list) : .some(heldParam) {
      guard !list.holds(param) else { throw QueryError.repeatedCursor }
      added = try await item(at: param, call, context)
    }
    return .patch(isRefresh: false) { [limit, refetched, added] current in
      var list = List(current)
      guard direction == .previous || list.removedCount <= removedCount else { return .outdated }
      if removedCount > 0 { list.catchUp(with: refetched) }
      if let added { list.add(added, at: direction, limit: limit) }
      return .revision(list.revision)
    }
  }

  // MARK: Merging

  /// Nil if the pages cannot be merged, which a debug build is told.
  private func merge(into held: List, _ call: FetchCall, _ context: some LoadContext) async throws -> Answer? {
    func refuse(_ reason: String) -> Answer? {
      context.environment.warn("The pageRefresh of \(call.key) is .merge, but \(reason), so every page is reloaded.")
      return nil
    }

    guard let rows = List.rows else { return refuse("\(Page.self) is not a RowContainer") }
    let first = try await item(at: initialParam, revalidating: held.items.first, call, context)
    let next = param(after: first)
    // A cursor names a row. One that stays the same while the page's last row changes is an offset or a page number.
    if let next, let old = held.items.first, held.holds(initialParam, amongFirst: 1),
      param(after: old).map({ List.isEqual(next, $0) == true }) == true, rows.count(first.page) > 0,
      rows.keys(old.fetchedPage).last != rows.keys(first.page).last, rows.count(old.fetchedPage) > 0
    {
      return refuse("its pages go by offset rather than by cursor")
    }
    return .patch(isRefresh: true) { [limit] current in
      var list = List(current)
      if let front = list.items.first, front.part.notes.version == first.part.notes.version {
        // The server says that the front page is as it was, so only its entities are renewed.
        var renewed = first
        renewed.part.notes.gapAfter = front.part.notes.gapAfter
        list.items[0] = renewed
        return .revision(Revision(value: current.value, parts: list.revision.parts))
      }
      list.merge(first, next: next, at: 0, limit: limit)
      return .revision(list.revision)
    }
  }

  private func fill(_ gap: UUID, in held: List, _ call: FetchCall, _ context: some LoadContext) async throws -> Answer {
    guard let above = held.index(above: gap), let start = held.items[above].part.notes.gapAfter,
      let param = start.param as? PageParam
    else { return .nothing }
    let item = try await item(at: param, call, context)
    let next = self.param(after: item)
    var upper = held
    upper.items.replaceSubrange((above + 1)..., with: [item])
    if let next, upper.holds(next) { throw QueryError.repeatedCursor }
    return .patch(isRefresh: false) { [limit] current in
      var list = List(current)
      guard let above = list.index(above: gap) else { return .revision(current) }
      list.merge(item, next: next, at: above + 1, limit: limit)
      return .revision(list.revision)
    }
  }

  // MARK: Reloading

  /// Loads `count` pages in order, each from the cursor of the one before, and stops early if the list has shrunk.
  ///
  /// It starts at the first of `starts`. An empty page there, with no way on, only says that nothing lies at that end any
  /// longer, so the next is tried, and last the initial page.
  private func reload(
    _ count: Int, from starts: [PageParam], replacing held: List, _ call: FetchCall, _ context: some LoadContext
  ) async throws -> Answer {
    var loaded = List(call.progress?.withLock { $0 })
    var (starts, count) = (starts[...], count)
    do {
      while loaded.items.count < min(max(count, 1), limit) {
        let index = loaded.items.count
        guard let param = index == 0 ? .some(starts.first ?? initialParam) : param(.next, of: loaded),
          !loaded.holds(param)
        else { break }
        try Task.checkCancellation()
        let item = try await item(at: param, revalidating: held.items.dropFirst(index).first, call, context)
        if index == 0, isDeadEnd(item), starts.popFirst() != nil,
          !starts.isEmpty || mayDifferFromInitial(param, of: held)
        {
          count -= 1
        } else {
          loaded.items.append(item)
        }
      }
    } catch {
      call.progress?.exchange(\.self, with: loaded.revision)
      throw error
    }
    let isUnchanged = loaded.items.parts.map(\.notes.version) == held.items.parts.map(\.notes.version)
    let answer = call.answer(loaded.revision, isUnchanged: isUnchanged, in: context.environment)
    guard case .whole(_, sameAs: nil) = answer, call.keepsEqualData else { return answer }
    loaded.keepUnchangedPages(of: held)
    return .whole(loaded.revision, sameAs: nil)
  }

  private func isDeadEnd(_ item: List.Item) -> Bool {
    let isEmpty = List.rows.map { $0.count(item.page) == 0 } ?? (item.page as? any Collection)?.isEmpty ?? false
    let isInitial = List.isEqual(item.param, initialParam) ?? false
    return isEmpty && !isInitial && param(after: item) == nil
  }

  /// Where parameters cannot be compared, a list of one page is taken to be at its start.
  private func mayDifferFromInitial(_ param: PageParam, of held: List) -> Bool {
    List.isEqual(param, initialParam) != nil || held.items.count > 1
  }

  // MARK: One request

  /// If the server says that the page is still `cached`, the result has that one's version.
  private func item(
    at param: PageParam, revalidating cached: List.Item? = nil, _ call: FetchCall, _ context: some LoadContext
  ) async throws -> List.Item {
    if runsKey, let cached, let validator = cached.part.notes.validator {
      call.offer(cached: cached.page, validator: validator)
    }
    var notes = PartNotes.newPage()
    notes.requestedAt = context.stamp()
    let page = try await context.environment.fetch(call.key, pageParam: param) { try await fetch(param) }
    let reply = runsKey ? call.takeRevalidation() : FetchCall.Revalidation()
    notes.validator = reply.validator
    if reply.isUnchanged, let cached { notes.version = cached.part.notes.version }
    return List.Item(page: page, param: param, part: Part(notes))
  }

  private func param(after item: List.Item) -> PageParam? {
    var list = List(nil)
    list.items.append(item)
    return param(.next, of: list)
  }

  private func param(_ direction: PageDirection, of list: List) -> PageParam? {
    guard let edge = direction == .next ? list.items.last : list.items.first,
      let neighbour = direction == .next ? next : previous,
      let param = neighbour(edge.fetchedPage, list.fetchedPages, edge.param, list.items.params)
    else { return nil }
    // Swift wraps a nil cursor as `.some(nil)`.
    return PageParam.self is any OptionalValue.Type && (param as? any OptionalValue)?.wrapped == nil
      ? nil : .some(param)
  }
}

extension PagedLoader {
  init<Key: InfiniteQueryKey>(_ key: Key) where Key.Page == Page, Key.PageParam == PageParam {
    self.init(
      runsKey: true, fetch: { try await key.run(page: $0) }, initialParam: key.initialPageParam,
      next: { page, _, param, _ in key.nextPageParam(after: page, param: param) },
      previous: { page, _, param, _ in key.previousPageParam(before: page, param: param) }, maxPages: key.maxPages,
      refresh: key.pageRefresh, key: LocalID.isInUse ? key : nil)
  }
}
