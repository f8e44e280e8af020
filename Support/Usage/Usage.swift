// swift-format-ignore-file: OnlyOneTrailingClosureArgument

// The ways in which apps call the library. This file must compile unchanged, without warnings, in a package
// outside ours, in Swift 6 mode, with and without main-actor default isolation.
import Foundation
import QueryHTTP
import SwiftUI
import SwiftUIQuery

nonisolated struct Book: Codable, Hashable, Identifiable { var id: Int, title: String, likes: Int }
nonisolated struct Shelf: Codable, Hashable { var books: [Book], hasMore: Bool }
nonisolated struct Draft: Codable, Hashable { var title: String }
nonisolated struct Outage: Error { var status: Int }
nonisolated enum API {
  static func book(_ id: Int) async throws -> Book { Book(id: id, title: "Book \(id)", likes: 0) }
  static func shelf(page: Int) async throws -> Shelf { Shelf(books: [], hasMore: page < 3) }
  static func search(_ term: String) async throws -> [Book] { [] }
}

// MARK: Views that take a closure

enum Keys: QueryKey {
  case book(id: String)
  case shelf(owner: String)
  case settings
}

struct BookCard: View {
  let id: Int
  var body: some View {
    UseQuery(key: Keys.book(id: "\(id)"), queryFn: { try await API.book(id) }) { query in
      if query.isLoading {
        ProgressView()
      } else if let error = query.error {
        Text(error.localizedDescription)
      } else if let book = query.data {
        Text(book.title)
      }
    }
  }
}

struct EveryOption: View {
  var body: some View {
    UseQuery(
      key: Keys.settings, queryFn: { try await API.book(1) }, staleTime: 5 * 60, gcTime: .infinity,
      refetchOnAppForeground: false, refetchOnNetworkReconnect: true, refetchOnAppear: .always,
      retry: .exponentialBackoff(maxAttempts: 3, initialInterval: 1, maxInterval: 30),
      retryDelay: { attempt, _ in Double(attempt) }, enabled: true, refetchInterval: 30,
      refetchIntervalInBackground: false, select: { $0 }, placeholderData: { $0 ?? Book(id: 0, title: "", likes: 0) },
      initialData: nil, initialDataUpdatedAt: Date(), throwOnError: false, meta: QueryMeta(data: ["screen": "home"])
    ) { query in
      Text(verbatim: "\(query.isPending) \(query.isSuccess) \(query.isError) \(query.isRefetching) \(query.isStale)")
    }
  }
}

struct Shelves: View {
  var body: some View {
    UseInfiniteQuery(
      key: Keys.shelf(owner: "7"), queryFn: { page in try await API.shelf(page: page) }, initialPageParam: 0,
      getNextPageParam: { last, _, param, _ in last.hasMore ? param + 1 : nil }
    ) { query in
      ScrollView {
        LazyVStack {
          ForEach(query.data?.pages ?? [], id: \.self) { page in ForEach(page.books) { Text($0.title) } }
          if query.hasNextPage {
            Button("More") { _ = Task { try await query.fetchNextPage() } }.disabled(query.isFetchingNextPage)
          }
        }
      }
    }
  }
}

struct Maintenance: View {
  @EnvironmentObject var client: QueryClient
  @Environment(\.queryClient) var sameClient
  var body: some View {
    Button("Reload every book") { Task { await client.invalidateQueries(key: Keys.book(id: ""), exact: false) } }
    Button("Forget everything") { sameClient.clear() }
  }
}

struct Root: View {
  let client = QueryClient(defaultOptions: QueryOptions(staleTime: .minutes(1), retry: .none))
  var body: some View {
    QueryClientProviderView(queryClient: client) { Maintenance() }
    BookCard(id: 1).queryClient(client).errorBoundary {}
  }
}

// MARK: The property wrapper with a closure or a fetcher

nonisolated let spellings = [
  QueryOptions(refetchOnAppear: .never, staleTime: .hours(24)),
  QueryOptions(
    staleTime: .minutes(5), retry: 3, reportOnError: .always, refetchInterval: .seconds(30),
    refetchIntervalInBackground: .minutes(1), refetchOnReconnect: .ifStale, refetchOnAppear: .ifStale),
]

struct BookLookup: QueryKey { let id: Int }

struct BookScreen: View {
  @Query<Book> var book
  @Query<String> var title
  @Query(
    "front-page", fetch: { try await API.book(1) },
    options: QueryOptions(staleTime: .hours(24), refetchOnAppear: .never))
  var frontPage
  @Query(key: BookLookup(id: 2), fetch: { try await API.book(2) }, throwOnError: true) var loud
  @Query(
    key: BookLookup(id: 3), fetch: { try await API.book(3) }, throwOnError: .when { ($0 as? Outage)?.status == 500 })
  var picky
  @Query(fetch: { try await API.book(4) }) var unshared
  @Environment(\.reportError) private var reportError

  init(id: Int, cached: Book?, isWatching: Bool) {
    _book = Query(
      "book-\(id)", fetch: { try await API.book(id) },
      options: .init(
        staleTime: .minutes(5), refetchOnAppear: .when { isWatching }, refetchOnSceneActive: .never, retry: 3))
    _title = Query(
      key: [BookLookup(id: id)], fetch: { try await API.book(id) }, select: { $0.title },
      placeholderData: { previous in previous }, initialData: cached, options: .init(refetchInterval: .seconds(30)))
  }

  var body: some View {
    VStack {
      switch book.status {
      case .idle: EmptyView()
      case .loading: ProgressView()
      case .success: Text(book.data?.title ?? "")
      case .error: Button("Report") { if let error = book.error { reportError(error) } }
      }
      Button("Reload") {
        _book.refetch()
        _title.invalidate()
        _frontPage.reset()
      }
    }
    .refreshable { await book.refetch() }
    .attach(_book)
    .attach(loud)
    .errorBoundary { loud.reset() }
  }
}

struct LazyRow: View {
  @Query<Book> var book
  init(id: Int) { _book = Query(BookQuery(id: id)).startingOnAppear() }
  var body: some View {
    Text(book.data?.title ?? "").attach(_book)
    UseQuery(BookQuery(id: 1)) { Text($0.data?.title ?? "") }.startingOnAppear()
  }
}

@MainActor final class BookSearch: FetchProtocol {
  var term = ""
  func fetch() async throws -> [Book] { try await API.search(term) }
}

struct SearchScreen: View {
  typealias Query = FetcherQuery
  @Query<BookSearch> var results: QueryState<[Book]>
  @SwiftUIQuery.Query("untyped", fetcher: BookSearch()) var plain
  init() { _results = Query("search", fetcher: BookSearch(), options: QueryOptions(staleTime: .seconds(30))) }
  var body: some View {
    Button("Poetry") { _results.refetch { $0.term = "poetry" } }.attach(_results)
  }
}

// MARK: Keys that fetch themselves, mutations and HTTP

struct BookQuery: QueryKey {
  let id: Int
  var resultLifetime: Duration { .seconds(60) }
  var retryDelay: Duration { .seconds(5) }
  var retryLimit: Int { 3 }
  func run() async throws -> Book { try await API.book(id) }
}

struct SearchQuery: QueryKey {
  let term: String
  var queryPath: QueryPath { QueryPath("books", "search", term) }
  var queryOptions: QueryOptions {
    QueryOptions(debounce: .milliseconds(300), cancelWhenUnobserved: true, tags: ["books"])
  }
  func run() async throws -> [Book] { try await API.search(term) }
}

struct Like: MutationKey {
  typealias Parameter = Int
  typealias Result = Book
  var retryDelay: Duration { .seconds(5) }
  var retryLimit: Int { 3 }
  func run(parameter: Int) async throws -> Book { try await API.book(parameter) }
  func scope(for id: Int) -> MutationScope { "book-\(id)" }
  func invalidates(for id: Int) -> [QueryFilter] { [.key(BookQuery(id: id)), .tag("books")] }
  func optimisticUpdate(for id: Int, in cache: inout OptimisticEdits) {
    cache.edit(BookQuery(id: id)) { $0.likes += 1 }
    cache.edit(.type(SearchQuery.self), as: [Book].self) { books in
      for index in books.indices where books[index].id == id { books[index].likes += 1 }
    }
  }
}

struct RemoteBook: HttpQueryKey {
  let id: Int
  var url: String { "https://example.com/books/\(id)" }
  var method: HTTPMethod { .get }
  typealias Result = Book
}

struct AddBook: HttpJsonMutationKey {
  typealias Body = Draft
  typealias Result = Book
  var url: String { "https://example.com/books" }
  var method: HTTPMethod { .post }
  func bodyData(for parameter: Draft) throws -> Draft { parameter }
}

nonisolated let appClient = QueryClient()

struct TypedScreen: View {
  @Query(BookQuery(id: 1), queryClient: appClient) var book
  @RemoteQuery(RemoteBook(id: 1)) var remote
  @Query<Book> var sequel
  @Query<[Book]> var matches
  @Mutation(Like(), mutationClient: appClient) var like
  @Mutation(AddBook()) var add
  @Mutation(invalidates: [.tag("books")], perform: { (id: Int) in try await API.book(id) }) var touch
  @InfiniteQuery(
    InfiniteQueryRequest(
      key: ["shelves", "mine"], fetch: { try await API.shelf(page: $0) }, initialPageParam: 0,
      getNextPageParam: { last, _, param, _ in last.hasMore ? param + 1 : nil }, maxPages: 5))
  var shelves

  init(sequelID: Int?, term: String) {
    _sequel = Query(sequelID.map(BookQuery.init))
    _matches = Query(SearchQuery(term: term), placeholderData: { $0 })
  }

  var body: some View {
    switch book.phase {
    case .success(let book): Text(book.title)
    case .error(let error): Text(error.localizedDescription)
    case .pending: ProgressView()
    case .idle: EmptyView()
    }
    Button("Like") { $like.mutate(parameter: 1) }.disabled($like.isPending)
    Button("Add") { $add.mutate(parameter: Draft(title: "New")) }
    switch like {
    case .success(let book): Text("\(book.likes)")
    case .error(let error): Text(error.localizedDescription)
    case .pending: ProgressView()
    case .idle: EmptyView()
    }
  }
}

struct SwitchingScreen: View {
  typealias Query = PhaseQuery
  @Query(BookQuery(id: 1), queryClient: appClient) var book
  var body: some View {
    switch book {
    case .success(let loaded): Text(loaded.title).disabled($book.isFetching)
    case .error(let error): Text(error.localizedDescription)
    case .pending: ProgressView()
    case .idle: EmptyView()
    }
  }
}

// MARK: No view at all, off the main actor

nonisolated func backgroundWork(client: QueryClient) async throws {
  let book = try await client.fetchQuery(BookQuery(id: 1))
  client.setQueryData(BookQuery(id: 2), data: book)
  let typed: Book? = client.getQueryData(BookQuery(id: 2))
  let loose: Book? = client.getQueryData(key: Keys.settings)
  client.setQueryData(key: QueryPath("books", 3), data: typed ?? book, updatedAt: Date())
  client.setQueryData(key: "count") { (count: Int?) in (count ?? 0) + (loose?.likes ?? 1) }
  await client.prefetchQuery(QueryRequest(key: "front-page", fetch: { try await API.book(1) }))
  await client.invalidate(key: BookQuery(id: 1))
  await client.invalidateQueries(filter: .key(["books"]), refetchType: .none)
  await client.invalidateQueries()
  await client.refetchQueries(key: Keys.settings, exact: true)
  await client.refetchQueries(filter: .type(BookQuery.self, where: { $0.id > 100 }))
  client.cancelQueries(filter: .tag("books"))
  client.resetQueries(filter: .key("count", exact: true))
  client.removeQueries()
  do {
    _ = try await QueryClientProvider.shared.queryClient.mutate(Like(), parameter: 1)
  } catch QueryError.cancelled {}
}

// MARK: Pushed data, and a streamed reply

struct BookEvents: HttpEventSource {
  var url: String { "/events" }
  var covers: [QueryFilter] { [.type(BookQuery.self)] }

  func write(_ event: ServerEvent, to cache: inout CacheWrites) throws {
    if event.name == "deleted" { return cache.removeRow(Book.self, id: try event.decode()) }
    cache.replaceRow(try event.decode(Book.self))
  }
}

struct BookPoll: LiveSource {
  var covers: [QueryFilter] { [.type(BookQuery.self)] }

  func run(_ channel: LiveChannel) async throws {
    channel.didConnect()
    while true {
      let book = try await API.book(1)
      channel.write { $0.replaceRow(book) }
    }
  }
}

struct Summarize: HttpJsonMutationKey {
  typealias Result = String
  var url: String { "/summaries" }
  func bodyData(for draft: Draft) -> Draft { draft }

  func run(parameter draft: Draft) async throws -> String {
    var summary = ""
    for try await event in try await events(for: draft) {
      summary += event.data
      QueryContext.current?.reportPartial(summary)
    }
    return summary
  }
}

struct LiveScreen: View {
  @LiveUpdates(BookEvents()) private var live
  @Mutation(Summarize()) private var summary

  var body: some View {
    VStack {
      if live.status == .failed { Button("Reconnect") { live.reconnect() } }
      Text($summary.data ?? $summary.partialData ?? "")
    }
    .attach(_live)
  }
}

@MainActor func follow(with client: QueryClient) -> LiveConnection { client.follow(BookPoll()) }
