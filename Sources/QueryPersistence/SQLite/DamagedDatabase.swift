import Foundation

/// Reads the outbox's rows, and the resolutions that they may need, from the bytes of a database that SQLite refuses.
///
/// SQLite reaches a row only through the file's header, its schema and the table's inner pages, and will not open a
/// file that is cut short. This looks at each page on its own, so damage costs only the rows that it touches. The
/// layout is SQLite's documented and stable one: https://www.sqlite.org/fileformat2.html.
///
/// Stores use full auto-vacuum, so no free page can bring a deleted row back.
struct DamagedDatabase {
  private static let defaultPageSize: Int = 4096
  private static let tableLeafPage: Int = 13

  private var pages: [Int: Data] = [:]
  private var pageSize: Int = Self.defaultPageSize
  /// The page size, less the bytes that the system's SQLite reserves at the end of each page.
  private var usableSize: Int = Self.defaultPageSize

  init(file: Data, log: Data) {
    var header = ByteReader(file)
    if header.bytes(16) == Data("SQLite format 3\0".utf8), let size = header.integer(2), size >= 512,
      size.nonzeroBitCount == 1, let reserved = header.bytes(3)?.last
    {
      (pageSize, usableSize) = (size, size - Int(reserved))
    }
    for start in stride(from: 0, to: file.count, by: pageSize) {
      pages[start / pageSize + 1] = file.dropFirst(start).prefix(pageSize)
    }
    applyCommits(in: log)
  }

  /// Oldest first.
  var outbox: [StoredMutation] {
    var seen: Set<UUID> = []
    return rows(StoredMutation.init).filter { seen.insert($0.id).inserted }
  }

  var resolutions: [StoredResolution] { rows(StoredResolution.init) }

  /// No other table's rows have these types of columns, so a page need not be known to belong to the table.
  private func rows<Row>(_ makeRow: ([Field]) -> Row?) -> [Row] {
    pages.values.flatMap { rows(in: $0, makeRow) }.sorted { $0.position < $1.position }.map(\.row)
  }

  /// Replaces pages with their newer copies in the write-ahead log.
  private mutating func applyCommits(in log: Data) {
    var reader = ByteReader(log)
    guard let salt = reader.bytes(32)?.dropFirst(16).prefix(8) else { return }
    var uncommitted: [Int: Data] = [:]
    var committedPageCount = Int.max
    // A frame with another salt is left over from before the log was last restarted.
    while let number = reader.integer(4), let pageCount = reader.integer(4), reader.bytes(16)?.prefix(8) == salt,
      let page = reader.bytes(pageSize)
    {
      uncommitted[number] = page
      guard pageCount > 0 else { continue }
      pages.merge(uncommitted) { _, newer in newer }
      (uncommitted, committedPageCount) = ([:], pageCount)
    }
    pages = pages.filter { $0.key <= committedPageCount }
  }

  private func rows<Row>(in page: Data, _ makeRow: ([Field]) -> Row?) -> [(position: Int, row: Row)] {
    var header = ByteReader(page)
    guard header.integer(1) == Self.tableLeafPage, header.bytes(2) != nil, let count = header.integer(2),
      header.bytes(3) != nil
    else { return [] }
    return (0..<min(count, pageSize / 2)).compactMap { _ in
      guard let offset = header.integer(2) else { return nil }
      var cell = ByteReader(page.dropFirst(offset))
      guard let size = cell.varint(), let position = cell.varint(), let record = record(of: size, from: &cell),
        let row = Self.fields(of: record).flatMap(makeRow)
      else { return nil }
      return (position, row)
    }
  }

  /// A record starts in its cell. What does not fit there is in a chain of overflow pages.
  private func record(of size: Int, from cell: inout ByteReader) -> Data? {
    let (most, least) = (usableSize - 35, (usableSize - 12) * 32 / 255 - 23)
    guard size > most else { return cell.bytes(size) }
    let preferred = least + (size - least) % (usableSize - 4)
    guard var record = cell.bytes(preferred <= most ? preferred : least).map({ Data($0) }) else { return nil }
    var next = cell.integer(4)
    var visited: Set<Int> = []
    while record.count < size {
      guard let number = next, visited.insert(number).inserted, var page = pages[number].map(ByteReader.init)
      else { return nil }
      next = page.integer(4)
      guard let part = page.bytes(min(size - record.count, usableSize - 4)) else { return nil }
      record += part
    }
    return record
  }

  /// A record is a header with each column's type, followed by their values.
  private static func fields(of record: Data) -> [Field]? {
    var header = ByteReader(record)
    guard let headerSize = header.varint(), headerSize <= record.count else { return nil }
    var values = ByteReader(record.dropFirst(headerSize))
    var fields: [Field] = []
    while record.count - header.remainingCount < headerSize {
      guard let type = header.varint(), let field = values.field(ofType: type) else { return nil }
      fields.append(field)
    }
    return fields
  }
}

/// Reads big-endian values in turn. Each is nil if the bytes run out or make no sense.
private struct ByteReader {
  private var rest: Data

  init(_ data: Data) { rest = data }

  var remainingCount: Int { rest.count }

  mutating func bytes(_ count: Int) -> Data? {
    guard count <= rest.count else { return nil }
    defer { rest = rest.dropFirst(count) }
    return rest.prefix(count)
  }

  mutating func integer(_ size: Int) -> Int? { bits(size).flatMap { Int(exactly: $0) } }

  /// Seven bits from each byte, up to the first whose top bit is clear. Sizes and positions never need all nine bytes.
  mutating func varint() -> Int? {
    var value: UInt64 = 0
    for _ in 0..<8 {
      guard let byte = bits(1) else { return nil }
      value = value << 7 | byte & 0x7F
      if byte < 0x80 { return Int(exactly: value) }
    }
    return nil
  }

  mutating func field(ofType type: Int) -> Field? {
    switch type {
    case 0: .null
    case 1...6: signed([1, 2, 3, 4, 6, 8][type - 1]).map(Field.integer)
    case 7: bits(8).map { .real(Double(bitPattern: $0)) }
    case 8, 9: .integer(Int64(type - 8))
    case 10, 11: nil
    default:
      bytes((type - 12) / 2).map {
        type.isMultiple(of: 2) ? .blob(Data($0)) : .text(String(decoding: $0, as: UTF8.self))
      }
    }
  }

  private mutating func bits(_ size: Int) -> UInt64? { bytes(size)?.reduce(0) { $0 << 8 | UInt64($1) } }

  private mutating func signed(_ size: Int) -> Int64? {
    let unused = 64 - size * 8
    return bits(size).map { Int64(bitPattern: $0 << unused) >> unused }
  }
}
