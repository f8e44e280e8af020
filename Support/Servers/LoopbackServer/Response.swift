import Foundation

extension LoopbackServer {
  /// What a handler answers with.
  public struct Response: Sendable {
    let write: @Sendable (Writer) async throws -> Void

    /// A complete reply. `Content-Length` is added.
    public init(status: Int = 200, headers: [String: String] = [:], body: Data = Data()) {
      let hasBody = status != 204 && status != 304
      let length = hasBody ? ["Content-Length": "\(body.count)"] : [:]
      write = { writer in
        try await writer.head(status: status, headers: headers.merging(length) { given, _ in given })
        if hasBody, !writer.omitsBody { try await writer.send(body) }
      }
    }

    private init(write: @escaping @Sendable (Writer) async throws -> Void) { self.write = write }

    /// Text, labelled `text/plain` unless `headers` has a `Content-Type`.
    public static func text(_ text: String, status: Int = 200, headers: [String: String] = [:]) -> Self {
      labelled("text/plain; charset=utf-8", Data(text.utf8), status, headers)
    }

    /// JSON that is already written out.
    public static func json(_ text: String, status: Int = 200, headers: [String: String] = [:]) -> Self {
      labelled("application/json", Data(text.utf8), status, headers)
    }

    /// A value as JSON, with sorted keys and ISO 8601 dates.
    public static func encoding(_ value: some Encodable, status: Int = 200, headers: [String: String] = [:]) throws
      -> Self
    {
      let encoder = JSONEncoder()
      encoder.outputFormatting = .sortedKeys
      encoder.dateEncodingStrategy = .iso8601
      return labelled("application/json", try encoder.encode(value), status, headers)
    }

    /// A redirect to `location`.
    public static func redirect(to location: String, status: Int = 302) -> Self {
      Self(status: status, headers: ["Location": location])
    }

    /// A reply in the chunked transfer coding.
    public static func chunked(_ chunks: [Data], status: Int = 200, headers: [String: String] = [:]) -> Self {
      raw { writer in
        try await writer.head(status: status, headers: headers.merging(["Transfer-Encoding": "chunked"]) { $1 })
        for chunk in chunks where !chunk.isEmpty { try await writer.chunk(chunk) }
        try await writer.chunk(Data())
      }
    }

    /// An event stream, whose text `write` sends in chunks. It ends cleanly when that returns.
    public static func events(_ write: @escaping @Sendable (Writer) async throws -> Void) -> Self {
      raw { writer in
        try await writer.head(headers: ["Content-Type": "text/event-stream", "Transfer-Encoding": "chunked"])
        try await write(writer)
        try await writer.chunk(Data())
      }
    }

    /// Full control of the bytes. The connection closes when `write` ends, so ending early cuts the reply off.
    public static func raw(_ write: @escaping @Sendable (Writer) async throws -> Void) -> Self { Self(write: write) }

    /// Closes the connection without a word.
    public static var dropped: Self { raw { _ in } }

    /// Says nothing until the client hangs up or the server stops.
    public static var stalled: Self { raw { try await $0.stall() } }

    private static func labelled(_ type: String, _ body: Data, _ status: Int, _ headers: [String: String]) -> Self {
      Self(status: status, headers: headers.merging(["Content-Type": type]) { given, _ in given }, body: body)
    }
  }

  /// Writes a reply piece by piece. Each call throws once the client has gone.
  public struct Writer: Sendable {
    let socket: Socket
    let omitsBody: Bool

    /// Writes the status line and header fields, adding only `Connection: close`.
    public func head(status: Int = 200, headers: [String: String] = [:]) async throws {
      let fields = headers.sorted { $0.key < $1.key }.map { "\($0.key): \($0.value)\r\n" }.joined()
      try await send(Data("HTTP/1.1 \(status) Status\r\n\(fields)Connection: close\r\n\r\n".utf8))
    }

    /// Writes bytes as they are.
    public func send(_ data: Data) async throws { try await socket.send(data) }

    /// Writes one chunk of the chunked transfer coding. An empty one ends the body.
    public func chunk(_ data: Data) async throws {
      try await send(Data("\(String(data.count, radix: 16))\r\n".utf8) + data + Data("\r\n".utf8))
    }

    /// Writes text as one chunk.
    public func chunk(_ text: String) async throws { try await chunk(Data(text.utf8)) }

    /// Waits until the client hangs up or the server stops, and then throws.
    public func stall() async throws {
      let silence: (stream: AsyncStream<Void>, continuation: AsyncStream<Void>.Continuation) = AsyncStream.makeStream()
      for await _ in silence.stream {}
      silence.continuation.finish()
      throw CancellationError()
    }
  }
}
