import QueryCore

/// Both accounts use the same ids, so only `owner` shows whose data a screen has.
enum Account: String, Codable, CaseIterable {
  case ann, bob
}

struct Note: Codable, Equatable, Identifiable, CustomStringConvertible {
  let id: Int
  let owner: Account
  /// The number of the write that last set its title.
  var title: Int = 0
  var likes: Int = 0

  var description: String { "\(id):t\(title)+\(likes)" }
}

struct NotePage: Codable, Equatable, RowContainer {
  var rows: [Note]
  let next: Int?
}

struct Profile: Codable, Equatable {
  let owner: Account
  /// The number of the write that last set it.
  var status: Int = 0
}

/// One thing that a user does to the server's data. It is the mutation's parameter, and the body of its request.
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

  var noteID: Int? {
    switch change {
    case .like(let id), .retitle(let id), .create(let id), .delete(let id): id
    case .setStatus: nil
    }
  }

  var scope: MutationScope {
    guard let noteID else { return .latest("status") }
    return isOrdered ? "note-\(noteID)" : .unordered
  }

  var description: String {
    let traits = [
      isDurable ? "durable" : "plain", isOrdered ? nil : "unordered", writesReply ? "writes its reply" : nil,
      isInvalid ? "invalid" : nil,
    ]
    return "#\(number) \(change) (\(traits.compactMap { $0 }.joined(separator: ", ")))"
  }
}

/// The server's reply to a write: what it changed, as it was just afterwards.
struct Receipt: Codable {
  var note: Note?
  var profile: Profile?
}
