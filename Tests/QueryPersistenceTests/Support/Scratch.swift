import Foundation
import SQLite3
import Testing

/// A temporary directory for stores, with ways to look at their files from outside the library.
final class Scratch: Sendable {
  static let pageSize = 4096

  let directory = FileManager.default.temporaryDirectory.appendingPathComponent("query-tests-\(UUID())")

  /// The default account's folder and database.
  var folder: String { directory.path + "/default" }
  var database: String { folder + "/store.sqlite" }

  deinit { try? FileManager.default.removeItem(at: directory) }

  /// Every regular file, relative to the directory.
  var files: [String] {
    ((try? FileManager.default.subpathsOfDirectory(atPath: directory.path)) ?? []).sorted().filter {
      (try? FileManager.default.attributesOfItem(atPath: directory.path + "/" + $0))?[.type] as? FileAttributeType
        == .typeRegular
    }
  }

  func bytes(of path: String) -> Data { FileManager.default.contents(atPath: path) ?? Data() }

  func files(containing text: String) -> [String] {
    files.filter { bytes(of: directory.path + "/" + $0).range(of: Data(text.utf8)) != nil }
  }

  func writeDatabase(_ data: Data) throws {
    try FileManager.default.createDirectory(atPath: folder, withIntermediateDirectories: true)
    try data.write(to: URL(fileURLWithPath: database))
  }

  func changeDatabase(_ change: (inout Data) -> Void) throws {
    var data = bytes(of: database)
    change(&data)
    try writeDatabase(data)
  }

  /// The bytes of the first page of a table or an index.
  func rootPage(of name: String) throws -> Range<Int> {
    let number = try #require(Int(sql("SELECT rootpage FROM sqlite_master WHERE name = '\(name)'")[0]))
    return (number - 1) * Self.pageSize..<number * Self.pageSize
  }

  func installFixture(version: Int) throws {
    let fixture = URL(fileURLWithPath: #filePath).deletingLastPathComponent().deletingLastPathComponent()
      .appendingPathComponent("Fixtures/store-version-\(version).sqlite")
    try writeDatabase(try Data(contentsOf: fixture))
  }

  /// Runs SQL on a connection of its own, and returns the first column.
  @discardableResult
  func sql(_ sql: String) throws -> [String] {
    let connection = OtherConnection(database)
    // A store that was released without quitting closes in the background, and locks its file as it does.
    try connection.run("PRAGMA busy_timeout = 30000")
    return try connection.run(sql)
  }
}

/// What another process would have: a connection that the library knows nothing of.
final class OtherConnection {
  struct Failure: Error { let message: String }

  private var handle: OpaquePointer?

  init(_ path: String) { sqlite3_open(path, &handle) }
  deinit { sqlite3_close(handle) }

  @discardableResult
  func run(_ sql: String) throws -> [String] {
    var statement: OpaquePointer?
    defer { sqlite3_finalize(statement) }
    var status = sqlite3_prepare_v2(handle, sql, -1, &statement, nil)
    var column: [String] = []
    while status == SQLITE_OK || status == SQLITE_ROW {
      status = sqlite3_step(statement)
      if status == SQLITE_ROW { column.append(sqlite3_column_text(statement, 0).map { String(cString: $0) } ?? "NULL") }
    }
    guard status == SQLITE_DONE else { throw Failure(message: String(cString: sqlite3_errmsg(handle))) }
    return column
  }
}
