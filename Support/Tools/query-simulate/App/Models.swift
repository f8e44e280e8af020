import QueryCore

/// Both accounts use the same ids, so only `owner` shows whose data a screen has.
enum Account: String, Codable, CaseIterable {
  case ann, bob
}

/// Each model comes in two kinds with the same encoding, so that one app runs with plain rows and with entities.
enum AsRows {}
enum AsEntities {}

typealias NoteID = ServerID<Int>

struct NoteOf<Kind>: Codable, Equatable, Identifiable, Sendable, CustomStringConvertible {
  let id: NoteID
  /// The id that the server gives it. The checks go by this, so that they know a draft from its first moment.
  let number: Int
  let owner: Account
  /// The number of the write that last set its title.
  var title: Int = 0
  var likes: Int = 0
  /// The server sends it only to an app with entities.
  var author: ProfileOf<Kind>?

  var description: String {
    "\(number)\(id.isLocal ? "?" : ""):t\(title)+\(likes)" + (author.map { "s\($0.status)" } ?? "")
  }

  func converted<Other>() -> NoteOf<Other> {
    NoteOf<Other>(id: id, number: number, owner: owner, title: title, likes: likes, author: author?.converted())
  }
}

struct ProfileOf<Kind>: Codable, Equatable, Identifiable, Sendable {
  let owner: Account
  /// The number of the write that last set it.
  var status: Int = 0

  var id: Int { 1 }

  func converted<Other>() -> ProfileOf<Other> { ProfileOf<Other>(owner: owner, status: status) }
}

extension NoteOf: EntityHolder, QueryEntity where Kind == AsEntities {
  func mappingEntities(_ map: EntityMap) -> Self { map(self, at: \.author) }
}

extension ProfileOf: EntityHolder, QueryEntity where Kind == AsEntities {}

struct NotePage<Kind>: Codable, Equatable, RowContainer {
  var rows: [NoteOf<Kind>]
  let next: Int?
}

/// The server's reply to a write: what it changed, as it was just afterwards.
struct ReceiptOf<Kind>: Codable {
  var note: NoteOf<Kind>?
  var profile: ProfileOf<Kind>?
}

// The server and the checks need only one kind.
typealias Note = NoteOf<AsRows>
typealias Profile = ProfileOf<AsRows>
typealias Receipt = ReceiptOf<AsRows>

/// One thing that a user does to the server's data. It names notes by their numbers.
struct Write: Codable, CustomStringConvertible {
  enum Change: Codable, Equatable {
    /// Applying it twice shows, and so does an edit over an answer that has it already.
    case like(Int)
    case retitle(Int)
    case create(Int)
    case delete(Int)
    case setStatus
  }

  let number: Int
  let author: Account
  let change: Change
  var isDurable: Bool = true
  var isOrdered: Bool = true
  /// Whether the app writes the reply into the cache, or leaves the library to refetch.
  var writesReply: Bool = false
  /// The server refuses it with 422.
  var isInvalid: Bool = false
  /// It creates its note under a local id.
  var isDraft: Bool = false
  /// The note under which a draft is made.
  var parent: Int?

  var noteID: Int? {
    switch change {
    case .like(let id), .retitle(let id), .create(let id), .delete(let id): id
    case .setStatus: nil
    }
  }

  var isCreate: Bool { change == noteID.map(Change.create) }

  /// The notes that have to exist first.
  var prerequisites: [Int] { (isCreate ? parent : noteID).map { [$0] } ?? [] }

  var scope: MutationScope { scope(of: NoteID(noteID ?? 0)) }

  func scope(of note: NoteID) -> MutationScope {
    change == .setStatus ? .latest("status") : isOrdered ? "note-\(note)" : .unordered
  }

  var description: String {
    let traits = [
      isDurable ? "durable" : "plain", isOrdered ? nil : "unordered", writesReply ? "writes its reply" : nil,
      isInvalid ? "invalid" : nil, isDraft ? "draft" : nil, parent.map { "under \($0)" },
    ]
    return "#\(number) \(change) (\(traits.compactMap { $0 }.joined(separator: ", ")))"
  }
}

/// A write with the ids that the app has for its notes. It is the mutation's parameter, and the body of its request.
struct Submission: Codable, Identifiable {
  /// That of its note, or 0.
  let id: NoteID
  let parent: NoteID?
  let write: Write
}
