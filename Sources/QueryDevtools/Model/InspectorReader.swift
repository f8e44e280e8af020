import Foundation
import QueryPersistence

/// The first rows of a list.
package struct Excerpt<Row: Sendable>: Sendable {
  package var rows: [Row] = []
  /// How many the whole list has.
  package var count: Int = 0
}

/// Reads the lists that grow with the app: entries, mutations and the outbox. It runs on any thread.
struct InspectorReader: Sendable {
  struct Lists: Sendable {
    var entries: Excerpt<EntryRow> = Excerpt()
    var mutations: Excerpt<MutationRow> = Excerpt()
    /// Nil if the client has no store.
    var outbox: Excerpt<MutationRow>?
  }

  let client: QueryClient
  let catalog: EntryCatalog
  let search: Search
  /// The most rows of each list.
  let limit: Int
  let forced: [EntryRow.ID: ForcedState]
  let now: Date

  /// How many rows the lists have between them.
  var size: Int { client.queryCache.count + client.mutationCache.pendingCount() + (client.store?.outbox.count ?? 0) }

  func read() -> Lists {
    Lists(
      entries: excerpt(of: catalog.read(), row: row, texts: { [$0.title, $0.state.rawValue, $0.tags] }),
      mutations: excerpt(ofMutations: client.mutationCache.pending(), row: MutationRow.init),
      outbox: client.store.map { excerpt(ofMutations: $0.outbox, row: MutationRow.init) })
  }

  private func excerpt<Item>(ofMutations items: [Item], row: (Item, Date) -> MutationRow) -> Excerpt<MutationRow> {
    excerpt(of: items, row: { row($0, now) }, texts: { [$0.title, $0.status] })
  }

  private func row(for name: EntryCatalog.Name) -> EntryRow? {
    name.id.query(in: client.queryCache).map {
      EntryRow(id: name.id, title: name.title, query: $0, forced: forced[name.id], now: now)
    }
  }

  /// Only a search needs the rows beyond the limit.
  private func excerpt<Item, Row>(of items: [Item], row: (Item) -> Row?, texts: (Row) -> [String]) -> Excerpt<Row> {
    guard !search.text.isEmpty else { return Excerpt(rows: items.prefix(limit).compactMap(row), count: items.count) }
    let found = items.compactMap(row).filter { search.matches(texts($0)) }
    return Excerpt(rows: Array(found.prefix(limit)), count: found.count)
  }
}

/// What has been typed into the search field.
struct Search: Sendable {
  let text: String

  func matches(_ texts: [String]) -> Bool {
    text.isEmpty || texts.contains { $0.localizedCaseInsensitiveContains(text) }
  }
}
