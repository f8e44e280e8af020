#if Alamofire
  import Alamofire
  import Foundation

  #if canImport(FoundationNetworking)
    import FoundationNetworking
  #endif

  /// A transport over the app's Alamofire `Session`, with its interceptors, trust manager and event monitors.
  ///
  /// The session's redirect and cache handlers are not used. It needs the package trait `Alamofire`.
  public struct AlamofireTransport: HTTPTransport {
    private let session: Session
    private let interceptor: (any RequestInterceptor)?

    /// A transport that sends through `session`, adding `interceptor` to the session's own.
    public init(session: Session = .default, interceptor: (any RequestInterceptor)? = nil) {
      self.session = session
      self.interceptor = interceptor
    }

    /// Sends the request. The session's retriers see every status from 400 up as a failure.
    public func send(_ request: HTTPRequest) async throws -> HTTPResponse {
      let queue = session.rootQueue
      let transfer = session.request(URLRequest(request), interceptor: interceptor)
        .redirect(using: Redirector(behavior: .modify(Self.redirect)))
        .cacheResponse(using: ResponseCacher.doNotCache)
        .validate(statusCode: 100..<400)
      transfer.uploadProgress(queue: queue) { request.onUploadProgress?($0.fractionCompleted) }
      transfer.downloadProgress(queue: queue) { [weak transfer] _ in
        if let transfer, Self.isTooLarge(transfer, for: request) { transfer.cancel() }
      }
      let task = transfer.serializingData(emptyResponseCodes: Set(100..<600))
      if !session.startRequestsImmediately { transfer.resume() }
      let result = await task.response
      if Self.isTooLarge(transfer, for: request) { throw HTTPError.tooLarge(limit: request.maxResponseSize) }
      return try HTTPResponse(
        ending: request, head: result.response, body: result.data ?? Data(), error: result.error.flatMap(Self.cause))
    }

    private static func isTooLarge(_ transfer: DataRequest, for request: HTTPRequest) -> Bool {
      (transfer.data?.count ?? 0) > request.maxResponseSize
        || transfer.response.map { HTTPResponse($0).announcesTooMuch(for: request) } ?? false
    }

    /// Redirects stay inside one Alamofire request, or its adapters would add their credentials to every hop.
    @Sendable private static func redirect(_ task: URLSessionTask, _: URLRequest, _ head: HTTPURLResponse)
      -> URLRequest?
    {
      guard let current = task.currentRequest, let url = current.url else { return nil }
      var sent = HTTPRequest(
        url: url, method: HTTPMethod(rawValue: current.httpMethod ?? "GET"),
        headers: HTTPHeaders(current.allHTTPHeaderFields ?? [:]))
      if !sent.method.isRetrieval { sent.body = task.originalRequest?.httpBody }
      sent.timeout = .seconds(min(current.timeoutInterval, Double(Int32.max)))
      guard let next = try? sent.redirected(by: HTTPResponse(head)) else { return nil }
      #if canImport(FoundationNetworking)
        // Linux would follow it without the body. Not followed, it fails with its status.
        if next.body != nil { return nil }
      #endif
      return URLRequest(next)
    }

    /// What went wrong, or nil if it is only the status, which the key judges.
    private static func cause(of error: AFError) -> (any Error)? {
      switch error {
      case .responseValidationFailed: return nil
      case .sessionTaskFailed(let cause), .requestAdaptationFailed(let cause): return cause
      case .requestRetryFailed(let cause, _): return cause
      #if canImport(Security)
        case .serverTrustEvaluationFailed: return URLError(.serverCertificateUntrusted)
      #endif
      default: return error
      }
    }
  }
#endif
