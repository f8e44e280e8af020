import Foundation
import QueryCore

/// What a client sees of its store: loads go to the reader, and changes through the backlog to the writer.
final class StoreArchive: Archive {
  private static let isAppExtension: Bool = Bundle.main.bundlePath.hasSuffix(".appex")
  /// A submitted file takes a descriptor or a megabyte until it has been copied. Past this many, a submission waits for that.
  private static let mostWaitingFiles: Int = 64

  let account: String?
  let storage: any Storage
  let link: ArchiveLink
  let outbox: Outbox
  let problems: ProblemLog

  private let options: QueryStore.Options
  private let time: any TimeSource
  private let catalog: KeyCatalog = KeyCatalog()
  private let backlog: Locked<Backlog> = Locked(Backlog())
  /// The payloads of new mutations, until they are in the backlog.
  private let awaitedPayloads: Locked<[UUID: Promise<Data?>]> = Locked([:])
  /// How many files have been submitted since the last write began.
  private let waitingFileCount: Locked<Int> = Locked(0)
  private let scheduler: WriteScheduler
  private let reader: EntryReader
  private let writer: StoreWriter

  init(
    client: QueryClient, account: String?, storage: any Storage, mutations: MutationCatalog,
    options: QueryStore.Options,
    problems: ProblemLog
  ) {
    self.account = account
    self.storage = storage
    self.options = options
    self.problems = problems
    time = client.environment.time
    link = ArchiveLink(to: client)
    scheduler = WriteScheduler(storage: storage, environment: client.environment)
    outbox = Outbox(
      storage: storage, catalog: mutations, problems: problems, link: link, backlog: backlog,
      maySend: options.sendsOutbox ?? !Self.isAppExtension)
    let launch = LaunchID.random(in: .min ... .max)
    reader = EntryReader(storage: storage, catalog: catalog, launch: launch, problems: problems) { [scheduler] in
      scheduler.closeFilesSoon()
    }
    let encoder = BatchEncoder(
      storage: storage, catalog: catalog, launch: launch, sizeBudget: options.sizeBudget, problems: problems)
    writer = StoreWriter(storage: storage, backlog: backlog, encoder: encoder, outbox: outbox, problems: problems)
  }

  func open() {
    scheduler.start { [weak self] in try? self?.write() }
    // A store that is closing may have stamps yet to write.
    scheduler.runAndWait {}
    link.attach(self)
    // Read now, so that saved mutations are ahead of new ones and their edits are in the first frame.
    scheduler.runAndWait { outbox.reload() }
    scheduler.run { [self] in outbox.pruneResolutions(now: time.date) }
    let wasAppActive = Locked(link.isAppActive)
    link.followDevice { [weak self] isAppActive in
      guard let self else { return }
      scheduler.setMayBeSuspended(!isAppActive || Self.isAppExtension)
      let didReturn = !wasAppActive.exchange(\.self, with: isAppActive) && isAppActive
      scheduler.run { [self] in
        if didReturn { takeInLaterRows() }
        outbox.reload()
      }
      scheduler.writeNow()
    }
    scheduler.setMayBeSuspended(!link.isAppActive || Self.isAppExtension)
    scheduler.closeFilesSoon()
  }

  func flush() async throws {
    for (id, payload) in awaitedPayloads.withLock({ $0 }) { await save(payload, of: id) }
    let done = Promise<Void>()
    scheduler.run { [self] in
      let outcome = Result { try write() }
      outbox.reload()
      scheduler.closeFiles()
      done.resolve(outcome)
    }
    // Signing out cancels tasks, and must not cut its own wipe short.
    try await done.outcomeIgnoringCancellation().get()
  }

  // MARK: Reading

  var latestStamp: Stamp { problems.reporting { try storage.latestStamp() } ?? 0 }

  func keeps(key: any QueryIdentity, kind: AnyValue.Type) -> Bool {
    guard let key = key as? any PersistentQueryKey,
      let declared = key.persistentDataType
    else { return false }
    guard declared == kind.valueType else {
      let message =
        "\(kind.valueType) is not saved under \(type(of: key)), whose persistentDataType is \(declared)."
      problems.report(StoreError(.notEncodable, message))
      return false
    }
    return problems.reporting { try catalog.id(of: key) } != nil
  }

  func keeps(mutation key: any MutationKey) -> Bool { key is any DurableMutationKey }

  func load(key: any QueryIdentity, kind: AnyValue.Type) -> SavedValue? {
    guard let key = key as? any PersistentQueryKey else { return nil }
    defer { scheduler.closeFilesSoon() }
    let pending = backlog.withLock { $0.pendingChanges(for: key) }
    guard let reading = problems.reporting({ try reader.read(key, kind: kind, pending: pending) }) else { return nil }
    // The write that this causes also deletes what has expired.
    change { $0.didLoad(key, as: reading) }
    return reading.saved.date < oldestDate ? nil : reading.saved
  }

  /// A widget may have fetched while the app was in the background.
  private func takeInLaterRows() {
    link.takeInLaterRows { key in
      guard let key = key as? any PersistentQueryKey else { return nil }
      return problems.reporting { try storage.date(of: try catalog.id(of: key)) }
    }
  }

  // MARK: Writing

  func record(_ change: ArchiveChange) {
    // Under one hold of the lock, so that a write takes all of a transition's changes or none.
    self.change { $0.record(change) }
    followUp(on: change)
  }

  func files(of id: UUID, key: (any MutationKey)?, parameter: any Sendable) -> (any MutationFiles)? {
    var files = Result<[SubmittedFile], any Error>.success([])
    if let key = key as? any DurableMutationKey {
      if waitingFileCount.withLock({ $0 }) >= Self.mostWaitingFiles { scheduler.runAndWait { try? write() } }
      files = Result { try SubmittedFile.all(in: key, parameter: parameter) }
    }
    let submitted = SubmittedFiles(folder: outbox.folder[id], files: files) { [weak self] job in
      guard let self else { return }
      try await afterWrite { [outbox] in try job(outbox.contains(id)) }
    }
    waitingFileCount.withLock { $0 += submitted.count }
    return submitted
  }

  /// Commits the mark that puts the mutation in doubt, and its payload, so that a kill during the try loses neither.
  func willSend(_ id: UUID, payload: Data?) async throws {
    backlog.withLock { backlog in
      if let payload { backlog.append(.encoded(id, payload: payload)) }
      backlog.append(.sending(id))
    }
    let done = Promise<Void>()
    scheduler.runWrite { [self] in
      let outcome = Result { try write() }
      // A full disk may have refused only the cache's values.
      done.resolve(outbox.isReadyToSend(id, withPayload: payload != nil) ? .success(()) : outcome)
    }
    try await done.value()
  }

  func record(_ event: OutboxEvent) {
    backlog.withLock { $0.append(event) }
    scheduler.writeNow()
  }

  private func followUp(on change: ArchiveChange) {
    switch change {
    case .together(let changes):
      changes.forEach(followUp)
    case .mutationQueued(let mutation):
      guard let payload = mutation.payload else { return }
      awaitedPayloads.withLock { $0[mutation.id] = payload }
      scheduler.spawn { [self, id = mutation.id] in await save(payload, of: id) }
    case .cleared:
      awaitedPayloads.withLock { $0 = [:] }
    case .closed:
      scheduler.run { [self] in
        link.stopFollowingDevice()
        try? write()
        outbox.close()
        scheduler.closeFiles()
      }
    default:
      break
    }
  }

  /// Encoding a payload runs the app's async code, so a mutation's row does not wait for it.
  private func save(_ payload: Promise<Data?>, of id: UUID) async {
    if let data = try? await payload.outcomeIgnoringCancellation().get() { record(.encoded(id, payload: data)) }
    awaitedPayloads.withLock { $0[id] = nil }
  }

  /// Runs `job` on the queue, once every change so far has been written or has failed.
  private func afterWrite(_ job: @escaping @Sendable () throws -> Void) async throws {
    let done = Promise<Void>()
    scheduler.runWrite { [self] in
      try? write()
      done.resolve(Result(catching: job))
    }
    try await done.outcomeIgnoringCancellation().get()
  }

  private func change(_ body: (inout Backlog) -> Void) {
    let (isUrgent, isLarge) = backlog.withLock { backlog in
      let earlierTick = backlog.tick
      body(&backlog)
      return (max(backlog.outboxEvents.last?.tick ?? 0, backlog.wipeTick ?? 0) > earlierTick, backlog.isLarge)
    }
    if isUrgent { scheduler.writeNow() } else { scheduler.writeSoon(isOverdue: isLarge) }
  }

  private func write() throws {
    scheduler.willWrite()
    waitingFileCount.exchange(\.self, with: 0)
    do {
      try writer.write(limits: StorageLimits(oldestDate: oldestDate, size: options.sizeBudget))
      scheduler.didWrite(failed: false)
    } catch {
      scheduler.didWrite(failed: true)
      // Another process's lock will be released, so try again. After other failures, wait for the next change.
      if StoreError.Kind.locked ~= error { scheduler.writeSoon() }
      throw error
    }
  }

  private var oldestDate: Date {
    let age = Interval(options.maxAge)
    return time.date - (age == .forever ? .infinity : Double(age.nanoseconds) / 1e9)
  }
}
