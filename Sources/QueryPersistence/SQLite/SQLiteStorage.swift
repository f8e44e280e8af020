import Foundation
import QueryCore
import SQLite3

/// Storage in one SQLite file with a write-ahead log, which any number of processes may share.
///
/// One connection reads and one writes, so that a first frame never waits for a commit. Each opens when it is needed.
/// `readLock` guards `reader` and `wasLocked`; `writeLock` guards `writer`, and is taken first.
package final class SQLiteStorage: Storage, @unchecked Sendable {
  private let folder: StoreFolder
  private let isIncludedInBackups: Bool
  /// How many milliseconds a write waits for another process's.
  private let busyTimeout: Int32
  /// Run on the writing connection when it opens.
  private let setup: String

  private let readLock: NSLock = NSLock()
  private var reader: Connection?
  private var wasLocked: Bool = false

  private let writeLock: NSLock = NSLock()
  private var writer: Connection?

  package init(
    account: String?, directory: URL, isIncludedInBackups: Bool = false, busyTimeout: Int32 = 3000, setup: String = ""
  ) {
    self.folder = StoreFolder(account: account, in: directory)
    self.isIncludedInBackups = isIncludedInBackups
    self.busyTimeout = busyTimeout
    self.setup = setup
  }

  package var location: String { folder.path }
  package var exists: Bool { folder.hasDatabase }

  package func entry(_ id: StoredEntry.ID) throws -> LoadedEntry? {
    try read { try $0.entry(id) } ?? nil
  }

  package func pages(of id: StoredEntry.ID, digest: Int64, after version: Int64) throws -> [StoredPage]? {
    try read { connection -> [StoredPage]? in
      guard let (entry, list) = try connection.list(of: id), list.digest == digest else { return nil }
      return try connection.pages(of: entry, in: list, after: version)
    } ?? nil
  }

  package func outline(of id: StoredEntry.ID) throws -> ListOutline? {
    try writing(creating: false) { connection in
      try connection.transaction(writing: false) { try connection.outline(of: id) }
    } ?? nil
  }

  package func latestStamp() throws -> Stamp {
    try read { try $0.latestStamp() } ?? 0
  }

  package func date(of id: StoredEntry.ID) throws -> Date? {
    try read { try $0.date(of: id) } ?? nil
  }

  package func tags(of selection: StoredEntry.Selection) throws -> [StoredEntry.ID: Set<String>] {
    // A scan is long, and would keep the reading connection from a first frame.
    try writing(creating: false) { try $0.tags(of: selection) } ?? [:]
  }

  package func outbox() throws -> [StoredMutation] {
    try read { try $0.outbox() } ?? []
  }

  package func resolutions() throws -> [StoredResolution] {
    try read { try $0.resolutions() } ?? []
  }

  package func changeToken() throws -> String? {
    // SQLite's number means nothing to another connection.
    try read { "\($0.id) \(try $0.rows("PRAGMA data_version") { $0.integer(0) })" }
  }

  package func write(_ changes: [StorageChange], limits: StorageLimits) throws {
    try writing(creating: changes.contains(where: \.addsRow)) { connection in
      // A power cut may cost the cache its last commits, but not the outbox.
      try connection.execute("PRAGMA synchronous = \(changes.contains(where: \.changesOutbox) ? "FULL" : "NORMAL")")
      try connection.transaction(writing: true) {
        // A later release may have migrated the file since it was opened.
        _ = try Schema.version(of: connection)
        for change in changes { try connection.apply(change) }
        try connection.trim(to: limits)
      }
    }
  }

  package func wipe() throws {
    try writeLock.withLock {
      do {
        if folder.hasDatabase { try destroyDatabase() }
        try folder.deleteLeftovers()
      } catch {
        throw explained(error)
      }
    }
  }

  package func closeFiles() {
    writeLock.withLock {
      // Closing does the same under an exclusive lock, which readers would have to wait for.
      try? writer?.execute("PRAGMA wal_checkpoint(PASSIVE)")
      readLock.withLock { reader = nil }
      writer = nil
    }
  }

  package func claimOutbox() -> (any OutboxClaim)? {
    try? folder.create()
    return SenderPipe(in: folder, timeout: busyTimeout)
  }

  // MARK: Connections

  /// Nil if there is no database yet.
  private func read<Value>(_ body: (Connection) throws -> Value) throws -> Value? {
    do {
      let value: Value? = try readLock.withLock {
        guard let connection = try openReader() else { return nil }
        return try connection.transaction(writing: false) { try body(connection) }
      }
      if let value { return value }
    } catch StoreError.Kind.locked where !folder.isLocked {
      readLock.withLock { (reader, wasLocked) = (nil, true) }
      throw explained(StoreError(.locked, "another process has locked it"))
    } catch {}
    guard folder.hasDatabase else { return nil }
    // Only a writer can migrate the file, recover it from a crash, salvage it, or wait while another process does.
    return try writing(creating: false) { connection in
      try connection.transaction(writing: false) { try body(connection) }
    }
  }

  /// Nil unless there is a database of the current version. Call with `readLock` held.
  private func openReader() throws -> Connection? {
    if let reader, !reader.hasMoved { return reader }
    reader = nil
    guard folder.hasDatabase, !folder.isSalvaging else { return nil }
    // This may be the main thread: wait briefly, and not again for each row of a list.
    let connection = try Connection(
      path: folder.database, flags: SQLITE_OPEN_READONLY, busyTimeout: wasLocked ? 0 : min(busyTimeout, 250))
    guard try Schema.version(of: connection) == Schema.migrations.count else { return nil }
    (reader, wasLocked) = (connection, false)
    return connection
  }

  @discardableResult
  private func writing<Value>(creating: Bool, _ body: (Connection) throws -> Value) throws -> Value? {
    try writeLock.withLock {
      do {
        guard creating || folder.hasDatabase else { return nil }
        return try body(try openWriter())
      } catch let error as StoreError where error.kind == .damaged {
        throw explained(salvage(after: error))
      } catch let conflict as PageChanges.Conflict {
        throw conflict
      } catch {
        writer = nil
        throw explained(error)
      }
    }
  }

  /// Call with `writeLock` held, like the functions below.
  private func openWriter() throws -> Connection {
    if let writer, !writer.hasMoved { return writer }
    writer = nil
    // Only a connection that cannot write is sure to leave a newer file untouched, so it looks first.
    do {
      _ = try readLock.withLock { try openReader() }
    } catch let error as StoreError where error.kind == .newerFormat {
      throw error
    } catch {}
    try folder.create()
    folder.setExcludedFromBackups(!isIncludedInBackups)
    // SQLite fails at once, without waiting, when two connections turn on the write-ahead log together.
    return try folder.withLock(timeout: busyTimeout) {
      guard !folder.isSalvaging else { throw StoreError(.damaged, "it was found damaged earlier") }
      return try connectWriter()
    }
  }

  /// Call with the folder locked.
  private func connectWriter() throws -> Connection {
    let connection = try Connection(
      path: folder.database, flags: SQLITE_OPEN_READWRITE | SQLITE_OPEN_CREATE, busyTimeout: busyTimeout)
    writer = connection
    // On Apple's systems a plain `fsync` leaves the data in the drive's cache.
    try connection.execute("PRAGMA fullfsync = ON")
    try Schema.migrate(connection)
    try connection.execute(setup)
    return connection
  }

  /// Sets a damaged file aside, and starts a new one with every mutation that can be read. Returns what to report.
  private func salvage(after damage: StoreError) -> any Error {
    defer { writer = nil }
    do {
      return try folder.withLock(timeout: busyTimeout) {
        // Another process may have replaced the file already.
        guard writer?.hasMoved == false || folder.isSalvaging else { return damage }
        // This reads only the index, which may have outlived the rows.
        let expected = try? writer?.integer("SELECT count(*) FROM outbox")
        let damaged = try readLock.withLock {
          (reader, writer) = (nil, nil)
          return try folder.beginSalvage()
        }
        let mutations = damaged.outbox
        let fresh = try connectWriter()
        try fresh.execute("PRAGMA synchronous = FULL")
        try fresh.transaction(writing: true) {
          for mutation in mutations { try fresh.apply(.enqueue(mutation)) }
          for resolution in damaged.resolutions { try fresh.apply(.resolve(resolution)) }
        }
        let lost = expected.flatMap { $0 >= mutations.count ? "\($0 - mutations.count)" : nil } ?? "any others"
        return StoreError(
          .damaged,
          "\(damage). Of its outbox, \(mutations.count) kept and \(lost) lost. It was set aside in \(try folder.endSalvage())"
        )
      }
    } catch {
      return error
    }
  }

  /// Deleting a file that another process has open would leave it reading the old data, so it is emptied first.
  private func destroyDatabase() throws {
    defer { writer = nil }
    do {
      let connection = try openWriter()
      readLock.withLock { reader = nil }
      // VACUUM rewrites the file without its free pages, and the checkpoint then cuts the log to nothing.
      try connection.transaction(writing: true) {
        for table in [
          "page_contents", "pages", "lists", "contents", "tags", "entries", "row_changes", "outbox", "resolutions",
        ] {
          try connection.execute("DELETE FROM \(table)")
        }
        try connection.execute("UPDATE totals SET latest_stamp = 0")
      }
      try connection.execute("VACUUM")
      guard try connection.integer("PRAGMA wal_checkpoint(TRUNCATE)") == 0 else {
        throw StoreError(.locked, "another process is still reading it")
      }
      // Leaving write-ahead mode succeeds only if nobody else has the file open. If somebody does, it stays, empty.
      guard (try? connection.execute("PRAGMA journal_mode = DELETE")) != nil else { return }
    } catch let error as StoreError where error.kind == .locked || error.kind == .newerFormat {
      throw error
    } catch {
      // It cannot be emptied, being damaged or on a full disk. It can still be deleted.
    }
    try readLock.withLock {
      (reader, writer) = (nil, nil)
      try folder.deleteDatabase()
    }
  }

  private func explained(_ error: any Error) -> StoreError {
    let cause = StoreError(wrapping: error)
    let stop = cause.description.hasSuffix(".") ? "" : "."
    return StoreError(cause.kind, "The store at \(folder.database) cannot be used: \(cause)\(stop)")
  }
}
