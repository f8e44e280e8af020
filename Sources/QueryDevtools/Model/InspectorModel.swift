import Combine
import Foundation
import QueryPersistence

/// All that the inspector knows and does.
///
/// It records the timeline from the moment it is made. It reads the cache only while it is open.
@MainActor package final class InspectorModel: ObservableObject {
  private struct Snapshot {
    var entries: [EntryRow] = []
    var timeline: [TimelineRow] = []
    var mutations: [MutationRow] = []
    var outbox: [MutationRow]?
    var connections: [ConnectionRow] = []
    var isOffline: Bool = false
  }

  /// Narrows every list, ignoring case.
  @Published package var searchText: String = ""
  @Published private var snapshot: Snapshot = Snapshot()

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

  package init(client: QueryClient) {
    self.client = client
    token = client.followActivity([.keys, .errorDescriptions]) { [recorder] in recorder.record($0) }
  }

  deinit {
    token.cancel()
    for state in toLift.exchange(\.self, with: []) { state.lift(in: client) }
  }

  /// By key.
  package var entries: [EntryRow] { snapshot.entries.filter { matches($0.title, $0.state.rawValue, $0.tags) } }
  /// Newest first.
  package var timeline: [TimelineRow] { snapshot.timeline.filter { matches($0.activity.subject, $0.activity.summary) } }
  /// Oldest first.
  package var mutations: [MutationRow] { snapshot.mutations.filter { matches($0.title, $0.status) } }
  /// Oldest first. Nil if the client has no store.
  package var outbox: [MutationRow]? { snapshot.outbox?.filter { matches($0.title, $0.status) } }
  /// Oldest first.
  package var connections: [ConnectionRow] { snapshot.connections.filter { matches($0.title, $0.status) } }

  package var isOffline: Bool {
    get { snapshot.isOffline }
    set {
      client.network.isConnected = !newValue
      refresh()
    }
  }

  package func entry(_ id: EntryRow.ID) -> EntryRow? { snapshot.entries.first { $0.id == id } }

  /// The entries that hold an entity, by key.
  func holders(of entity: RowKey) -> [EntryRow] { snapshot.entries.filter { $0.query.entities.contains(entity) } }

  package func open() {
    ticker = client.environment.time.makeAlarm(makeRefresher())
    refresh()
  }

  package func close() {
    ticker = nil
    recorder.onNextEvent(nil)
    snapshot = Snapshot()
  }

  func refresh() {
    guard let ticker else { return }
    let time = client.environment.time
    ticker.set(to: time.now + Interval(.seconds(1)))
    recorder.onNextEvent(makeRefresher())
    forced = forced.filter { $0.value.isInEffect(in: client) }
    let now = time.date
    snapshot = Snapshot(
      entries: readEntries(at: now), timeline: recorder.newestFirst,
      mutations: client.mutationCache.pending().map { MutationRow($0, now: now) },
      outbox: client.store?.outbox.map { MutationRow($0, now: now) },
      connections: client.liveConnections.map(ConnectionRow.init), isOffline: !client.network.isConnected)
  }

  private func readEntries(at now: Date) -> [EntryRow] {
    // Describing a key is reflection, which is too slow to repeat for a large cache.
    let titles: [EntryRow.ID: String] = Dictionary(snapshot.entries.map { ($0.id, $0.title) }) { first, _ in first }
    let rows = client.queryCache.queries().map { query in
      let id = EntryRow.ID(query)
      return EntryRow(id: id, title: titles[id] ?? Wording.brief(query.key), query: query, forced: forced[id], now: now)
    }
    return rows.sorted { $0.title == $1.title ? $0.dataType < $1.dataType : $0.title < $1.title }
  }

  /// Refreshes in a later turn, because events come from any thread, and from within view updates.
  private func makeRefresher() -> @Sendable () -> Void {
    { [weak self, weak client] in client?.afterUpdate { [weak self] in self?.refresh() } }
  }

  private func matches(_ texts: String...) -> Bool {
    searchText.isEmpty || texts.contains { $0.localizedCaseInsensitiveContains(searchText) }
  }
}
