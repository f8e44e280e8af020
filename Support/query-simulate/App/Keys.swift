import QueryHTTP
import QueryPersistence

struct AllNotes: HttpQueryKey, PersistentQueryKey {
  typealias Result = [Note]
  static let persistentName: String = "notes"
  var url: String { "/notes" }
}

struct OneNote: HttpQueryKey, PersistentQueryKey {
  typealias Result = Note
  static let persistentName: String = "note"
  let id: Int
  var url: String { "/notes/\(id)" }
}

struct Feed: HttpInfiniteQueryKey, PersistentQueryKey {
  static let persistentName: String = "feed"
  var initialPageParam: Int { 0 }
  func url(for cursor: Int) -> String { "/feed/\(cursor)" }
  func nextPageParam(after page: NotePage, param: Int) -> Int? { page.next }
}

struct MyProfile: HttpQueryKey, PersistentQueryKey {
  typealias Result = Profile
  static let persistentName: String = "profile"
  var url: String { "/profile" }
}

struct FindReceipt: HttpQueryKey {
  typealias Result = Receipt?
  let number: Int
  var url: String { "/receipts/\(number)" }
}

struct RenewToken: HttpJsonMutationKey {
  typealias Result = Token
  var url: String { "/token" }
  var usesAuthentication: Bool { false }
  func bodyData(for expired: Token) -> Token { expired }
}

/// What plain and durable writes share, which is all but the outbox.
protocol WriteKey: HttpJsonMutationKey where Parameter == Write, Body == Write, Result == Receipt {
  var setup: Setup { get }
}

struct PlainWrite: WriteKey {
  let setup: Setup
}

struct DurableWrite: WriteKey, DurableMutationKey {
  static let persistentName: String = "write"
  let setup: Setup
}

extension WriteKey {
  var retryLimit: Int { setup.retryLimit }
  /// Half a millisecond keeps it from falling due together with a query's, when either could go first.
  var deadline: Duration { setup.hasDeadlines ? .microseconds(20_000_500) : .forever }

  func url(for write: Write) -> String { "/writes/\(write.number)" }
  func bodyData(for write: Write) -> Write { write }
  func scope(for write: Write) -> MutationScope { write.scope }

  /// Like a key whose result is `NoContent`, it takes any body, so only the library can tell that a write was lost.
  func decode(_ response: HTTPResponse) -> Receipt { (try? response.decode()) ?? Receipt() }

  func optimisticUpdate(for write: Write, in cache: inout OptimisticEdits) {
    switch write.change {
    case .like(let id): cache.editRow(Note.self, id: id) { $0.likes += 1 }
    case .retitle(let id): cache.editRow(Note.self, id: id) { $0.title = write.number }
    case .delete(let id): cache.removeRow(Note.self, id: id)
    case .setStatus: cache.edit(MyProfile()) { $0.status = write.number }
    case .create(let id):
      cache.edit(AllNotes()) { notes in
        if !notes.contains(where: { $0.id == id }) { notes.insert(Note(id: id, owner: write.author), at: 0) }
      }
    }
  }

  func write(_ receipt: Receipt, for write: Write, to cache: inout CacheWrites) {
    guard write.writesReply else { return }
    switch write.change {
    case .like, .retitle: if let note = receipt.note { cache.replaceRow(note) }
    case .create(let id): if let note = receipt.note { cache.set(OneNote(id: id), to: note) }
    case .delete(let id): cache.removeRow(Note.self, id: id)
    case .setStatus: if let profile = receipt.profile { cache.set(MyProfile(), to: profile) }
    }
  }

  /// Only what no edit reaches, so that the library has to find the rest.
  func invalidates(for write: Write) -> [QueryFilter] {
    switch write.change {
    case .create(let id): [.type(Feed.self), .key(OneNote(id: id))]
    case .delete(let id): [.key(OneNote(id: id))]
    case .like, .retitle, .setStatus: []
    }
  }

  func alreadyApplied(_ write: Write) async throws -> Receipt? {
    setup.honoursIdempotencyKeys ? nil : try await FindReceipt(number: write.number).run()
  }
}
