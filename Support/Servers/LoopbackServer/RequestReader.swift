import Foundation

/// Parses one request off a socket, blocking until it is whole.
struct RequestReader {
  let socket: Socket
  private var buffer: ArraySlice<UInt8> = []

  init(socket: Socket) { self.socket = socket }

  /// Returns nil if the request is malformed or the client leaves part-way.
  mutating func read() -> LoopbackServer.Request? {
    guard let words = line()?.split(separator: " "), words.count == 3,
      let headers = fields()
    else { return nil }
    if headers["expect"]?.lowercased() == "100-continue" {
      try? socket.sendBlocking(Data("HTTP/1.1 100 Continue\r\n\r\n".utf8))
    }
    let isChunked = headers["transfer-encoding"]?.lowercased() == "chunked"
    guard let length = Int(headers["content-length"] ?? "0"), let body = isChunked ? chunks() : take(length)
    else { return nil }
    return LoopbackServer.Request(method: String(words[0]), target: String(words[1]), headers: headers, body: body)
  }

  private mutating func fields() -> [String: String]? {
    var fields: [String: String] = [:]
    while let field = line() {
      if field.isEmpty { return fields }
      let name = field.prefix { $0 != ":" }.lowercased()
      let value = field.drop { $0 != ":" }.dropFirst().trimmingCharacters(in: .whitespaces)
      fields[name] = fields[name].map { "\($0), \(value)" } ?? value
    }
    return nil
  }

  private mutating func chunks() -> Data? {
    var body = Data()
    while let size = line().flatMap({ Int($0, radix: 16) }), let chunk = take(size), line() != nil {
      if size == 0 { return body }
      body.append(chunk)
    }
    return nil
  }

  private mutating func line() -> String? {
    while true {
      if let end = buffer.firstIndex(of: UInt8(ascii: "\n")) {
        defer { buffer = buffer[(end + 1)...] }
        return String(decoding: buffer[..<end].dropLast(), as: UTF8.self)
      }
      guard fill() else { return nil }
    }
  }

  private mutating func take(_ count: Int) -> Data? {
    guard count >= 0 else { return nil }
    while buffer.count < count {
      guard fill() else { return nil }
    }
    defer { buffer = buffer.dropFirst(count) }
    return Data(buffer.prefix(count))
  }

  private mutating func fill() -> Bool {
    guard let bytes = socket.receive() else { return false }
    buffer.append(contentsOf: bytes)
    return true
  }
}
