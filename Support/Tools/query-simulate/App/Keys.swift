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
  let id: NoteID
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
