import Foundation
import QueryCore

#if canImport(FoundationNetworking)
  import FoundationNetworking
#endif

/// The events of one reply, as they arrive. It can be read once, and releasing it closes the connection.
///
/// It ends when the server ends the reply. It throws an ``HTTPError`` if the connection breaks or falls silent for the
/// key's `timeout`, if the reply stops in the middle of an event, or if an event is larger than `maxResponseSize`.
public struct ServerEvents: AsyncSequence, Sendable {
  /// Reads the events.
  public struct AsyncIterator: AsyncIteratorProtocol {
    fileprivate let events: ServerEvents
    fileprivate var parser: EventStreamParser
    fileprivate var hasEnded: Bool = false

    /// The next event, or nil after the last.
    public mutating func next() async throws -> ServerEvent? {
      while let item = try await nextItem() {
        if case .event(let event) = item { return event }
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

    private mutating func parseItem() async throws -> EventStreamParser.Item? {
      while true {
        try Task.checkCancellation()
        if let item = try parser.next() { return item }
        guard let bytes = try await events.stream?.read(until: events.deadline) else { break }
        parser.append(bytes)
      }
      // A browser drops such an event in silence, but here what came before it would pass for the whole answer.
      guard parser.isInsideEvent else { return nil }
      throw HTTPError.connection(URLError(.networkConnectionLost), reason: "The reply ended inside an event.")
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

  /// An iterator over the events that have not been read.
  public func makeAsyncIterator() -> AsyncIterator { makeAsyncIterator(after: nil) }

  func makeAsyncIterator(after id: String?) -> AsyncIterator {
    var parser = EventStreamParser(limit: maxEventSize, id: id)
    parser.append(response.body)
    return AsyncIterator(events: self, parser: parser)
  }
}
