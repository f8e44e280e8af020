#if Alamofire
  import Alamofire
  import Foundation
  import QueryCore

  #if canImport(FoundationNetworking)
    import FoundationNetworking
  #endif

  /// A transport over the app's Alamofire `Session`, with its interceptors, trust manager and event monitors.
  ///
  /// The session's redirect and cache handlers are not used. It needs the package trait `Alamofire`.
  public struct AlamofireTransport: HTTPTransport {
    private let session: Alamofire.Session
    private let interceptor: (any RequestInterceptor)?

    /// A transport that sends through `session`, adding `interceptor` to the session's own.
    public init(session: Alamofire.Session = .default, interceptor: (any RequestInterceptor)? = nil) {
      self.session = session
      self.interceptor = interceptor
    }

    /// True. A request for events is the exception, as Alamofire cannot stream both ways.
    public var sendsBodyFiles: Bool { true }

    /// Sends the request. The session's retriers see every status from 400 up as a failure.
    public func send(_ request: HTTPRequest) async throws -> HTTPResponse {
      let queue = session.rootQueue
      let turnedIntoGetBy = Locked<Int?>(nil)
      let upload = request.bodyFile.map { session.upload($0, with: URLRequest(request), interceptor: interceptor) }
      let transfer = (upload ?? session.request(URLRequest(request), interceptor: interceptor))
        .redirect(using: Self.redirector(for: request, noting: turnedIntoGetBy))
        .cacheResponse(using: ResponseCacher.doNotCache)
        .validate(statusCode: 100..<400)
      transfer.uploadProgress(queue: queue) { [report = request.onUploadProgress] in report?($0.fractionCompleted) }
      transfer.downloadProgress(queue: queue) { [weak transfer] _ in
        if let transfer, Self.isTooLarge(transfer, for: request) { transfer.cancel() }
      }
      let task = transfer.serializingData(emptyResponseCodes: Set(100..<600))
      if !session.startRequestsImmediately { transfer.resume() }
      let result = await task.response
      if Self.isTooLarge(transfer, for: request) { throw HTTPError.tooLarge(limit: request.maxResponseSize) }
      let redirectStatus = turnedIntoGetBy.withLock { $0 }
      do {
        var response = try HTTPResponse(
          ending: request, head: result.response, body: result.data ?? Data(), error: result.error.flatMap(Self.cause))
        response.turnedIntoGetBy = redirectStatus
        // Alamofire's handler cannot throw, so a `Location` that it could not follow is reported here.
        _ = try request.redirected(by: response)
        return response
      } catch let error as URLError where redirectStatus != nil {
        throw HTTPError.connection(error, afterAnswer: true)
      }
    }

    /// Streams the reply. The session's adapters apply, but a failed status is the client's to retry.
    public func stream(_ request: HTTPRequest, to writer: HTTPStreamWriter) async throws {
      let request = try request.withBodyInMemory()
      let queue = session.rootQueue
      let turnedIntoGetBy = Locked<Int?>(nil)
      let (size, headCount) = (Locked(0), Locked(0))
      let ending = Promise<HTTPResponse>()
      let transfer = session.streamRequest(URLRequest(request), interceptor: interceptor)
        .redirect(using: Self.redirector(for: request, noting: turnedIntoGetBy))
        .cacheResponse(using: ResponseCacher.doNotCache)
      transfer.uploadProgress(queue: queue) { request.onUploadProgress?($0.fractionCompleted) }
      transfer.onHTTPResponse(on: queue) { head in
        headCount.withLock { $0 += 1 }
        // A retrier has sent it again after a break, and a second reply is no continuation of the first.
        guard headCount.withLock({ $0 }) == 1 else { return ending.resolve(.failure(URLError(.networkConnectionLost))) }
        var response = HTTPResponse(head)
        response.turnedIntoGetBy = turnedIntoGetBy.withLock { $0 }
        writer.begin(response)
      }
      transfer.responseStream(on: queue) { stream in
        switch stream.event {
        case .stream(.success(let bytes)):
          guard headCount.withLock({ $0 }) == 1 else { return }
          size.withLock { $0 += bytes.count }
          do { try writer.write(bytes) } catch { ending.resolve(.failure(error)) }
        case .complete(let end):
          ending.resolve(
            Result {
              try HTTPResponse(
                ending: request, head: end.response, body: Data(), streamedCount: size.withLock { $0 },
                error: end.error.flatMap(Self.cause))
            })
        }
      }
      if !session.startRequestsImmediately { transfer.resume() }
      defer { transfer.cancel() }
      // A transfer ends without the test clock, so it stays busy rather than parking.
      writer.begin(try await Work.$current.withValue(nil) { try await ending.value() })
    }

    private static func redirector(for request: HTTPRequest, noting turnedIntoGetBy: Locked<Int?>) -> Redirector {
      // Alamofire may keep the handler, which must not keep a file that was made for the request.
      let file = request.bodyFile.map { BodyContent.file($0, size: request.content?.size ?? 0, draft: nil) }
      return .modify { task, _, head in
        let next = redirect(task, head, sending: file)
        if let next, next.httpMethod != task.currentRequest?.httpMethod {
          turnedIntoGetBy.withLock { $0 = head.statusCode }
        }
        return next
      }
    }

    private static func isTooLarge(_ transfer: DataRequest, for request: HTTPRequest) -> Bool {
      (transfer.data?.count ?? 0) > request.maxResponseSize
        || transfer.response.map { HTTPResponse($0).announcesTooMuch(for: request) } ?? false
    }

    /// Redirects stay inside one Alamofire request, or its adapters would add their credentials to every hop.
    private static func redirect(_ task: URLSessionTask, _ head: HTTPURLResponse, sending file: BodyContent?)
      -> URLRequest?
    {
      guard let current = task.currentRequest, let url = current.url else { return nil }
      var sent = HTTPRequest(
        url: url, method: HTTPMethod(rawValue: current.httpMethod ?? "GET"),
        headers: HTTPHeaders(current.allHTTPHeaderFields ?? [:]))
      if !sent.method.isRetrieval { sent.content = file ?? task.originalRequest?.httpBody.map(BodyContent.bytes) }
      sent.timeout = .seconds(min(current.timeoutInterval, Double(Int32.max)))
      guard let next = try? sent.redirected(by: HTTPResponse(head)) else { return nil }
      #if canImport(FoundationNetworking)
        // Linux would follow it without the body. Not followed, it fails with its status.
        if next.content != nil { return nil }
      #endif
      return URLRequest(next)
    }

    /// What went wrong, or nil if it is only the status, which the key judges.
    private static func cause(of error: any Error) -> (any Error)? {
      switch error as? AFError {
      case .responseValidationFailed: return nil
      // A retrier often hands back the error that it was given, and is asked a second time about its own.
      case .sessionTaskFailed(let inner), .requestAdaptationFailed(let inner), .requestRetryFailed(let inner, _):
        return cause(of: inner)
      #if canImport(Security)
        case .serverTrustEvaluationFailed: return URLError(.serverCertificateUntrusted)
      #endif
      default: return error
      }
    }
  }
#endif
