/// The one connection of equal sources, and who follows it. Its timer is its closing, after the last follower has left.
final class SharedConnection: Timed, @unchecked Sendable {  // Guarded by the engine's lock.
  let source: any LiveSource
  /// Replaced at each `clear`, so that nothing of one account's connection reaches the next.
  var job: LiveJob
  /// Each is called on the main actor after a change of state, and then reads that.
  var followers: [Stamp: Mailbox.Callback] = [:]
  /// Its followers have been called for a change, and none has read it yet.
  var awaitsDelivery: Bool = false

  init(source: any LiveSource, name: AnyHashable, localIDs: Set<LocalID>, createdAt: Stamp) {
    self.source = source
    job = LiveJob(source: source, name: name, localIDs: localIDs, createdAt: createdAt)
  }

  var state: LiveState {
    let status: LiveState.Status =
      switch job.phase {
      case .calling: job.connectedAt == nil ? .connecting : .connected
      case .waitingToRetry, .debouncing: .connecting
      case .queued, .paused: .paused
      case .concluding, .finished: .failed
      }
    return LiveState(status: status, error: job.error)
  }
}

/// The runs of a source between one `clear` and the next. After a `clear` it starts out queued.
final class LiveJob: Job, @unchecked Sendable {  // Guarded by the engine's lock.
  let source: any LiveSource
  /// What its connection is found by.
  let name: AnyHashable
  /// Those that its source holds. It runs only once they are resolved.
  let localIDs: Set<LocalID>
  /// When the current run connected. Nil if it has not.
  var connectedAt: Instant?
  /// Why the last run ended, or a push was lost, until the next run connects.
  var error: Box<any Error>?
  /// No run starts by itself before this, as an error asked.
  var quietUntil: Instant = .start
  /// The source's own mark of the last push that it wrote, from which a server can resume.
  var position: String?
  /// The shortest wait between runs, if the server has named one.
  var retryDelay: Duration?

  init(source: any LiveSource, name: AnyHashable, localIDs: Set<LocalID>, createdAt: Stamp) {
    self.source = source
    self.localIDs = localIDs
    self.name = name
    super.init(createdAt: createdAt)
  }

  /// Its error has said that another run cannot help.
  var hasFailed: Bool { phase == .concluding }
}

/// One run of a source. It is never closed, so a task that it leaves behind loses its right to write at a `clear`.
final class LiveCall: Call, @unchecked Sendable {  // Guarded by the engine's lock, as `Call` is.
  let liveJob: LiveJob
  let position: String?

  init(of job: LiveJob, session: Session) {
    liveJob = job
    position = job.position
    super.init(of: job, meta: nil, session: session)
  }

  /// Call it under the lock.
  var isCurrent: Bool { liveJob.call === self }
}

/// A connection at one moment, for its followers.
struct LiveState: Sendable {
  enum Status: String, Sendable { case connecting, connected, paused, failed }

  /// The state of one who follows nothing.
  static let idle: LiveState = LiveState(status: .paused, error: nil)

  let status: Status
  /// Boxed, so that followers can tell it from the next.
  let error: Box<any Error>?

  func changes(since old: LiveState) -> Properties {
    var changes: Properties = []
    changes.insert(.status, if: status != old.status)
    changes.insert(.error, if: error !== old.error)
    return changes
  }
}
