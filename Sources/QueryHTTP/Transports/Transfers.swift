import Foundation
import QueryCore

#if canImport(FoundationNetworking)
  import FoundationNetworking
#endif

/// A session's running tasks. As its delegate it sees each body arrive, and so can stop one that grows too large.
final class Transfers: NSObject, URLSessionDataDelegate {
  private struct Transfer {
    let request: HTTPRequest
    let outcome: Promise<HTTPResponse> = Promise()
    /// Takes the body of a success, in place of `body`.
    let writer: HTTPStreamWriter?
    var body: Data = Data()
    /// How many bytes have gone to `writer`. Nil unless it has taken the reply.
    var streamedCount: Int?

    mutating func stream(counting bytes: Data) -> HTTPStreamWriter? {
      streamedCount? += bytes.count
      return streamedCount == nil ? nil : writer
    }
  }

  private let running: Locked<[Int: Transfer]> = Locked([:])

  /// One exchange, without following redirects.
  func perform(_ request: HTTPRequest, in session: URLSession, streamingTo writer: HTTPStreamWriter?) async throws
    -> HTTPResponse
  {
    try Task.checkCancellation()
    let task = session.task(for: request)
    let transfer = Transfer(request: request, writer: writer)
    running.withLock { $0[task.taskIdentifier] = transfer }
    task.resume()
    // It finds the transfer still running only if the wait was cancelled.
    defer { abort(task) { _ in CancellationError() } }
    // A transfer ends without the test clock, so it stays busy rather than parking.
    return try await Work.$current.withValue(nil) { try await transfer.outcome.value() }
  }

  func urlSession(
    _ session: URLSession, task: URLSessionTask, willPerformHTTPRedirection response: HTTPURLResponse,
    newRequest request: URLRequest, completionHandler: @escaping @Sendable (URLRequest?) -> Void
  ) {
    #if canImport(FoundationNetworking)
      // On Linux, answering traps if the task is cancelled at that moment.
      take(task)?.outcome.resolve(.success(HTTPResponse(response)))
      stop(task)
    #else
      completionHandler(nil)
    #endif
  }

  func urlSession(
    _ session: URLSession, task: URLSessionTask, didSendBodyData bytesSent: Int64, totalBytesSent: Int64,
    totalBytesExpectedToSend: Int64
  ) {
    guard let request = request(of: task), let size = request.content?.size, size > 0 else { return }
    request.onUploadProgress?(min(Double(totalBytesSent) / Double(size), 1))
  }

  func urlSession(
    _ session: URLSession, dataTask: URLSessionDataTask, didReceive response: URLResponse,
    completionHandler: @escaping @Sendable (URLSession.ResponseDisposition) -> Void
  ) {
    if let head = response as? HTTPURLResponse, let writer = beginStream(of: dataTask, answeredBy: head) {
      writer.begin(HTTPResponse(head))
    } else if let request = request(of: dataTask), let head = response as? HTTPURLResponse,
      HTTPResponse(head).announcesTooMuch(for: request)
    {
      abortAsTooLarge(dataTask)
    }
    completionHandler(.allow)
  }

  func urlSession(_ session: URLSession, dataTask: URLSessionDataTask, didReceive data: Data) {
    if let writer = running.withLock({ $0[dataTask.taskIdentifier]?.stream(counting: data) }) {
      do { try writer.write(data) } catch { abort(dataTask) { _ in error } }
      return
    }
    let isTooLarge = running.withLock { running in
      let id = dataTask.taskIdentifier
      guard let room = running[id].map({ $0.request.maxResponseSize - $0.body.count }) else { return false }
      if data.count <= room { running[id]?.body.append(data) }
      return data.count > room
    }
    if isTooLarge { abortAsTooLarge(dataTask) }
  }

  func urlSession(_ session: URLSession, task: URLSessionTask, didCompleteWithError error: (any Error)?) {
    guard let transfer = take(task) else { return }
    transfer.outcome.resolve(
      Result {
        try HTTPResponse(
          ending: transfer.request, head: task.response as? HTTPURLResponse, body: transfer.body,
          streamedCount: transfer.streamedCount ?? 0, error: error)
      })
  }

  #if canImport(FoundationNetworking)
    /// On Linux a Basic challenge comes after the whole 401 reply, and its default handling never ends the task.
    func urlSession(
      _ session: URLSession, task: URLSessionTask, didReceive challenge: URLAuthenticationChallenge,
      completionHandler: @escaping @Sendable (URLSession.AuthChallengeDisposition, URLCredential?) -> Void
    ) {
      urlSession(session, task: task, didCompleteWithError: nil)
      DispatchQueue.global().async { completionHandler(.cancelAuthenticationChallenge, nil) }
    }

    /// Asked when a reused connection has closed. Linux would send the request again without its body, and wait.
    func urlSession(
      _ session: URLSession, task: URLSessionTask,
      needNewBodyStream completionHandler: @escaping @Sendable (InputStream?) -> Void
    ) {
      completionHandler(nil)
      abort(task) { _ in URLError(.networkConnectionLost) }
    }
  #endif

  private func request(of task: URLSessionTask) -> HTTPRequest? {
    running.withLock { $0[task.taskIdentifier]?.request }
  }

  /// The writer that is to take a reply as it arrives, if any is.
  private func beginStream(of task: URLSessionTask, answeredBy head: HTTPURLResponse) -> HTTPStreamWriter? {
    running.withLock { running in
      guard let writer = running[task.taskIdentifier]?.writer, HTTPResponse(head).isSuccess else { return nil }
      running[task.taskIdentifier]?.streamedCount = 0
      return writer
    }
  }

  /// Whoever takes a transfer ends it, so it ends once.
  private func take(_ task: URLSessionTask) -> Transfer? {
    running.withLock { $0.removeValue(forKey: task.taskIdentifier) }
  }

  private func abortAsTooLarge(_ task: URLSessionTask) {
    abort(task) { HTTPError.tooLarge(limit: $0.maxResponseSize) }
  }

  private func abort(_ task: URLSessionTask, because error: (HTTPRequest) -> any Error) {
    guard let transfer = take(task) else { return }
    stop(task)
    transfer.outcome.resolve(.failure(error(transfer.request)))
  }

  private func stop(_ task: URLSessionTask) {
    #if canImport(FoundationNetworking)
      // On Linux cancelling waits for the session's queue, which may be this one, or be waiting for the delegate.
      DispatchQueue.global().async { task.cancel() }
    #else
      task.cancel()
    #endif
  }
}
