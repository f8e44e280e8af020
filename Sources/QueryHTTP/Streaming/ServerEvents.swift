import Foundation
import QueryCore

/// The events of one reply, as they arrive. Each is read once, by one task at a time. Releasing it closes the connection.
///
/// It ends when the server ends the reply, and as in a browser drops a last event that no blank line has ended. It throws
/// an ``HTTPError`` if the connection breaks or falls silent for the key's `timeout`, or if an event is larger than
/// `maxResponseSize`.
public struct ServerEvents: AsyncSequence, Sendable {
  /// Reads the events.
  public struct AsyncIterator: AsyncIteratorProtocol {
    fileprivate let events: ServerEvents
    fileprivate var hasEnded: Bool = false

    /// The next event, or nil after the last.
    public mutating func next() async throws -> ServerEvent? {
      guard !hasEnded else { return nil }
      while let item = try await nextItem() {
        if case .event(let event) = item { return event }
      }
      if events.parser.withLock({ $0?.isInsideEvent }) == true {
        QueryClient.running?.environment.warn("A reply's last event is dropped, as no blank line ends it.")
      }
      return nil
    }

    mutating func nextItem() async throws -> EventStreamParser.Item? {
      guard !hasEnded else { return nil }
      do {
        let item = try await parseItem()
        hasEnded = item == nil
        guard case .event(var event) = item else { return item }
        event.decoder = events.response.decoder
        return .event(event)
      } catch {
        hasEnded = true
        events.stream?.cancel()
        throw (error as? HTTPError).map(events.complete) ?? error
      }
    }

    private func parseItem() async throws -> EventStreamParser.Item? {
      while true {
        try Task.checkCancellation()
        if let item = try events.parser.withLock({ try $0?.next() }) { return item }
        guard let bytes = try await events.stream?.read(until: events.deadline) else { return nil }
        events.parser.withLock { $0?.append(bytes) }
      }
    }
  }

  /// The reply's status and header fields.
  public let response: HTTPResponse
  /// Nil if the reply came whole, as from middleware that answers by itself.
  let stream: ReplyStream?
  let maxEventSize: Int
  var deadline: Instant
  /// Names the request in an error, and hides its credentials.
  let complete: @Sendable (HTTPError) -> HTTPError
  /// Nil until the first iterator. They share it, as it holds what has been received and not read.
  let parser: Locked<EventStreamParser?> = Locked(nil)

  /// An iterator over the events that have not been read.
  public func makeAsyncIterator() -> AsyncIterator { makeAsyncIterator(after: nil) }

  func makeAsyncIterator(after id: String?) -> AsyncIterator {
    parser.withLock { parser in
      guard parser == nil else { return }
      parser = EventStreamParser(limit: maxEventSize, id: id)
      parser?.append(response.body)
    }
    return AsyncIterator(events: self)
  }
}
