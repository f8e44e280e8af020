/// One call of `client.write`.
final class PushedWrite: @unchecked Sendable {  // Guarded by the engine's lock.
  /// What a write touches.
  struct Footprint {
    var rows: Set<Int> = []
    /// The entries that it changes, or might.
    var entries: Set<Entry> = []
    /// Those that it changes with a closure, which could touch any of their rows.
    var rewritten: Set<Entry> = []
    /// The lists that it adds rows to.
    var extended: Set<Entry> = []
  }

  let operations: [CacheWrites.Operation]
  /// When it came.
  let stamp: Stamp
  /// What it touched when it began to wait. Nil until then.
  fileprivate(set) var footprint: Footprint?
  /// The mutations that it has waited for.
  fileprivate(set) var awaited: Set<EditSet> = []

  init(_ operations: [CacheWrites.Operation], stamp: Stamp) {
    self.operations = operations
    self.stamp = stamp
  }
}

/// Holds back the pushes that may be the echo of a mutation which is still with the server.
///
/// Beneath that mutation's edit, such a push would show the change twice. It waits, whole, until the mutation settles or
/// pauses. Later writes wait behind it only if they may touch the same row, so each row's changes keep their order.
final class WaitingWrites {
  /// What some writes touch between them.
  struct Claims {
    private var rows: Set<Int> = []
    private var entries: Set<Entry> = []
    private var rewritten: Set<Entry> = []

    mutating func add(_ footprint: PushedWrite.Footprint) {
      rows.formUnion(footprint.rows)
      entries.formUnion(footprint.entries)
      rewritten.formUnion(footprint.rewritten)
    }

    func overlap(_ other: PushedWrite.Footprint) -> Bool {
      other.rows.contains(where: rows.contains) || other.entries.contains(where: rewritten.contains)
        || other.rewritten.contains(where: entries.contains)
    }
  }

  /// Past this many, a write that would wait invalidates what it touches instead, which keeps memory bounded.
  private static let capacity: Int = 10_000

  private let transition: Transition
  private let cache: Cache
  private var claims: Claims = Claims()
  private var blockers: Set<EditSet> = []
  private var needsPass: Bool = false
  private var isInPass: Bool = false
  /// How many slow changes have asked pushes to wait, having lost to them again and again.
  private var yieldCount: Int = 0

  private(set) var writes: [PushedWrite] = [] { didSet { isEmpty = writes.isEmpty } }
  /// Stored, as every transition asks.
  private(set) var isEmpty: Bool = true

  init(transition: Transition, cache: Cache) {
    self.transition = transition
    self.cache = cache
  }

  var isFull: Bool { writes.count >= Self.capacity }

  /// Whether the write may be made now. `earlier` is what the writes ahead of it touch, if it has been waiting.
  func mayProceed(_ footprint: PushedWrite.Footprint, of write: PushedWrite, behind earlier: Claims?) -> Bool {
    guard !writes.isEmpty || yieldCount > 0 || cache.layers.hasPending else { return true }
    let inFlight = mutationsInFlight(touching: footprint, of: write)
    write.awaited.formUnion(inFlight)
    blockers.formUnion(inFlight)
    return inFlight.isEmpty && yieldCount == 0 && !(earlier ?? claims).overlap(footprint)
  }

  func enqueue(_ write: PushedWrite, touching footprint: PushedWrite.Footprint) {
    claims.add(footprint)
    guard write.footprint == nil else { return }
    write.footprint = footprint
    writes.append(write)
    if isInPass { needsPass = true }
    // The write is only in memory, so after a kill the saved entries must not look fresh.
    for entry in footprint.entries {
      entry.details.waitingWriteCount += 1
      cache.publisher.save(.stale, of: entry)
    }
  }

  /// Notes that a write which was waiting is being made.
  func willMake(_ write: PushedWrite) {
    guard let footprint = write.footprint.take() else { return }
    for entry in footprint.entries { entry.details.waitingWriteCount -= 1 }
    transition.retire(value: footprint)
  }

  func beginYielding() { yieldCount += 1 }

  func endYielding() {
    yieldCount -= 1
    needsPass = !writes.isEmpty
  }

  func removeAll() {
    writes.forEach(willMake)
    transition.retire(value: (writes, claims, blockers))
    (writes, claims, blockers) = ([], Claims(), [])
  }

  // MARK: Going through them

  /// The writes to try again, in order, if any may go now and nobody else is doing that. Call ``endPass()`` afterwards.
  func beginPass() -> [PushedWrite]? {
    guard !writes.isEmpty, !isInPass, needsPass || blockers.contains(where: { $0.state != .inFlight }) else {
      return nil
    }
    (isInPass, needsPass) = (true, false)
    transition.retire(value: blockers)
    blockers = blockers.filter { $0.state == .inFlight }
    return writes
  }

  func endPass() {
    transition.retire(value: (writes, claims, blockers))
    writes.removeAll { $0.footprint == nil }
    (isInPass, claims) = (false, Claims())
    for footprint in writes.compactMap(\.footprint) { claims.add(footprint) }
    if writes.isEmpty { blockers = [] }
  }

  private func mutationsInFlight(touching footprint: PushedWrite.Footprint, of write: PushedWrite) -> [EditSet] {
    let insertedTypes = write.operations.compactMap { $0.edit?.row }.filter(\.isInsertion).map(\.key.type)
    var sets = footprint.rows.flatMap(cache.layers.pendingLayers(ofRow:)).map(\.set)
    for entry in footprint.entries {
      for layer in entry.layers where layer.set.state == .inFlight && layer.edit !== Edit.none {
        // A row that is being created may come back under another id.
        let isCreating = layer.edit.row.map { row in row.isInsertion && insertedTypes.contains { $0 == row.key.type } }
        if isCreating == nil || footprint.rewritten.contains(entry)
          || (isCreating == true && footprint.extended.contains(entry))
        {
          sets.append(layer.set)
        }
      }
    }
    for (edits, rowTypes) in cache.localIDs.sentCreates.values where !edits.entries.isEmpty {
      // A row that nothing holds yet may be the one that is shown under its local id.
      let unheld = write.operations.compactMap(\.edit?.heldRow).filter { cache.rows.reading(of: $0.hash) == nil }
      if unheld.contains(where: { row in rowTypes.contains { $0 == row.type } }) { sets.append(edits) }
    }
    return sets.filter { $0.state == .inFlight }
  }
}
