import QueryHTTP
import QueryPersistence

struct AllNotes<Kind>: HttpQueryKey, PersistentQueryKey {
  typealias Result = [NoteOf<Kind>]
  static var persistentName: String { "notes" }
  var url: String { "/notes" }
}

struct OneNote<Kind>: HttpQueryKey, PersistentQueryKey {
  typealias Result = NoteOf<Kind>
  static var persistentName: String { "note" }
  let id: Int
  var url: String { "/notes/\(id)" }
}

struct Feed<Kind>: HttpInfiniteQueryKey, PersistentQueryKey {
  static var persistentName: String { "feed" }
  let policy: Setup.FeedPolicy
  var pageRefresh: PageRefresh { policy == .merge ? .merge : policy == .firstPage ? .firstPage : .all }
  var initialPageParam: Int { 0 }
  func url(for cursor: Int) -> String { "/feed/\(cursor)" }
  func nextPageParam(after page: NotePage<Kind>, param: Int) -> Int? { page.next }
}

struct MyProfile<Kind>: HttpQueryKey, PersistentQueryKey {
  typealias Result = ProfileOf<Kind>
  static var persistentName: String { "profile" }
  var url: String { "/profile" }
}

func lists<Kind>(of kind: Kind.Type) -> [QueryFilter] { [.key(AllNotes<Kind>()), .type(Feed<Kind>.self)] }

struct FindReceipt<Kind>: HttpQueryKey {
  typealias Result = ReceiptOf<Kind>?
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
protocol WriteKey: HttpJsonMutationKey where Parameter == Write, Body == Write, Result == ReceiptOf<Kind> {
  associatedtype Kind
  var setup: Setup { get }
}

struct PlainWrite<Kind>: WriteKey {
  typealias Result = ReceiptOf<Kind>
  let setup: Setup
}

struct DurableWrite<Kind>: WriteKey, DurableMutationKey {
  typealias Result = ReceiptOf<Kind>
  static var persistentName: String { "write" }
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
  func decode(_ response: HTTPResponse) -> ReceiptOf<Kind> { (try? response.decode()) ?? ReceiptOf<Kind>() }

  func optimisticUpdate(for write: Write, in cache: inout OptimisticEdits) {
    switch write.change {
    case .like(let id): cache.editRow(NoteOf<Kind>.self, id: id) { $0.likes += 1 }
    case .retitle(let id): cache.editRow(NoteOf<Kind>.self, id: id) { $0.title = write.number }
    case .delete(let id): cache.removeRow(NoteOf<Kind>.self, id: id)
    case .setStatus where setup.hasEntities: cache.editRow(ProfileOf<Kind>.self, id: 1) { $0.status = write.number }
    case .setStatus: cache.edit(MyProfile<Kind>()) { $0.status = write.number }
    case .create(let id):
      let note = NoteOf<Kind>(id: id, owner: write.author)
      for list in lists(of: Kind.self) { cache.insertRow(note, into: list, at: .start) }
    }
  }

  func write(_ receipt: ReceiptOf<Kind>, for write: Write, to cache: inout CacheWrites) {
    guard write.writesReply else { return }
    switch write.change {
    case .like, .retitle: if let note = receipt.note { cache.replaceRow(note) }
    case .create(let id): if let note = receipt.note { cache.set(OneNote<Kind>(id: id), to: note) }
    case .delete(let id): cache.removeRow(NoteOf<Kind>.self, id: id)
    case .setStatus: if let profile = receipt.profile { cache.set(MyProfile<Kind>(), to: profile) }
    }
  }

  /// Only what no edit reaches, so that the library has to find the rest.
  func invalidates(for write: Write) -> [QueryFilter] {
    switch write.change {
    case .create(let id), .delete(let id): [.key(OneNote<Kind>(id: id))]
    case .like, .retitle, .setStatus: []
    }
  }

  func alreadyApplied(_ write: Write) async throws -> ReceiptOf<Kind>? {
    setup.honoursIdempotencyKeys ? nil : try await FindReceipt<Kind>(number: write.number).run()
  }
}
