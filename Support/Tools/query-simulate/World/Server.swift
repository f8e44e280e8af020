import Foundation
import QueryHTTP

struct Token: Codable, Equatable {
  let account: Account
  /// Counts sign-ins. Only a token of the latest can be renewed.
  var session: Int = 0
  /// Counts expiries. Only a token of the latest is accepted.
  var version: Int = 0

  var text: String { "\(account.rawValue)-session-\(session)-version-\(version)" }
}

/// The model server. It is the truth that screens are held to, and tells the ledger of each write that reaches it.
@MainActor final class Server {
  struct Database {
    /// Newest first, each with its place in the feed.
    var rows: [(place: Int, note: Note)]
    var profile: Profile
    var token: Token

    let embedsAuthor: Bool

    var notes: [Note] { rows.map { complete($0.note) } }

    func complete(_ note: Note) -> Note {
      var note = note
      if embedsAuthor { note.author = profile }
      return note
    }

    init(of account: Account, embedsAuthor: Bool) {
      self.embedsAuthor = embedsAuthor
      rows = Server.firstNotes.reversed().map { ($0, Note(id: NoteID($0), number: $0, owner: account)) }
      profile = Profile(owner: account)
      token = Token(account: account)
    }
  }

  nonisolated static let firstNotes: ClosedRange<Int> = 1...5
  private static let pageSize: Int = 2
  private static let decoder: JSONDecoder = JSONDecoder()
  private static let encoder: JSONEncoder = {
    let encoder = JSONEncoder()
    encoder.outputFormatting = .sortedKeys
    return encoder
  }()

  private let setup: Setup
  private let ledger: Ledger
  private var databases: [Account: Database] = [:]
  private var lastPlace: Int = firstNotes.upperBound
  /// What each write was answered, by its number and by its idempotency key.
  private var receipts: [Int: Receipt] = [:]
  private var receiptsByKey: [String: Receipt] = [:]
  /// Writes that it is still working on, although nobody waits for the reply any more.
  private(set) var running: [(write: Write, key: String, account: Account)] = []

  init(setup: Setup, ledger: Ledger) {
    self.setup = setup
    self.ledger = ledger
  }

  private(set) subscript(account: Account) -> Database {
    get { databases[account] ?? Database(of: account, embedsAuthor: setup.hasEntities) }
    set { databases[account] = newValue }
  }

  /// What a screen should show, all its pages included. Nil for a note that does not exist.
  func content(of route: Route, for account: Account) -> Content? {
    switch route {
    case .list, .feed: Content(notes: self[account].notes)
    case .note(let id): self[account].notes.first { $0.number == id }.map { Content(notes: [$0]) }
    case .profile: Content(profile: self[account].profile)
    }
  }

  func expireToken(of account: Account) { self[account].token.version += 1 }

  func endSession(of account: Account) { self[account].token.session += 1 }

  // MARK: Requests

  /// With `slowly`, a write is only begun.
  func respond(to request: HTTPRequest, slowly: Bool = false) throws -> HTTPResponse {
    try finishForgotten()
    let path = request.url.path.split(separator: "/")
    let number = path.last.flatMap { Int($0) }
    if path.first == "token" {
      let expired = try Self.decoder.decode(Token.self, from: request.body ?? Data())
      let current = self[expired.account].token
      return expired.session == current.session ? try json(current) : HTTPResponse(status: 400)
    }
    let authorization = request.headers["Authorization"]
    guard let account = Account.allCases.first(where: { authorization == "Bearer \(self[$0].token.text)" }) else {
      return HTTPResponse(status: 401)
    }
    switch (path.first, number) {
    case ("writes", _): return try receiveWrite(request, as: account, slowly: slowly)
    case ("receipts", let number?): return try json(receipts[number])
    case ("profile", nil): return try json(self[account].profile, validating: request)
    case ("notes", nil): return try json(self[account].notes, validating: request)
    case ("notes", let id?):
      guard let note = self[account].notes.first(where: { $0.number == id }) else { return HTTPResponse(status: 404) }
      return try json(note, validating: request)
    case ("feed", let cursor?):
      let rest = self[account].rows.filter { cursor == 0 || $0.place < cursor }
      let rows = rest.prefix(Self.pageSize)
      let page = NotePage(
        rows: rows.map { self[account].complete($0.note) }, next: rest.count > rows.count ? rows.last?.place : nil)
      return try json(page, validating: request)
    default: throw Violation(.strayRequest, "The server has no \(request.url.path).")
    }
  }

  private func json(_ value: some Encodable, validating request: HTTPRequest? = nil) throws -> HTTPResponse {
    let body = try Self.encoder.encode(value)
    guard let request else { return HTTPResponse(headers: ["Content-Type": "application/json"], body: body) }
    let tag = "\"\(Digest(body))\""
    if request.headers["If-None-Match"] == tag { return HTTPResponse(status: 304, headers: ["ETag": tag]) }
    return HTTPResponse(headers: ["Content-Type": "application/json", "ETag": tag], body: body)
  }

  // MARK: Writes

  private func receiveWrite(_ request: HTTPRequest, as account: Account, slowly: Bool) throws -> HTTPResponse {
    struct Body: Decodable { let id: Int?, parent: Int?, write: Write }
    let body = try? Self.decoder.decode(Body.self, from: request.body ?? Data())
    guard let body, body.id == (body.write.isDraft ? nil : body.write.noteID ?? 0), body.parent == body.write.parent
    else { throw Violation(.wrongID, "\(request.url.path) came with a local id, or with that of another note.") }
    let write = body.write
    let key = request.headers["Idempotency-Key"] ?? ""
    try ledger.didReceive(write, as: account, key: key, body: request.body)
    if setup.honoursIdempotencyKeys {
      // The first reply again, however much has changed since.
      if let receipt = receiptsByKey[key] { return try json(receipt) }
      if running.contains(where: { $0.key == key }) { return HTTPResponse(status: 409) }
    }
    if write.isInvalid { return HTTPResponse(status: 422) }
    running.append((write, key, account))
    if slowly { return HTTPResponse(status: 504) }
    try finishRunning { $0.number == write.number }
    return try receiptsByKey[key].map { try json($0) } ?? HTTPResponse(status: 404)
  }

  /// No client can know of a write that lands after it has given up, so those land before anything else happens.
  func finishForgotten() throws {
    try finishRunning { !ledger.isPending($0.number) || !setup.honoursIdempotencyKeys }
  }

  func finishRunning(where isDue: (Write) -> Bool) throws {
    while let index = running.firstIndex(where: { isDue($0.write) }) {
      let (write, key, account) = running.remove(at: index)
      guard let receipt = apply(write, as: account) else { continue }
      (receipts[write.number], receiptsByKey[key]) = (receipt, receipt)
      try ledger.didApply(write)
    }
  }

  /// Nil if its note does not exist.
  @discardableResult
  func apply(_ write: Write, as account: Account) -> Receipt? {
    let index = self[account].rows.firstIndex { $0.note.number == write.noteID }
    switch (write.change, index) {
    case (.setStatus, _):
      self[account].profile.status = write.number
      return Receipt(profile: self[account].profile)
    case (.create(let id), _):
      lastPlace += 1
      self[account].rows.insert((lastPlace, Note(id: NoteID(id), number: id, owner: account)), at: 0)
    case (.like, let index?): self[account].rows[index].note.likes += 1
    case (.retitle, let index?): self[account].rows[index].note.title = write.number
    case (.delete, let index?): self[account].rows.remove(at: index)
    case (_, nil): return nil
    }
    return Receipt(note: self[account].notes.first { $0.number == write.noteID })
  }
}
