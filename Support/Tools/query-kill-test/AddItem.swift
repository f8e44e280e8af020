import Foundation
import QueryHTTP
import QueryPersistence

/// A note that is created under a local id, beneath the one before it. So all of a store's launches add to one chain.
struct Item: Codable, Identifiable, Equatable {
  var id: ServerID<Int> = .local()
  let note: Note
  let parent: Link?
}

/// An item's id, and the note by which the server can tell whether that is the right one.
struct Link: Codable, Equatable {
  let id: ServerID<Int>
  let note: Note
}

/// The end of the chain, which the next launch finds under its local id.
struct LastItem: PersistentQueryKey {
  static let persistentName: String = "last-item"

  var persistentDataType: (any Codable.Type)? { Link.self }
}

struct AddItem: HttpJsonMutationKey, DurableMutationKey, CreatingMutationKey {
  typealias Result = Item
  static let persistentName: String = "add-item"

  /// That of the process which sends it, which need not be the one that submitted it.
  static let launch: Locked<Int> = Locked(0)

  var retryLimit: Int { 100 }
  var retryDelay: Duration { .milliseconds(2) }

  func url(for item: Item) -> String { "/items?sender=\(Self.launch.withLock { $0 })" }
  func scope(for item: Item) -> MutationScope { AddNote().scope(for: item.note) }
  func bodyData(for item: Item) -> Item { item }

  func alreadyApplied(_ item: Item) async throws -> Item? {
    item.note.hasKeyIgnored ? try await FindItem(note: item.note).run() : nil
  }

  @MainActor static func submit(_ note: Note, to client: QueryClient) {
    let item = Item(note: note, parent: client.getQueryData(key: LastItem(), as: Link.self))
    MutationObserver(client: client, key: AddItem()).mutate(parameter: item)
    client.setQueryData(key: LastItem(), data: Link(id: item.id, note: note))
  }
}

struct FindItem: HttpQueryKey {
  typealias Result = Item?
  let note: Note

  var url: String { "/find?launch=\(note.launch)&number=\(note.number)" }
}

/// An item as the server reads it. A local id does not decode.
struct SentItem: Decodable {
  struct Parent: Decodable {
    let id: Int
    let note: Note
  }

  let id: Int?
  let note: Note
  let parent: Parent?
}

extension Note {
  var isItem: Bool { number % 5 == 0 || number % 5 == 3 }

  /// The server pays no heed to its `Idempotency-Key`.
  var hasKeyIgnored: Bool { number % 5 == 3 }
}
