import Foundation
import QueryCore

/// The names of a cache's entries in order, kept from one reading to the next.
///
/// Describing a key is reflection, and a large cache takes long to sort. So that is done only when entries have come or gone.
final class EntryCatalog: Sendable {
  struct Name: Sendable {
    let id: EntryRow.ID
    let title: String
  }

  private let cache: QueryCache
  private let names: Locked<[Name]> = Locked([])
  private let isOutdated: Locked<Bool> = Locked(true)
  private let token: ListenerToken

  init(of cache: QueryCache) {
    self.cache = cache
    token = cache.broadcast.listen { [isOutdated] event in
      if event.kind == .added || event.kind == .removed { isOutdated.exchange(\.self, with: true) }
    }
  }

  deinit { token.cancel() }

  /// By key, and then by type of data. Call it from one thread at a time.
  func read() -> [Name] {
    let known = names.withLock { $0 }
    guard isOutdated.exchange(\.self, with: false) else { return known }
    let titles = Dictionary(known.map { ($0.id, $0.title) }) { first, _ in first }
    let entries = cache.queriesInBatches().map { query in
      let id = EntryRow.ID(query)
      return (name: Name(id: id, title: titles[id] ?? Wording.brief(query.key)), type: query.dataType)
    }
    let sorted = entries.sorted {
      $0.name.title == $1.name.title ? "\($0.type)" < "\($1.type)" : $0.name.title < $1.name.title
    }.map(\.name)
    names.exchange(\.self, with: sorted)
    return sorted
  }
}
