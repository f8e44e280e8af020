import Foundation
import SQLite3

/// An open SQLite database and its prepared statements. For one thread at a time; releasing it closes it.
final class Connection {
  /// SQLite has no error code for a schema that is not the one expected, only these words.
  private static let schemaErrors: [String] = [
    "no such table", "no such column", "has no column", "duplicate column", "unsupported file",
  ]

  let id: UUID = UUID()
  private let handle: OpaquePointer?
  private var statements: [String: OpaquePointer] = [:]

  init(path: String, flags: Int32, busyTimeout: Int32) throws {
    var opened: OpaquePointer?
    let status = sqlite3_open_v2(path, &opened, flags | SQLITE_OPEN_NOMUTEX, nil)
    handle = opened
    try check(status)
    sqlite3_busy_timeout(handle, busyTimeout)
  }

  deinit {
    for statement in statements.values { sqlite3_finalize(statement) }
    sqlite3_close(handle)
  }

  /// Whether the file was renamed or deleted since it was opened, as by another process's wipe.
  var hasMoved: Bool {
    var moved: Int32 = 0
    sqlite3_file_control(handle, "main", SQLITE_FCNTL_HAS_MOVED, &moved)
    return moved != 0
  }

  /// How many rows the last statement inserted, updated or deleted.
  var changeCount: Int { Int(sqlite3_changes(handle)) }

  /// Runs any number of statements that take no arguments.
  func execute(_ script: String) throws {
    try check(sqlite3_exec(handle, script, nil, nil, nil))
  }

  func run(_ sql: String, _ arguments: [any SQLValue] = []) throws {
    _ = try rows(sql, arguments) { _ in }
  }

  func integer(_ sql: String, _ arguments: [any SQLValue] = []) throws -> Int? {
    try rows(sql, arguments) { $0.integer(0) }.first
  }

  func rows<Value>(_ sql: String, _ arguments: [any SQLValue] = [], as read: (Row) throws -> Value) throws -> [Value] {
    let statement = try prepared(sql)
    // A statement left unfinished would keep its lock.
    defer {
      sqlite3_reset(statement)
      sqlite3_clear_bindings(statement)
    }
    for (offset, argument) in arguments.enumerated() { try check(argument.bind(to: statement, at: Int32(offset + 1))) }
    var values: [Value] = []
    while true {
      let status = sqlite3_step(statement)
      if status == SQLITE_DONE { return values }
      if status != SQLITE_ROW { try check(status) }
      values.append(try read(Row(statement: statement)))
    }
  }

  /// A transaction that writes takes its lock first, as SQLite does not wait for one that it needs halfway.
  func transaction<Value>(writing: Bool, _ body: () throws -> Value) throws -> Value {
    try run(writing ? "BEGIN IMMEDIATE" : "BEGIN")
    do {
      let value = try body()
      try run("COMMIT")
      return value
    } catch {
      try? run("ROLLBACK")
      throw error
    }
  }

  private func prepared(_ sql: String) throws -> OpaquePointer? {
    if let known = statements[sql] { return known }
    var statement: OpaquePointer?
    try check(sqlite3_prepare_v2(handle, sql, -1, &statement, nil))
    statements[sql] = statement
    return statement
  }

  private func check(_ status: Int32) throws {
    guard status != SQLITE_OK else { return }
    let message = String(cString: sqlite3_errmsg(handle))
    throw StoreError(
      kind(for: status, message: message), "\(message) (SQLite code \(sqlite3_extended_errcode(handle)))")
  }

  private func kind(for status: Int32, message: String) -> StoreError.Kind {
    switch status & 0xFF {
    case SQLITE_FULL: .diskFull
    case SQLITE_IOERR where sqlite3_system_errno(handle) == ENOSPC: .diskFull
    case SQLITE_CANTOPEN where sqlite3_system_errno(handle) == ENOSPC: .diskFull
    case SQLITE_READONLY, SQLITE_CANTOPEN, SQLITE_PERM, SQLITE_AUTH: .notWritable
    case SQLITE_BUSY, SQLITE_LOCKED, SQLITE_PROTOCOL: .locked
    // None of our statements breaks a constraint, unless an index disagrees with its table.
    case SQLITE_CORRUPT, SQLITE_NOTADB, SQLITE_CONSTRAINT: .damaged
    case SQLITE_ERROR where Self.schemaErrors.contains(where: { message.contains($0) }): .damaged
    case SQLITE_TOOBIG: .tooLarge
    default: .inputOutput
    }
  }
}
