/// Loads one more page of a list, or reloads the pages that it holds.
struct PagedLoader<Page: Sendable, PageParam: Sendable>: Loader {
  typealias Pages = InfiniteData<Page, PageParam>

  let runsKey: Bool
  let fetch: @Sendable (PageParam) async throws -> Page
  let initialParam: PageParam
  let next: InfiniteQueryRequest<Page, PageParam>.Neighbour
  let previous: InfiniteQueryRequest<Page, PageParam>.Neighbour?
  let maxPages: Int?

  var isPaged: Bool { true }

  private var limit: Int { maxPages.flatMap { $0 > 0 ? $0 : nil } ?? .max }

  func hasPage(_ direction: PageDirection, in value: AnyValue) -> Bool {
    param(direction, of: value.open(Pages.self)) != nil
  }

  func load(_ call: FetchCall, in environment: ClientEnvironment) async throws -> Answer {
    let held = call.current?.value.open(Pages.self) ?? Pages(pages: [], pageParams: [])
    let heldCount = min(held.pages.count, held.pageParams.count)
    if case .leadingPages(let count) = call.intent {
      return try await reload(count, from: initialParam, replacing: held, call, environment)
    }
    guard let direction = call.intent.direction, heldCount > 0 else {
      return try await reload(
        heldCount, from: held.pageParams.first ?? initialParam, replacing: held, call, environment)
    }
    guard let param = param(direction, of: held) else { return .nothing }
    guard !held.holds(param) else { throw QueryError.repeatedCursor }
    let (page, reply) = try await page(at: param, call, environment)
    return .page(alone: Box(Pages(pages: [page], pageParams: [param]))) { [limit] in
      $0.adding(page, param, validator: reply.validator, at: direction, limit: limit)
    }
  }

  /// Loads `count` pages in order, each from the cursor of the one before, and stops early if the list has shrunk.
  private func reload(
    _ count: Int, from first: PageParam, replacing held: Pages, _ call: FetchCall, _ environment: ClientEnvironment
  ) async throws
    -> Answer
  {
    let earlier = call.progress?.withLock { $0 }
    var loaded = earlier?.value.open(Pages.self) ?? Pages(pages: [], pageParams: [])
    var validators = earlier?.validators ?? []
    var unchangedCount = 0
    do {
      while loaded.pages.count < min(max(count, 1), limit) {
        let index = loaded.pages.count
        guard let param = index == 0 ? .some(first) : param(.next, of: loaded), !loaded.holds(param)
        else { break }
        try Task.checkCancellation()
        if runsKey, index < held.pages.count, let validator = call.current?.validator(at: index) {
          call.offer(cached: held.pages[index], validator: validator)
        }
        let (page, reply) = try await page(at: param, call, environment)
        loaded.pages.append(page)
        loaded.pageParams.append(param)
        validators.append(reply.validator)
        if reply.isUnchanged { unchangedCount += 1 }
      }
    } catch {
      call.progress?.exchange(\.self, with: Revision(value: Box(loaded), validators: validators))
      throw error
    }
    let isUnchanged = unchangedCount == loaded.pages.count && unchangedCount == held.pages.count
    let revision = Revision(value: Box(loaded), validators: validators.contains { $0 != nil } ? validators : [])
    return call.answer(revision, isUnchanged: isUnchanged, in: environment)
  }

  private func page(at param: PageParam, _ call: FetchCall, _ environment: ClientEnvironment) async throws -> (
    Page, FetchCall.Revalidation
  ) {
    let page = try await environment.fetch(call.key, pageParam: param) { try await fetch(param) }
    return (page, runsKey ? call.takeRevalidation() : FetchCall.Revalidation())
  }

  private func param(_ direction: PageDirection, of held: Pages) -> PageParam? {
    let isNext = direction == .next
    guard let page = isNext ? held.pages.last : held.pages.first,
      let edge = isNext ? held.pageParams.last : held.pageParams.first,
      let param: PageParam = (isNext ? next : previous)?(page, held.pages, edge, held.pageParams)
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
      previous: { page, _, param, _ in key.previousPageParam(before: page, param: param) }, maxPages: key.maxPages)
  }
}

extension InfiniteData {
  /// Whether a page with this parameter is held, where parameters can be compared.
  fileprivate func holds(_ param: PageParam) -> Bool {
    guard let comparator = Box<PageParam>.comparator else { return false }
    let wanted = Box(param)
    return pageParams.contains { comparator.isEqual(wanted, Box($0)) }
  }
}

extension Revision {
  fileprivate func adding<Page: Sendable, PageParam: Sendable>(
    _ page: Page, _ param: PageParam, validator: String?, at end: PageDirection, limit: Int
  ) -> Revision {
    func extended<Element>(_ elements: [Element], by element: Element) -> [Element] {
      end == .next ? (elements + [element]).suffix(limit) : Array(([element] + elements).prefix(limit))
    }

    let held = value.open(InfiniteData<Page, PageParam>.self)
    let pages: InfiniteData<Page, PageParam> = InfiniteData(
      pages: extended(held.pages, by: page), pageParams: extended(held.pageParams, by: param))
    guard validator != nil || !validators.isEmpty else { return Revision(value: Box(pages)) }
    return Revision(value: Box(pages), validators: extended(held.pages.indices.map(self.validator), by: validator))
  }
}
