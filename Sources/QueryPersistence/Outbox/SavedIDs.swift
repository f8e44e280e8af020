import Foundation
import QueryCore

/// Tells the client what the disk knows of local ids: which are resolved, and which have a create in the outbox.
struct SavedIDs {
  /// How long a resolution is kept although nothing saved holds its id. The app's own restored state still may.
  private static let gracePeriod: TimeInterval = 7 * 24 * 60 * 60

  private let storage: any Storage
  private let link: ArchiveLink
  /// Those that this process has read or written, for saving again if the store is deleted.
  private(set) var resolutions: [LocalID: StoredResolution] = [:]
  private var described: [LocalID: CreateStatus] = [:]

  init(storage: any Storage, link: ArchiveLink) {
    self.storage = storage
    self.link = link
  }

  /// Returns whether any was new to the client.
  mutating func loadResolutions(era: ArchiveLink.Era) throws -> Bool {
    resolutions = Dictionary(try storage.resolutions().map { ($0.localID, $0) }) { first, _ in first }
    return !resolutions.isEmpty && link.resolve(resolutions.mapValues(\.serverID), in: era)
  }

  mutating func didSave(_ resolution: StoredResolution) { resolutions[resolution.localID] = resolution }

  mutating func forgetAll() { (resolutions, described) = ([:], [:]) }

  /// Tells the client of the creates in the outbox, except the `active` ones, which it tracks itself.
  mutating func describeCreates(in records: some Sequence<OutboxRecord>, except active: Set<UUID>, era: ArchiveLink.Era)
  {
    let creates = Self.creates(in: records)
    guard !(creates.isEmpty && described.isEmpty) else { return }
    link.describe(
      creates: creates.filter { !active.contains($0.value.mutationID) },
      gone: described.filter { creates[$0.key] == nil },
      in: era)
    described = creates
  }

  func prune(now: Date) throws {
    guard resolutions.values.contains(where: { $0.date < now - Self.gracePeriod }) else { return }
    try storage.write([.pruneResolutions(olderThan: now - Self.gracePeriod, now: now)], limits: .unlimited)
  }

  /// Says what each pending record waits for. The client does that for the `active` ones.
  static func noteWaits(in records: inout [OutboxRecord], except active: Set<UUID>) {
    let creates = creates(in: records)
    guard !creates.isEmpty else { return }
    for (index, record) in records.enumerated() where record.row.failure == nil && !active.contains(record.row.id) {
      records[index].awaitedCreates =
        MutationWait(for: record.localIDs?.needed.compactMap { creates[$0] } ?? [])?.creates ?? []
    }
  }

  private static func creates(in records: some Sequence<OutboxRecord>) -> [LocalID: CreateStatus] {
    let creates = records.compactMap { record in record.localIDs?.created.map { ($0, record.createStatus) } }
    return Dictionary(creates) { first, second in first.failure == nil ? first : second }
  }
}
