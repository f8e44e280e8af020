/// Passes a client's changes to its archive, a transition at a time, and to the saved rows that are being read.
///
/// A row is read and decoded outside the lock, and the client can change meanwhile. Reading it again after every
/// change might never end, so each ``RowRead`` is told what it missed, and is repeated only if its own key changed.
final class Journal {
  private let transition: Transition
  private var changes: [ArchiveChange] = []
  private var reads: [RowRead] = []
  private var isMuted: Bool = false

  private(set) var archive: (any Archive)?

  init(transition: Transition) { self.transition = transition }

  func record(_ change: @autoclosure () -> ArchiveChange) {
    guard archive != nil, !isMuted else { return }
    let change = change()
    changes.append(change)
    for read in reads { read.note(change) }
  }

  /// Runs `body` without recording, where one change has been recorded for the many that it makes.
  func muted(_ body: () -> Void) {
    isMuted = true
    body()
    isMuted = false
  }

  /// Hands over the changes of the transition that is ending.
  func flush() {
    guard let archive, let first = changes.first else { return }
    archive.record(changes.count == 1 ? first : .together(changes))
    transition.retire(value: changes)
    changes = []
  }

  /// Closes the current archive, if there is one, and records to `archive` from now on.
  func setArchive(_ archive: (any Archive)?) {
    record(.closed)
    flush()
    transition.retire(self.archive)
    self.archive = archive
    restartReads()
  }

  /// Makes each entry that is being prepared start again.
  func restartReads() {
    for read in reads { read.isObsolete = true }
  }

  func beginRead(of key: any QueryIdentity) -> RowRead {
    let read = RowRead(key: key, archive: archive)
    reads.append(read)
    return read
  }

  func endRead(_ read: RowRead) { reads.removeAll { $0 === read } }
}

/// The reading of one key's saved row, from before the archive is asked until the row is in the cache.
final class RowRead {
  let key: any QueryIdentity
  let archive: (any Archive)?
  /// What was read may be older than what the archive now has for the key.
  fileprivate(set) var isObsolete: Bool = false
  /// The changes by filter since the reading began, which only app code can match against the row.
  var missedChanges: [ArchiveChange] = []

  fileprivate init(key: any QueryIdentity, archive: (any Archive)?) {
    self.key = key
    self.archive = archive
  }

  fileprivate func note(_ change: ArchiveChange) {
    switch change {
    case .saved(let other, _), .marked(let other, _), .forgotten(let other):
      if key.isSameKey(as: other) { isObsolete = true }
    case .cleared: isObsolete = true
    case .markedAll, .removedAll, .rowsChanged: missedChanges.append(change)
    case .evicted, .mutationQueued, .mutationTried, .mutationEnded, .scopeSuperseded, .closed, .together: break
    case .mutationWaits, .idResolved, .createReplaced: break
    }
  }
}

extension SavedValue {
  /// The row of `query` after a change by filter, or nil if that removes it. Calls app code.
  func applying(_ change: ArchiveChange, as query: CachedQuery) -> SavedValue? {
    var saved = self
    if case .removedAll(let filter) = change, filter.matches(query) { return nil }
    if case .markedAll(let filter, let mark) = change, filter.matches(query) { saved.mark = max(saved.mark, mark) }
    if case .rowsChanged(let name) = change, rowTypeNames.contains(name) { saved.mark = max(saved.mark, .stale) }
    return saved
  }
}
