import Foundation
import QueryCore

/// The part of a store's folder that has the files of its durable mutations.
///
/// A mutation's files are written before its row, and deleted after it. So a kill can leave files without a row, which the
/// next reading of the outbox deletes, and never a row without its files.
struct OutboxFolder: Sendable {
  static let name: String = "files"

  private let url: URL

  init(of storage: any Storage) { url = URL(fileURLWithPath: "\(storage.location)/\(Self.name)", isDirectory: true) }

  subscript(id: UUID) -> MutationFolder { MutationFolder(parent: url, id: id) }

  /// Runs `body`, which writes files and then their rows, while no process takes those files for orphans.
  func whileAdding<Value>(_ body: () throws -> Value) rethrows -> Value {
    // If this fails, so does the first copy, with the name of its file.
    try? FileManager.default.createDirectory(atPath: url.path, withIntermediateDirectories: true)
    return try withLock(LOCK_SH) { _ in try body() }
  }

  /// Deletes the files of mutations that are not among `known`, nor among the rows that `read` finds by then.
  func removeOrphans(besides known: some Sequence<UUID>, read: () throws -> [StoredMutation]) rethrows {
    let names: [String] = (try? FileManager.default.contentsOfDirectory(atPath: url.path)) ?? []
    let orphans = Set(names.compactMap { UUID(uuidString: $0) }).subtracting(known)
    guard !orphans.isEmpty else { return }
    try withLock(LOCK_EX | LOCK_NB) { isLocked in
      guard isLocked else { return }
      for id in orphans.subtracting(try read().map(\.id)) { self[id].remove() }
    }
  }

  private func withLock<Value>(_ operation: Int32, _ body: (_ isLocked: Bool) throws -> Value) rethrows -> Value {
    let folder = open(url.path, O_RDONLY | O_CLOEXEC)
    guard folder >= 0 else { return try body(false) }
    defer {
      // Closing alone would not unlock while a child process that is starting shares the descriptor.
      flock(folder, LOCK_UN)
      close(folder)
    }
    return try body(flock(folder, operation) == 0)
  }
}

/// The folder of one mutation's files. Only a mutation that has some has one.
struct MutationFolder: FileCopies, Equatable {
  private static let bodyPrefix: String = "body-"

  let parent: URL
  let id: UUID

  /// Made on demand, as a launch makes one of these for each queued mutation.
  private var url: URL { parent.appendingPathComponent(id.uuidString, isDirectory: true) }

  func copy(of original: URL) -> URL? {
    let place = place(of: original)
    return access(place.path, F_OK) == 0 ? place : nil
  }

  /// Writes the copy of a file, whole or not at all.
  func add(_ file: SubmittedFile) throws {
    let place = place(of: file.original)
    try DraftFile.makeFolder(of: place, for: file.original)
    let draft = try DraftFile(at: url.appendingPathComponent("draft-\(UUID())"), for: file.original)
    try file.write(to: draft)
    try draft.synchronize()
    try draft.move(to: place)
  }

  func makeBodyURL() -> URL {
    let names: [String] = (try? FileManager.default.contentsOfDirectory(atPath: url.path)) ?? []
    for name in names where name.hasPrefix(Self.bodyPrefix) { unlink("\(url.path)/\(name)") }
    return url.appendingPathComponent("\(Self.bodyPrefix)\(UUID())")
  }

  /// What cannot be deleted now is an orphan.
  func remove() {
    if access(url.path, F_OK) == 0 { try? FileManager.default.removeItem(atPath: url.path) }
  }

  /// Derived from the original's address, so that no row holds the store's path, which can change between launches.
  private func place(of original: URL) -> URL {
    let digest = SHA256.hex(of: Array(original.absoluteString.utf8)).prefix(32)
    return URL(fileURLWithPath: "\(url.path)/\(digest)/\(original.lastPathComponent)", isDirectory: false)
  }
}
