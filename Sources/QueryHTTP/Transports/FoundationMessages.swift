import Foundation

#if canImport(FoundationNetworking)
  import FoundationNetworking
#endif

extension URLRequest {
  init(_ request: HTTPRequest) {
    // A cached answer would pass for a refetch, and would hide the 304 of a conditional request.
    self.init(url: request.url, cachePolicy: .reloadIgnoringLocalCacheData)
    // Linux would truncate it to whole seconds.
    timeoutInterval = (request.boundedTimeout / .seconds(1)).rounded(.up)
    httpMethod = request.method.rawValue
    if request.bodyFile == nil { httpBody = request.body }
    for (name, value) in request.headers { setValue(value, forHTTPHeaderField: name) }
  }
}

extension URLSession {
  func task(for request: HTTPRequest) -> URLSessionTask {
    guard case .file(let file, let size, _) = request.content else { return dataTask(with: URLRequest(request)) }
    var head = URLRequest(request)
    head.setValue("\(size)", forHTTPHeaderField: "Content-Length")
    #if canImport(FoundationNetworking)
      // Linux reads an upload task's file in a way that fragments the heap, by 12 MB for a file of 200 MB.
      head.httpBodyStream = InputStream(url: file)
      // A blank value keeps libcurl from sending the stream in chunks, which many servers refuse.
      head.setValue(" ", forHTTPHeaderField: "Transfer-Encoding")
      return dataTask(with: head)
    #else
      return uploadTask(with: head, fromFile: file)
    #endif
  }
}

extension HTTPHeaders {
  init(foundation fields: [AnyHashable: Any]) {
    self.init(fields.compactMap { name, value in (name as? String).map { (key: $0, value: "\(value)") } })
  }
}

extension HTTPResponse {
  init(_ head: HTTPURLResponse, body: Data = Data()) {
    self.init(
      status: head.statusCode, headers: HTTPHeaders(foundation: head.allHeaderFields), body: body, url: head.url)
  }

  /// The size that the body will have, where the head says so.
  func announcedSize(for request: HTTPRequest) -> Int64? {
    let hasBody = request.method != .head && status != 204 && status != 304
    let isPlain = headers["Content-Encoding"] == nil && headers["Transfer-Encoding"] == nil
    return hasBody && isPlain ? headers["Content-Length"].flatMap { Int64($0) } : nil
  }

  func announcesTooMuch(for request: HTTPRequest) -> Bool {
    (announcedSize(for: request) ?? 0) > Int64(request.maxResponseSize)
  }
}

extension HTTPResponse {
  /// The reply of a finished task. Throws unless it arrived whole. `streamedCount` bytes were passed on, and not kept.
  init(ending request: HTTPRequest, head: HTTPURLResponse?, body: Data, streamedCount: Int = 0, error: (any Error)?)
    throws
  {
    let size = body.count + streamedCount
    if (error as? URLError)?.code == .httpTooManyRedirects { throw HTTPError.tooManyRedirects }
    guard let head else { throw error ?? URLError(.badServerResponse) }
    if let error {
      let code: URLError.Code? = (error as? URLError)?.code
      throw code == nil || code == .timedOut ? error : HTTPError.cutOff(after: size)
    }
    self.init(head, body: body)
    // A redirect that is not followed may be handed over without its body.
    if !(300..<400).contains(status), Int64(size) < announcedSize(for: request) ?? 0 {
      throw HTTPError.cutOff(after: size)
    }
  }
}
