import Foundation

/// Reads `text/event-stream` (the HTML standard, section 9.2.6), wherever its bytes are split.
///
/// It parses only as far as it is asked to, so the events before a fault are all delivered.
package struct EventStreamParser: Sendable {
  package enum Item: Sendable {
    case event(ServerEvent)
    /// A block without data has moved the stream's id on, or with nil reset it.
    case id(String?)
    /// How long the server wants a client to wait before it reconnects.
    case retry(Duration)
  }

  private static let lineFeed: UInt8 = 0x0A
  private static let carriageReturn: UInt8 = 0x0D
  private static let byteOrderMark: [UInt8] = [0xEF, 0xBB, 0xBF]

  private let limit: Int
  private var input: ArraySlice<UInt8> = []
  private var line: [UInt8] = []
  private var isFirstLine: Bool = true
  /// The last line ended in a carriage return, so a line feed that follows belongs to that.
  private var skipsLineFeed: Bool = false

  private var name: String = ""
  /// Each of the event's `data` fields, and a line feed.
  private var data: [UInt8] = []
  private var id: String?
  private var hasNewID: Bool = false

  /// `limit` is the most bytes of one event's data and the line being read. `id` is where an earlier stream left off.
  package init(limit: Int, id: String? = nil) {
    self.limit = limit
    self.id = id
  }

  /// Whether ending here would lose data.
  package var isInsideEvent: Bool { !data.isEmpty || line.starts(with: "data".utf8) }

  package mutating func append(_ bytes: Data) { input = ArraySlice(Array(input) + bytes) }

  /// Nil once it needs more bytes.
  package mutating func next() throws -> Item? {
    while try readLine() {
      defer { line.removeAll(keepingCapacity: line.count < 4096) }
      if isFirstLine, line.starts(with: Self.byteOrderMark) { line.removeFirst(Self.byteOrderMark.count) }
      isFirstLine = false
      if let item = line.isEmpty ? endBlock() : takeField() { return item }
    }
    return nil
  }

  /// Moves input to `line`, and returns whether that is whole.
  private mutating func readLine() throws -> Bool {
    guard let first = input.first else { return false }
    if skipsLineFeed && first == Self.lineFeed { input.removeFirst() }
    let piece = input.prefix { $0 != Self.lineFeed && $0 != Self.carriageReturn }
    guard data.count + line.count + piece.count <= limit else { throw HTTPError.eventTooLarge(limit: limit) }
    line += piece
    input = input[piece.endIndex...]
    let ending = input.popFirst()
    skipsLineFeed = ending == Self.carriageReturn
    return ending != nil
  }

  private mutating func takeField() -> Item? {
    let field = line.prefix { $0 != UInt8(ascii: ":") }
    var value = line.dropFirst(field.count + 1)
    if value.first == UInt8(ascii: " ") { value.removeFirst() }
    var text: String { String(decoding: value, as: UTF8.self) }
    switch String(decoding: field, as: UTF8.self) {
    case "data":
      data += value
      data.append(Self.lineFeed)
    case "event":
      name = text
    case "id" where !value.contains(0):
      (id, hasNewID) = (value.isEmpty ? nil : text, true)
    case "retry" where !value.isEmpty && value.allSatisfy((UInt8(ascii: "0")...UInt8(ascii: "9")).contains):
      return .retry(.milliseconds(Int(text) ?? .max))
    // A comment is a field without a name.
    default: break
    }
    return nil
  }

  private mutating func endBlock() -> Item? {
    defer { (name, data, hasNewID) = ("", [], false) }
    guard !data.isEmpty else { return hasNewID ? .id(id) : nil }
    let text = String(decoding: data.dropLast(), as: UTF8.self)
    return .event(ServerEvent(name: name.isEmpty ? "message" : name, data: text, id: id))
  }
}
