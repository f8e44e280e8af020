import Foundation

/// One account's folder: its database, the sender's pipe, the outbox's files, and damaged databases that were set aside.
struct StoreFolder: Sendable {
  let path: String

  init(account: String?, in directory: URL) {
    path = directory.path + "/" + (account.map(Self.name) ?? "default")
  }

  /// No two accounts share a name, even where file names ignore case.
  private static func name(for account: String) -> String {
    let bytes = Array(account.canonical.utf8)
    let escaped = bytes.prefix(longestName).map { byte in
      let isPlain = "abcdefghijklmnopqrstuvwxyz0123456789-".utf8.contains(byte)
      return isPlain ? String(UnicodeScalar(byte)) : (byte < 16 ? "_0" : "_") + String(byte, radix: 16)
    }
    let name = "account-" + escaped.joined()
    return name.utf8.count <= longestName ? name : "account." + SHA256.hex(of: bytes)
  }

  /// Where stores go unless the app says otherwise. Not Caches, which the system may empty, except where it must be.
  static var defaultDirectory: URL {
    #if os(tvOS)
      let kind: FileManager.SearchPathDirectory = .cachesDirectory
    #else
      let kind: FileManager.SearchPathDirectory = .applicationSupportDirectory
    #endif
    let base = FileManager.default.urls(for: kind, in: .userDomainMask).first?.path ?? NSTemporaryDirectory()
    let app = Bundle.main.bundleIdentifier ?? ProcessInfo.processInfo.processName
    return URL(fileURLWithPath: "\(base)/\(app)/SwiftUIQuery")
  }

  var database: String { "\(path)/\(Self.databaseName)" }
  var senderPipe: String { path + "/sender" }
  var hasDatabase: Bool {
    // A database that is there but out of reach must give an error, not pass for an empty one.
    access(database, F_OK) == 0 || errno == EACCES || errno == EPERM || isSalvaging
  }

  func create() throws {
    try Self.makeDirectory(path)
  }

  /// A restored backup would send an old outbox again. The mark covers everything in the folder.
  func setExcludedFromBackups(_ isExcluded: Bool) {
    #if canImport(Darwin)
      var url = URL(fileURLWithPath: path)
      var values = URLResourceValues()
      values.isExcludedFromBackup = isExcluded
      // A volume that cannot keep the mark can still keep the store.
      try? url.setResourceValues(values)
    #endif
  }

  // MARK: Locking

  /// Runs `body` while no other store, in any process, is creating, migrating, salvaging or claiming this one.
  /// - Parameter timeout: How many milliseconds to wait for one that is.
  func withLock<Value>(timeout: Int32, _ body: () throws -> Value) throws -> Value {
    let directory = open(path, O_RDONLY | O_CLOEXEC)
    guard directory >= 0 else { return try body() }
    defer { close(directory) }
    var waited: Int32 = 0
    while flock(directory, LOCK_EX | LOCK_NB) != 0, errno == EWOULDBLOCK {
      guard waited < timeout else { throw StoreError(.locked, "another process has locked its folder") }
      usleep(1000)
      waited += 1
    }
    // Closing alone would not unlock while a child process that is starting shares the descriptor.
    defer { flock(directory, LOCK_UN) }
    return try body()
  }

  var isLocked: Bool { (try? withLock(timeout: 0) {}) == nil }

  // MARK: Salvage

  /// Whether a damaged database has been set aside, and its outbox is not yet safe in a new one.
  var isSalvaging: Bool { access(salvageFolder, F_OK) == 0 }

  /// Sets the database aside and returns its contents. After a kill at any step, calling it again carries on.
  func beginSalvage() throws -> DamagedDatabase {
    let damaged = "\(salvageFolder)/\(Self.databaseName)"
    if access(damaged, F_OK) == 0 {
      // This is a replacement that was not finished.
      try deleteDatabase()
    } else {
      try Self.makeDirectory(salvageFolder)
      for name in Self.databaseFiles { try Self.move("\(path)/\(name)", to: "\(salvageFolder)/\(name)") }
    }
    return DamagedDatabase(file: try Self.contents(of: damaged), log: try Self.contents(of: damaged + "-wal"))
  }

  /// Returns the folder in which the damaged database stays.
  func endSalvage() throws -> String {
    let destination = "\(path)/\(Self.damagedPrefix)\(UUID().uuidString)"
    try Self.move(salvageFolder, to: destination)
    return destination
  }

  private var salvageFolder: String { "\(path)/\(Self.damagedPrefix)salvaging" }

  // MARK: Deleting

  func deleteDatabase() throws {
    try delete(Self.databaseFiles)
  }

  /// Deletes the damaged copies and the outbox's files, and then the folder if that empties it: its name is the account's.
  func deleteLeftovers() throws {
    let names: [String] = (try? FileManager.default.contentsOfDirectory(atPath: path)) ?? []
    try delete(names.filter { $0.hasPrefix(Self.damagedPrefix) || $0 == OutboxFolder.name })
    SenderPipe.removeIfAbandoned(in: self)
    rmdir(path)
  }

  /// The most bytes that file systems allow in a name.
  private static let longestName: Int = 255
  private static let databaseName: String = "store.sqlite"
  private static let damagedPrefix: String = "damaged-"
  /// The database comes last: a log left behind without it could be taken for its successor's.
  private static let databaseFiles: [String] = ["-wal", "-shm", "-journal", ""].map { databaseName + $0 }

  private func delete(_ names: [String]) throws {
    for file in names.map({ "\(path)/\($0)" }) where access(file, F_OK) == 0 {
      do {
        try FileManager.default.removeItem(atPath: file)
      } catch {
        throw StoreError(.notWritable, "\(file) cannot be deleted: \(error.localizedDescription)")
      }
    }
  }

  private static func move(_ path: String, to destination: String) throws {
    guard rename(path, destination) != 0, errno != ENOENT else { return }
    throw StoreError(.notWritable, "it is damaged, and cannot be set aside: \(String(cString: strerror(errno)))")
  }

  private static func contents(of path: String) throws -> Data {
    access(path, F_OK) == 0 ? try Data(contentsOf: URL(fileURLWithPath: path)) : Data()
  }

  private static func makeDirectory(_ path: String) throws {
    do {
      try FileManager.default.createDirectory(atPath: path, withIntermediateDirectories: true)
    } catch {
      let isFull = (error as? CocoaError)?.code == .fileWriteOutOfSpace
      throw StoreError(isFull ? .diskFull : .notWritable, "its folder cannot be made: \(error.localizedDescription)")
    }
  }
}
