import Foundation

/// One account's folder: its database, the sender's pipe, and damaged databases that were set aside.
struct StoreFolder: Sendable {
  let path: String

  /// The folder for `account` inside `directory`. No two accounts share one, even where file names ignore case.
  init(account: String?, in directory: URL) {
    let escaped = account?.canonical.utf8.map { byte in
      let isPlain = "abcdefghijklmnopqrstuvwxyz0123456789-".utf8.contains(byte)
      return isPlain ? String(UnicodeScalar(byte)) : (byte < 16 ? "_0" : "_") + String(byte, radix: 16)
    }
    path = directory.path + "/" + (escaped.map { "account-" + $0.joined() } ?? "default")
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
    access(database, F_OK) == 0 || errno == EACCES || errno == EPERM
  }

  func create() throws {
    try Self.makeDirectory(path)
  }

  /// Moves the database into a new subfolder, and returns that.
  func setAsideDatabase() throws -> String {
    let destination = "\(path)/\(Self.damagedPrefix)\(UUID().uuidString)"
    try Self.makeDirectory(destination)
    for name in Self.databaseFiles where rename("\(path)/\(name)", "\(destination)/\(name)") != 0 && errno != ENOENT {
      throw StoreError(.notWritable, "it is damaged, and cannot be set aside: \(String(cString: strerror(errno)))")
    }
    return destination
  }

  func deleteDatabase() throws {
    try delete(Self.databaseFiles)
  }

  /// Deletes the damaged copies, and then the folder if that empties it: its name is the account's.
  func deleteLeftovers() throws {
    let names: [String] = (try? FileManager.default.contentsOfDirectory(atPath: path)) ?? []
    try delete(names.filter { $0.hasPrefix(Self.damagedPrefix) })
    SenderPipe.removeIfAbandoned(in: self)
    rmdir(path)
  }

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

  private static func makeDirectory(_ path: String) throws {
    do {
      try FileManager.default.createDirectory(atPath: path, withIntermediateDirectories: true)
    } catch {
      let isFull = (error as? CocoaError)?.code == .fileWriteOutOfSpace
      throw StoreError(isFull ? .diskFull : .notWritable, "its folder cannot be made: \(error.localizedDescription)")
    }
  }
}
