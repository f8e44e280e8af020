import QueryHTTP
import QueryPersistence

/// What all writes share, which is all but the outbox and the result.
protocol WriteKey: HttpJsonMutationKey where Parameter == Submission, Body == Submission {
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

struct PlainDraft<Kind>: WriteKey, CreatingMutationKey {
  typealias Result = NoteOf<Kind>
  let setup: Setup
}

struct DurableDraft<Kind>: WriteKey, DurableMutationKey, CreatingMutationKey {
  typealias Result = NoteOf<Kind>
  static var persistentName: String { "draft" }
  let setup: Setup
}

extension WriteKey {
  var retryLimit: Int { setup.retryLimit }
  /// Half a millisecond keeps it from falling due together with a query's, when either could go first.
  var deadline: Duration { setup.hasDeadlines ? .microseconds(20_000_500) : .forever }

  func url(for submission: Submission) -> String { "/writes/\(submission.write.number)" }
  func bodyData(for submission: Submission) -> Submission { submission }
  func scope(for submission: Submission) -> MutationScope { submission.write.scope(of: submission.id) }

  func optimisticUpdate(for submission: Submission, in cache: inout OptimisticEdits) {
    let (id, write) = (submission.id, submission.write)
    switch write.change {
    case .like: cache.editRow(NoteOf<Kind>.self, id: id) { $0.likes += 1 }
    case .retitle: cache.editRow(NoteOf<Kind>.self, id: id) { $0.title = write.number }
    case .delete: cache.removeRow(NoteOf<Kind>.self, id: id)
    case .setStatus where setup.hasEntities: cache.editRow(ProfileOf<Kind>.self, id: 1) { $0.status = write.number }
    case .setStatus: cache.edit(MyProfile<Kind>()) { $0.status = write.number }
    case .create(let number):
      let note = NoteOf<Kind>(id: id, number: number, owner: write.author)
      for list in lists(of: Kind.self) { cache.insertRow(note, into: list, at: .start) }
      if write.isDraft { cache.edit(OneNote<Kind>(id: id), default: note) { _ in } }
    }
  }

  /// Only what no edit reaches, so that the library has to find the rest.
  func invalidates(for submission: Submission) -> [QueryFilter] {
    switch submission.write.change {
    case .create where !submission.write.isDraft, .delete: [.key(OneNote<Kind>(id: submission.id))]
    case .create, .like, .retitle, .setStatus: []
    }
  }

  fileprivate func receipt(of write: Write) async throws -> ReceiptOf<Kind>? {
    setup.honoursIdempotencyKeys ? nil : try await FindReceipt<Kind>(number: write.number).run()
  }
}

extension WriteKey where Result == ReceiptOf<Kind> {
  /// Like a key whose result is `NoContent`, it takes any body, so only the library can tell that a write was lost.
  func decode(_ response: HTTPResponse) -> ReceiptOf<Kind> { (try? response.decode()) ?? ReceiptOf<Kind>() }

  func write(_ receipt: ReceiptOf<Kind>, for submission: Submission, to cache: inout CacheWrites) {
    guard submission.write.writesReply else { return }
    switch submission.write.change {
    case .like, .retitle: if let note = receipt.note { cache.replaceRow(note) }
    case .create: if let note = receipt.note { cache.set(OneNote<Kind>(id: submission.id), to: note) }
    case .delete: cache.removeRow(NoteOf<Kind>.self, id: submission.id)
    case .setStatus: if let profile = receipt.profile { cache.set(MyProfile<Kind>(), to: profile) }
    }
  }

  func alreadyApplied(_ submission: Submission) async throws -> ReceiptOf<Kind>? {
    try await receipt(of: submission.write)
  }
}

extension WriteKey where Result == NoteOf<Kind> {
  func decode(_ response: HTTPResponse) throws -> NoteOf<Kind> {
    (try response.decode() as CreatedNote<Kind>).note
  }

  func write(_ note: NoteOf<Kind>, for submission: Submission, to cache: inout CacheWrites) {
    if submission.write.writesReply { cache.set(OneNote<Kind>(id: submission.id), to: note) }
  }

  func alreadyApplied(_ submission: Submission) async throws -> NoteOf<Kind>? {
    try await receipt(of: submission.write)?.note
  }
}

private struct CreatedNote<Kind>: Decodable {
  let note: NoteOf<Kind>
}
