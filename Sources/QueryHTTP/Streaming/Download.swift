import Foundation
import QueryCore

/// One try of an ``HttpDownloadKey``: its reply goes to a temporary file, which then takes the destination's place.
final class Download: Sendable {
  let destination: URL

  /// The body of the last reply, if that was a success.
  private let arrived: Locked<FileSink.Body?> = Locked(nil)

  /// Throws before anything is asked of the server if the file could not be put there.
  init(to destination: URL) throws {
    guard destination.isFileURL else {
      throw QueryFileError(.notWritable, destination, "its address is not a file URL")
    }
    guard access(destination.path + "/.", F_OK) != 0 else {
      throw QueryFileError(.notWritable, destination, "it is a folder")
    }
    try DraftFile.makeFolder(of: destination, for: destination)
    guard access(destination.deletingLastPathComponent().path, W_OK) == 0 else {
      throw QueryFileError(.notWritable, destination, "its folder may not be written to")
    }
    self.destination = destination
  }

  /// Makes one request. A success comes back without its body. Any other reply is judged as usual, and so comes with it.
  func transfer(_ request: HTTPRequest, over transport: any HTTPTransport) async throws -> HTTPResponse {
    arrived.exchange(\.self, with: nil)
    let sink = FileSink(request: request, destination: destination, context: QueryContext.current)
    defer { sink.close() }
    try await transport.stream(request, to: HTTPStreamWriter(sink: sink))
    let (response, body) = try sink.reply()
    arrived.exchange(\.self, with: body)
    return response
  }

  /// Replaces the destination. A reply that the key accepts although it is no success, such as a 304, leaves it alone.
  func finish(with response: HTTPResponse, to request: HTTPRequest) throws {
    guard response.isSuccess else { return }
    guard response.status != 206 || request.headers["Range"] != nil || response.isWholeRange else {
      throw HTTPError(
        .status, "The server answered 206 with a part of the file, which was not asked for.", response: response)
    }
    let body = try body(of: response)
    if isUnwantedPage(response, startingWith: body.start, to: request) {
      throw HTTPError(
        .unexpectedHTML,
        "The server sent an HTML page where \"\(destination.lastPathComponent)\" was expected. The URL may be wrong, or the "
          + "network may want a sign-in.", response: response)
    }
    try body.file.synchronize()
    try body.file.move(to: destination)
    QueryContext.current?.reportProgress(1)
  }

  private func body(of response: HTTPResponse) throws -> FileSink.Body {
    if let body = arrived.exchange(\.self, with: nil), response.body.isEmpty { return body }
    // Middleware has answered in the server's place.
    var body = FileSink.Body(file: try DraftFile(for: destination))
    try body.append(response.body)
    return body
  }

  private func isUnwantedPage(_ response: HTTPResponse, startingWith start: Data, to request: HTTPRequest) -> Bool {
    let wishes = [request.headers["Accept"] ?? "", destination.pathExtension, request.url.pathExtension]
    let isAttachment = response.headers["Content-Disposition"]?.lowercased().hasPrefix("attachment") == true
    return response.contentType.hasPrefix("text/html") && HTTPResponse(headers: response.headers, body: start).isWebPage
      && !isAttachment && !wishes.contains { $0.lowercased().contains("htm") }
  }
}

/// Writes a success to a file as it arrives, on the transport's thread, so that nothing piles up in memory.
private final class FileSink: ReplySink {
  struct Body {
    let file: DraftFile
    /// Enough of it to tell a web page by.
    private(set) var start: Data = Data()
    private(set) var size: Int64 = 0

    init(file: DraftFile) { self.file = file }

    mutating func append(_ bytes: Data) throws {
      try file.append(bytes)
      if size < 512 { start.append(bytes.prefix(512)) }
      size += Int64(bytes.count)
    }
  }

  private struct State {
    /// It has the body too, unless it is a success.
    var response: HTTPResponse?
    var announcedSize: Int64?
    var body: Body?
    var error: (any Error)?
    /// The last progress that was reported, in thousandths.
    var reported: Int?
  }

  private let request: HTTPRequest
  private let destination: URL
  private let context: QueryContext?
  private let state: Locked<State> = Locked(State())

  init(request: HTTPRequest, destination: URL, context: QueryContext?) {
    self.request = request
    self.destination = destination
    self.context = context
  }

  var isForEvents: Bool { false }

  func begin(_ head: HTTPResponse) {
    // An error is kept for the next call to throw.
    try? update { state in
      guard state.response == nil else { return }
      state.response = head
      state.response?.body = Data()
      if head.isSuccess {
        state.announcedSize = head.announcedSize(for: request)
        state.body = Body(file: try DraftFile(for: destination))
        try state.body?.file.requireRoom(for: state.announcedSize ?? 0)
      }
      try append(head.body, to: &state)
    }
  }

  func append(_ bytes: Data) throws {
    if state.withLock({ $0.response == nil }) { begin(HTTPResponse()) }
    try update { try append(bytes, to: &$0) }
  }

  /// Call once the transport has returned. Throws unless the reply is whole.
  func reply() throws -> (HTTPResponse, Body?) {
    begin(HTTPResponse())
    let state = state.withLock { $0 }
    if let error = state.error { throw error }
    if let size = state.body?.size, size < state.announcedSize ?? 0 {
      throw HTTPError.cutOff(after: Int(clamping: size))
    }
    return (state.response ?? HTTPResponse(), state.body)
  }

  /// Lets go of the file, which the transport may otherwise keep for a while after a failure.
  func close() { state.exchange(\.self, with: State(response: HTTPResponse(), error: CancellationError())) }

  private func append(_ bytes: Data, to state: inout State) throws {
    guard state.body == nil else { return try state.body?.append(bytes) ?? () }
    guard bytes.count <= request.maxResponseSize - (state.response?.body.count ?? 0) else {
      throw HTTPError.tooLarge(limit: request.maxResponseSize)
    }
    state.response?.body.append(bytes)
  }

  private func update(_ change: (inout State) throws -> Void) throws {
    let (error, progress) = state.withLock { state -> ((any Error)?, Double?) in
      if state.error == nil { do { try change(&state) } catch { state.error = error } }
      guard let size = state.body?.size, let total = state.announcedSize, total > 0 else { return (state.error, nil) }
      let fraction = min(Double(size) / Double(total), 1)
      defer { state.reported = Int(fraction * 1000) }
      return (state.error, Int(fraction * 1000) == state.reported ? nil : fraction)
    }
    if let error { throw error }
    if let progress { context?.reportProgress(progress) }
  }
}

extension HTTPResponse {
  /// Whether `Content-Range` covers the whole file, as in `bytes 0-99/100`.
  fileprivate var isWholeRange: Bool {
    let numbers = (headers["Content-Range"] ?? "").split { !$0.isNumber }.compactMap { Int64($0) }
    return numbers.count == 3 && numbers[0] == 0 && numbers[1] == numbers[2] - 1
  }
}
