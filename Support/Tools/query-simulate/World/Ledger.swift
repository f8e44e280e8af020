import Foundation

/// Follows each write from its submission, as the app and as the server see it, and throws where they break the rules.
@MainActor final class Ledger {
  enum Status {
    case pending, succeeded
    /// The app can show it: in the outbox, or in its observer.
    case failed
    /// The app let go of it: by discarding or superseding it, by a wipe, or, if it is plain, by ending its session.
    case dropped
  }

  struct Record {
    let write: Write
    /// The local id of its note, if it is a draft.
    let draftID: NoteID?
    var status: Status = .pending
    var isApplied: Bool = false
    /// Sending a failed write again puts it behind those that went on without it.
    var wasRetried: Bool = false
    /// It is a draft that the server has applied, and no reply that says so was on its way.
    var wasInDoubt: Bool = false
    fileprivate var firstTry: (key: String, body: Data?)?
  }

  /// In the order of submission.
  private(set) var records: [Record] = []
  /// The last write of each account before it signed out, when the app forgot its local ids.
  private var forgottenUpTo: [Account: Int] = [:]

  func add(_ write: Write) { records.append(Record(write: write, draftID: write.isDraft ? .local() : nil)) }

  func isPending(_ number: Int) -> Bool { records.contains { $0.write.number == number && $0.status == .pending } }

  func unfinished(of account: Account?) -> [Record] {
    records.filter { $0.write.author == account && ($0.status == .pending || $0.status == .failed) }
  }

  // MARK: Drafts

  /// The write that made a note under a local id which the app still has.
  func draft(of note: Int?, by account: Account?) -> Record? {
    records.first { record in
      record.write.isDraft && record.write.noteID == note && record.write.author == account
        && record.write.number > forgottenUpTo[record.write.author, default: 0]
    }
  }

  /// The id by which the app names a note. With `prefersServers`, that is the server's as soon as the app can know it.
  func id(of note: Int, for account: Account?, prefersServers: Bool) -> NoteID {
    guard let draft = draft(of: note, by: account), let id = draft.draftID else { return NoteID(note) }
    return prefersServers && draft.status == .succeeded ? NoteID(note) : id
  }

  func forgetDrafts(of account: Account) { forgottenUpTo[account] = records.last?.write.number }

  func didLoseReply(to write: Write) { update(write) { $0.wasInDoubt = true } }

  /// Discarding a draft takes along all that waits for its id. A plain write that has failed waits for nothing.
  func didDiscard(_ write: Write) {
    set(.dropped, of: write)
    guard write.isDraft, let note = write.noteID else { return }
    for record in unfinished(of: write.author) where record.write.prerequisites.contains(note) {
      if record.write.isDurable || record.status == .pending { didDiscard(record.write) }
    }
  }

  // MARK: What the app sees

  func set(_ status: Status, of write: Write) {
    update(write) { record in
      // Retrying a draft revives what waited for it.
      if record.status == .failed && status == .pending { record.wasRetried = true }
      record.status = status
    }
  }

  func didRetry(_ write: Write) { update(write) { $0.wasRetried = true } }

  /// The app takes it to be over, without a failure.
  func didEnd(_ write: Write) throws {
    let isSuperseded = write.change == .setStatus && !later(than: write).isEmpty
    try update(write) { record in
      guard record.isApplied || isSuperseded else {
        throw Violation(.lostWrite, "\(write) is neither pending nor failed, and the server never applied it.")
      }
      record.status = record.isApplied ? .succeeded : .dropped
    }
  }

  // MARK: What the server sees

  func didReceive(_ write: Write, as account: Account, key: String, body: Data?) throws {
    guard write.author == account else {
      throw Violation(.crossedAccounts, "\(write) of \(write.author) was sent as \(account).")
    }
    try update(write) { record in
      let first = record.firstTry ?? (key, body)
      record.firstTry = first
      guard first == (key, body) else {
        throw Violation(.changedRequest, "\(write) was sent again with another \(first.key == key ? "body" : "key").")
      }
    }
  }

  func didApply(_ write: Write) throws {
    let overtaker = later(than: write).first(where: \.isApplied)?.write
    try update(write) { record in
      guard !record.isApplied else { throw Violation(.doubledWrite, "\(write) was applied twice.") }
      record.isApplied = true
      // Where the last intent wins, not even a retry may put an older one in its place.
      guard let overtaker, !record.wasRetried || write.change == .setStatus else { return }
      throw Violation(.writeOutOfOrder, "\(write) was applied after \(overtaker).")
    }
  }

  /// The later writes of its scope.
  private func later(than write: Write) -> [Record] {
    guard write.isOrdered else { return [] }
    return records.filter {
      $0.write.number > write.number && $0.write.author == write.author && $0.write.scope == write.scope
    }
  }

  private func update(_ write: Write, _ change: (inout Record) throws -> Void) rethrows {
    if let index = records.firstIndex(where: { $0.write.number == write.number }) { try change(&records[index]) }
  }
}
