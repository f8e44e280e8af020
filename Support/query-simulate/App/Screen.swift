import QueryHTTP

enum Route: Hashable, Comparable {
  case list, feed, profile
  case note(Int)
}

/// The data on a screen.
struct Content: Equatable, CustomStringConvertible {
  var notes: [Note] = []
  var profile: Profile?

  var owners: [Account] { notes.map(\.owner) + (profile.map { [$0.owner] } ?? []) }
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

    var description: String {
      (content?.description ?? "nothing") + (isNotFound ? ", not found" : hasError ? ", an error" : "")
        + (isIdle ? "" : ", loading")
    }
  }

  private let read: () -> State
  let refresh: @MainActor () async -> Void
  let close: () -> Void
  private(set) var feed: InfiniteQueryObserver<NotePage, Int>?

  var state: State { read() }

  init(_ route: Route, client: QueryClient) {
    switch route {
    case .list: self.init(QueryObserver(client: client, key: AllNotes())) { Content(notes: $0) }
    case .note(let id): self.init(QueryObserver(client: client, key: OneNote(id: id))) { Content(notes: [$0]) }
    case .profile: self.init(QueryObserver(client: client, key: MyProfile())) { Content(profile: $0) }
    case .feed:
      let observer = InfiniteQueryObserver(client: client, key: Feed())
      // Not `rows`, which would hide a row that is there twice.
      self.init(observer) { Content(notes: $0.pages.flatMap(\.rows)) }
      feed = observer
    }
  }

  private init<Value>(_ observer: QueryObserver<Value>, content: @escaping (Value) -> Content) {
    observer.subscribe()
    read = {
      State(
        content: observer.data.map(content), hasError: observer.error != nil,
        isNotFound: (observer.error as? HTTPError)?.status == 404, isIdle: observer.fetchStatus == .idle)
    }
    refresh = { _ = await observer.refetch() }
    close = { observer.unsubscribe() }
  }
}
