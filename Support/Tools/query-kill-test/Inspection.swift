import Foundation
import SQLite3

/// Checks a store's file with SQLite itself.
enum Inspection {
  /// Each gives one row for each fault.
  private static let checks: [String] = [
    "SELECT * FROM pragma_integrity_check WHERE integrity_check != 'ok'",
    "SELECT 'the total size is wrong' FROM totals WHERE size != (SELECT total(size) FROM entries)",
    "SELECT 'an entry has no contents' FROM entries WHERE id NOT IN (SELECT entry FROM contents)",
  ]

  /// Works on a copy, since opening the original would do the recovery that is the next launch's test.
  static func faults(of folder: URL) throws -> [String] {
    let files = FileManager.default
    let names: [String] = (try? files.contentsOfDirectory(atPath: folder.path)) ?? []
    let copy = folder.deletingLastPathComponent().appendingPathComponent("copy")
    try files.createDirectory(at: copy, withIntermediateDirectories: true)
    defer { try? files.removeItem(at: copy) }
    for name in names where name.hasPrefix("store.sqlite") {
      try files.copyItem(at: folder.appendingPathComponent(name), to: copy.appendingPathComponent(name))
    }

    var database: OpaquePointer?
    sqlite3_open(copy.appendingPathComponent("store.sqlite").path, &database)
    defer { sqlite3_close(database) }
    // A kill before the first commit leaves no tables.
    let isNew = rows("SELECT count(*) FROM sqlite_master", in: database) == ["0"]
    return checks.prefix(isNew ? 1 : checks.count).flatMap { rows($0, in: database) }
      + names.filter { $0.hasPrefix("damaged-") }.map { "a file was set aside in \($0)" }
  }

  /// The first column, with SQLite's error as a last row if there is one.
  private static func rows(_ sql: String, in database: OpaquePointer?) -> [String] {
    var statement: OpaquePointer?
    defer { sqlite3_finalize(statement) }
    var status = sqlite3_prepare_v2(database, sql, -1, &statement, nil)
    var rows: [String] = []
    while status == SQLITE_OK || status == SQLITE_ROW {
      status = sqlite3_step(statement)
      if status == SQLITE_ROW { rows.append(String(cString: sqlite3_column_text(statement, 0))) }
    }
    return status == SQLITE_DONE ? rows : rows + [String(cString: sqlite3_errmsg(database))]
  }
}
