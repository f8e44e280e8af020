import Foundation
import QueryCore

#if canImport(FoundationNetworking)
  import FoundationNetworking
#endif

/// The reader's end of a streamed reply. Releasing it stops the transfer.
final class ReplyStream: Sendable {
  private let request: HTTPRequest
  private let time: any TimeSource
  private let buffer: ReplyBuffer
  private let transfer: Task<Void, Never>
  /// Ends the stream when a read has waited too long.
  private let alarm: any Alarm

  /// Starts the transfer, in a task that has the caller's context.
  init(_ request: HTTPRequest, over transport: any HTTPTransport) throws {
    let environment = try QueryClient.requireRunning().environment
    let buffer = ReplyBuffer(maxResponseSize: request.maxResponseSize)
    let work = environment.ledger?.begin()
    (self.request, self.buffer, time) = (request, buffer, environment.time)
    transfer = Task {
      defer { work?.end() }
      do {
        try await Work.$current.withValue(work) {
          try await transport.stream(request, to: HTTPStreamWriter(sink: buffer))
        }
        buffer.end(with: .success(()))
      } catch {
        buffer.end(with: .failure((error as? URLError).map { HTTPError.connection($0) } ?? error))
      }
    }
    alarm = time.makeAlarm { [transfer] in
      let reason = "The stream stayed silent for its timeout, or did not end by its deadline."
      buffer.end(with: .failure(HTTPError.connection(URLError(.timedOut), reason: reason)))
      transfer.cancel()
    }
  }

  deinit { cancel() }

  func cancel() {
    buffer.end(with: .failure(CancellationError()))
    transfer.cancel()
  }

  /// The reply, with its body still to be read if it is an event stream.
  ///
  /// Any other is judged as usual, by middleware and authentication too, so its body comes with it. That is left out of a
  /// success which may never end, as the app would wait for an error that is already certain.
  func response() async throws -> HTTPResponse {
    var response = try await buffer.head.value()
    guard !response.isSuccess || !response.isEventStream else { return response }
    defer { cancel() }
    let isFinite = response.announcedSize(for: request) != nil || response.contentType.hasPrefix("application/json")
    guard !response.isSuccess || isFinite else { return response }
    while let bytes = try await read(until: .never) {
      response.body.append(bytes)
      if response.body.count > request.maxResponseSize { throw HTTPError.tooLarge(limit: request.maxResponseSize) }
    }
    return response
  }

  /// The next bytes, or nil at the end. It fails once the server has been silent for the request's timeout.
  func read(until deadline: Instant) async throws -> Data? {
    guard time.now < deadline else {
      throw HTTPError.connection(URLError(.timedOut), reason: "The request did not end by its deadline.")
    }
    alarm.set(to: min(time.now + Interval(request.boundedTimeout), deadline))
    defer { alarm.set(to: .never) }
    return try await buffer.read()
  }
}
