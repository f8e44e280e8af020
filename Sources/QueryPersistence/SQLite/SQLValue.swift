import Foundation
import SQLite3

/// An argument of a statement.
protocol SQLValue {
  func bind(to statement: OpaquePointer?, at index: Int32) -> Int32
}

/// `SQLITE_TRANSIENT`, a macro that Swift does not import: SQLite copies the bytes.
private var transient: sqlite3_destructor_type { unsafeBitCast(-1, to: sqlite3_destructor_type.self) }

extension Int: SQLValue {
  func bind(to statement: OpaquePointer?, at index: Int32) -> Int32 {
    sqlite3_bind_int64(statement, index, Int64(self))
  }
}

extension Int64: SQLValue {
  func bind(to statement: OpaquePointer?, at index: Int32) -> Int32 { sqlite3_bind_int64(statement, index, self) }
}

extension Bool: SQLValue {
  func bind(to statement: OpaquePointer?, at index: Int32) -> Int32 { (self ? 1 : 0).bind(to: statement, at: index) }
}

extension Date: SQLValue {
  func bind(to statement: OpaquePointer?, at index: Int32) -> Int32 {
    // SQLite would turn NaN into NULL, and fail the whole transaction over it.
    let seconds = timeIntervalSinceReferenceDate
    return sqlite3_bind_double(statement, index, seconds.isNaN ? -.infinity : seconds)
  }
}

extension String: SQLValue {
  func bind(to statement: OpaquePointer?, at index: Int32) -> Int32 {
    sqlite3_bind_text64(statement, index, self, UInt64(utf8.count), transient, UInt8(SQLITE_UTF8))
  }
}

extension Data: SQLValue {
  func bind(to statement: OpaquePointer?, at index: Int32) -> Int32 {
    guard !isEmpty else { return sqlite3_bind_zeroblob(statement, index, 0) }
    return withUnsafeBytes { sqlite3_bind_blob64(statement, index, $0.baseAddress, UInt64($0.count), transient) }
  }
}

extension Optional: SQLValue where Wrapped: SQLValue {
  func bind(to statement: OpaquePointer?, at index: Int32) -> Int32 {
    self?.bind(to: statement, at: index) ?? sqlite3_bind_null(statement, index)
  }
}

/// One column of a row, with the type that it has in the file.
enum Field {
  case null
  case integer(Int64)
  case real(Double)
  case text(String)
  case blob(Data)

  var integer: Int64? { if case .integer(let value) = self { value } else { nil } }
  var text: String? { if case .text(let value) = self { value } else { nil } }
  /// SQLite stores a whole real number as an integer.
  var real: Double? { if case .real(let value) = self { value } else { integer.map { Double($0) } } }
  var data: Data? { if case .blob(let value) = self { value } else { text.map { Data($0.utf8) } } }
}

/// The current row of a statement.
struct Row {
  let statement: OpaquePointer?

  var fields: [Field] {
    (0..<sqlite3_column_count(statement)).map { column in
      switch sqlite3_column_type(statement, column) {
      case SQLITE_INTEGER: .integer(sqlite3_column_int64(statement, column))
      case SQLITE_FLOAT: .real(sqlite3_column_double(statement, column))
      case SQLITE_TEXT: .text(text(column))
      case SQLITE_BLOB: .blob(data(column))
      default: .null
      }
    }
  }

  func isNull(_ column: Int32) -> Bool { sqlite3_column_type(statement, column) == SQLITE_NULL }
  func integer(_ column: Int32) -> Int { Int(clamping: sqlite3_column_int64(statement, column)) }
  func int64(_ column: Int32) -> Int64 { sqlite3_column_int64(statement, column) }
  func text(_ column: Int32) -> String { String(decoding: data(column), as: UTF8.self) }
  func date(_ column: Int32) -> Date { Date(timeIntervalSinceReferenceDate: sqlite3_column_double(statement, column)) }

  func data(_ column: Int32) -> Data {
    guard let bytes = sqlite3_column_blob(statement, column) else { return Data() }
    return Data(bytes: bytes, count: Int(sqlite3_column_bytes(statement, column)))
  }
}
