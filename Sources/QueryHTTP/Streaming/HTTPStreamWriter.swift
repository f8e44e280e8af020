import Foundation
import QueryCore

#if canImport(FoundationNetworking)
  import FoundationNetworking
#endif

/// Where a transport puts a streamed reply as it arrives. It can be used from any thread.
public struct HTTPStreamWriter: Sendable {
  let sink: any ReplySink
  /// What the head is to say of the redirects that led to it.
  var turnedIntoGetBy: Int?

  /// Passes on the reply's status and header fields, and as much of the body as `head` has. Only the first call counts.
  public func begin(_ head: HTTPResponse) {
    var head = head
    head.turnedIntoGetBy = head.turnedIntoGetBy ?? turnedIntoGetBy
    sink.begin(head)
  }

  /// Passes on the next bytes of the body, decompressed. Without an earlier ``begin(_:)``, the reply is a 200 event stream.
  ///
  /// - Throws: If the reader has left or has fallen too far behind, or a download cannot be saved. Stop the transfer then.
  public func write(_ bytes: Data) throws { try sink.append(bytes) }

  /// Passes on text as UTF-8.
  public func write(_ text: String) throws { try write(Data(text.utf8)) }
}

/// What takes a reply from an ``HTTPStreamWriter``.
protocol ReplySink: Sendable {
  /// Events are of use only as they arrive, while a download can also be given its reply at once.
  var isForEvents: Bool { get }

  func begin(_ head: HTTPResponse)
  func append(_ bytes: Data) throws
}

/// What has arrived of a streamed reply, and has not been read.
///
/// URLSession cannot be told to read more slowly on every system, so the backlog is limited instead. Past the limit the
/// stream ends as a broken connection does, after everything that came before.
final class ReplyBuffer: ReplySink {
  private struct State {
    var hasBegun: Bool = false
    var bytes: Data = Data()
    var ending: Result<Void, any Error>?
    var reader: Promise<Void>?
  }

  /// However small `maxResponseSize` is, a burst of small events has to fit.
  private static let smallestLimit: Int = 16 * 1024 * 1024

  let head: Promise<HTTPResponse> = Promise()
  private let limit: Int
  private let state: Locked<State> = Locked(State())

  init(maxResponseSize: Int) { limit = max(maxResponseSize, Self.smallestLimit) }

  var isForEvents: Bool { true }

  // MARK: Writing

  func begin(_ response: HTTPResponse) {
    guard !state.exchange(\.hasBegun, with: true) else { return }
    var bare = response
    bare.body = Data()
    // An error has ended the stream, which its reader finds out.
    try? append(response.body)
    head.resolve(.success(bare))
  }

  func append(_ bytes: Data) throws {
    if !state.withLock({ $0.hasBegun }) { begin(.eventStream) }
    guard !bytes.isEmpty else { return }
    let ending = update { state in
      if state.ending == nil && bytes.count > limit - state.bytes.count {
        state.ending = .failure(HTTPError.backlog(limit: limit))
      }
      if state.ending == nil { state.bytes.append(bytes) }
      return state.ending
    }
    guard let ending else { return }
    try ending.get()
    throw CancellationError()
  }

  /// Only the first call counts.
  func end(with outcome: Result<Void, any Error>) {
    update { $0.ending = $0.ending ?? outcome }
    head.resolve(outcome.map { .eventStream })
  }

  private func update<Value>(_ change: (inout State) -> Value) -> Value {
    let (value, reader) = state.withLock { state in
      defer { state.reader = nil }
      return (change(&state), state.reader)
    }
    reader?.resolve(.success(()))
    return value
  }

  // MARK: Reading

  /// All the bytes that have arrived, once there are any. Nil at the reply's end.
  func read() async throws -> Data? {
    while true {
      try Task.checkCancellation()
      let (bytes, ending, wakeUp) = state.withLock { state in
        defer { state.bytes = Data() }
        if state.bytes.isEmpty && state.ending == nil { state.reader = state.reader ?? Promise() }
        return (state.bytes, state.ending, state.reader)
      }
      if !bytes.isEmpty { return bytes }
      if let ending { return try ending.map { nil }.get() }
      try await wakeUp?.value()
    }
  }
}

extension HTTPResponse {
  fileprivate static var eventStream: HTTPResponse { HTTPResponse(headers: ["Content-Type": "text/event-stream"]) }

  var isEventStream: Bool { contentType.prefix { $0 != ";" && $0 != " " } == "text/event-stream" }

  var isSuccess: Bool { (200..<300).contains(status) }
}

extension HTTPError {
  fileprivate static func backlog(limit: Int) -> HTTPError {
    connection(
      URLError(.networkConnectionLost),
      reason: "The server sends faster than the app reads, and more than \(limit) bytes were waiting.")
  }
}
