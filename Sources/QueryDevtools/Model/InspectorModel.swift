import Combine
import Foundation
import QueryPersistence

/// All that the inspector knows and does.
///
/// It records the timeline from the moment it is made. It reads the cache only while it is open, and lists only the first
/// rows. A large cache is read off the main actor, one reading at a time.
@MainActor package final class InspectorModel: ObservableObject {
  private struct Snapshot {
    var lists: InspectorReader.Lists = InspectorReader.Lists()
    var timeline: [TimelineRow] = []
    var connections: [ConnectionRow] = []
  }

  /// How many rows of a list are shown at first, and how many more at each request.
  static let pageSize: Int = 100

  /// Up to this many entries and mutations are read on the main actor, so that they show without a delay.
  private static let mostRowsReadAtOnce: Int = 250

  /// Narrows every list, ignoring case.
  @Published package var searchText: String = "" { didSet { show(limit: Self.pageSize) } }
  @Published private var snapshot: Snapshot = Snapshot()
  /// The most rows that are shown of each list.
  private(set) var limit: Int = pageSize

  let client: QueryClient
  let recorder: Recorder = Recorder()
  var forced: [EntryRow.ID: ForcedState] = [:] {
    didSet { toLift.exchange(\.self, with: Array(forced.values)) }
  }

  /// `forced`, where `deinit` can reach it.
  private let toLift: Locked<[ForcedState]> = Locked([])
  private let token: ListenerToken
  /// Set while open. Ages, staleness, connections and the outbox change without an event.
  private var ticker: (any Alarm)?
  /// Set while open.
  private var catalog: EntryCatalog?
  private var isReading: Bool = false
  private var needsAnotherReading: Bool = false

  package init(client: QueryClient) {
    self.client = client
    token = client.followActivity([.keys, .errorDescriptions]) { [recorder] in recorder.record($0) }
  }

  deinit {
    token.cancel()
    for state in toLift.exchange(\.self, with: []) { state.lift(in: client) }
  }

  /// By key.
  package var entries: [EntryRow] { lists.entries.rows }
  /// Newest first.
  package var timeline: [TimelineRow] {
    snapshot.timeline.filter { search.matches([$0.activity.subject, $0.activity.summary]) }
  }
  /// Oldest first.
  package var mutations: [MutationRow] { lists.mutations.rows }
  /// Oldest first. Nil if the client has no store.
  package var outbox: [MutationRow]? { lists.outbox?.rows }
  /// Oldest first.
  package var connections: [ConnectionRow] { snapshot.connections.filter { search.matches([$0.title, $0.status]) } }

  var lists: InspectorReader.Lists { snapshot.lists }
  private var search: Search { Search(text: searchText) }

  package var isOffline: Bool {
    get { !client.network.isConnected }
    set {
      client.network.isConnected = !newValue
      refresh()
    }
  }

  package func entry(_ id: EntryRow.ID) -> EntryRow? { id.query(in: client.queryCache).map(row) }

  /// The entries that hold an entity, by key.
  func holders(of entity: RowKey) -> Excerpt<EntryRow> {
    let holders = client.queryCache.queries(filter: .holding(entity))
    return Excerpt(rows: holders.prefix(limit).map(row).sorted { $0.title < $1.title }, count: holders.count)
  }

  package func open() {
    ticker = client.environment.time.makeAlarm(makeRefresher())
    catalog = EntryCatalog(of: client.queryCache)
    refresh()
  }

  package func close() {
    (ticker, catalog) = (nil, nil)
    recorder.onNextEvent(nil)
    (snapshot, limit) = (Snapshot(), Self.pageSize)
  }

  package func showMore() { show(limit: limit + Self.pageSize) }

  func refresh() {
    guard let ticker, let catalog else { return }
    guard !isReading else {
      needsAnotherReading = true
      return
    }
    let time = client.environment.time
    ticker.set(to: time.now + Interval(.seconds(1)))
    recorder.onNextEvent(makeRefresher())
    forced = forced.filter { $0.value.isInEffect(in: client) }
    let reader = InspectorReader(
      client: client, catalog: catalog, search: search, limit: limit, forced: forced, now: time.date)
    guard reader.size > Self.mostRowsReadAtOnce else { return show(reader.read()) }
    (isReading, needsAnotherReading) = (true, false)
    client.spawn { [weak self] in
      let lists = reader.read()
      reader.client.afterUpdate { [weak self] in self?.didRead(lists) }
    }
  }

  private func didRead(_ lists: InspectorReader.Lists) {
    isReading = false
    if catalog != nil { show(lists) }
    if needsAnotherReading { refresh() }
  }

  private func show(_ lists: InspectorReader.Lists) {
    snapshot = Snapshot(
      lists: lists, timeline: recorder.newestFirst, connections: client.liveConnections.map(ConnectionRow.init))
  }

  private func show(limit: Int) {
    self.limit = limit
    refresh()
  }

  private func row(for query: CachedQuery) -> EntryRow {
    let id = EntryRow.ID(query)
    return EntryRow(
      id: id, title: Wording.brief(query.key), query: query, forced: forced[id], now: client.environment.time.date)
  }

  /// Refreshes in a later turn, because events come from any thread, and from within view updates.
  private func makeRefresher() -> @Sendable () -> Void {
    { [weak self, weak client] in client?.afterUpdate { [weak self] in self?.refresh() } }
  }
}
