import QueryHTTP

enum Route: Hashable, Comparable {
  case list, feed, profile
  case note(Int)
}

/// The data on a screen.
struct Content: Equatable, CustomStringConvertible {
  var notes: [Note] = []
  var profile: Profile?

  var profiles: [Profile] { (notes.map(\.author) + [profile]).compactMap { $0 } }
  var owners: [Account] { notes.map(\.owner) + profiles.map(\.owner) }
  var description: String {
    profile.map { "status \($0.status)" } ?? "[\(notes.map(\.description).joined(separator: " "))]"
  }
}

/// An open screen: a subscribed observer, whatever its type of data.
@MainActor struct Screen {
  struct State: Equatable, CustomStringConvertible {
    let content: Content?
    let hasError: Bool
    let isNotFound: Bool
    let isIdle: Bool
    /// It has no data, and shows the draft of its note instead.
    let showsDraft: Bool

    var description: String {
      (content?.description ?? (showsDraft ? "a draft" : "nothing"))
        + (isNotFound ? ", not found" : hasError ? ", an error" : "")
        + (isIdle ? "" : ", loading")
    }
  }

  struct Paging {
    let hasMore: @MainActor () -> Bool
    let loadMore: @MainActor () async throws -> Void
    let hasGap: @MainActor () -> Bool
    let fillGap: @MainActor () async throws -> Void
  }

  private let read: () -> State
  let refresh: @MainActor () async -> Void
  let close: () -> Void
  private(set) var paging: Paging?

  var state: State { read() }

  init<Kind>(_ route: Route, id: NoteID, of kind: Kind.Type, setup: Setup, client: QueryClient) {
    func content(_ notes: [NoteOf<Kind>]) -> Content { Content(notes: notes.map { $0.converted() }) }
    switch route {
    case .list: self.init(QueryObserver(client: client, key: AllNotes<Kind>()), content: content)
    case .note: self.init(QueryObserver(client: client, key: OneNote<Kind>(id: id))) { content([$0]) }
    case .profile: self.init(QueryObserver(client: client, key: MyProfile<Kind>())) { Content(profile: $0.converted()) }
    case .feed:
      let feed = InfiniteQueryObserver(client: client, key: Feed<Kind>(policy: setup.feedPolicy))
      self.init(feed) { content($0.rows) }
      paging = Paging(
        hasMore: { feed.hasNextPage }, loadMore: { _ = try await feed.fetchNextPage() },
        hasGap: { !feed.gaps.isEmpty }, fillGap: { if let gap = feed.gaps.first { try await feed.fill(gap) } })
    }
  }

  private init<Value>(_ observer: QueryObserver<Value>, content: @escaping (Value) -> Content) {
    observer.subscribe()
    read = {
      State(
        content: observer.isPlaceholderData ? nil : observer.data.map(content), hasError: observer.error != nil,
        isNotFound: (observer.error as? HTTPError)?.status == 404 || observer.error as? QueryError == .unresolvedID,
        isIdle: observer.fetchStatus == .idle, showsDraft: observer.isPlaceholderData)
    }
    refresh = { _ = await observer.refetch() }
    close = { observer.unsubscribe() }
  }
}
