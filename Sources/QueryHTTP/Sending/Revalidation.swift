import Foundation
import QueryCore

extension Exchange {
  /// Fetches the value or page of `key`, conditionally if the cache holds one (RFC 9110, section 13).
  func fetch(for key: some QueryIdentity) async throws -> Endpoint.Result {
    try await fetch(for: key, into: nil) { try result(of: $0) }
  }

  /// The same, with `read` in place of decoding. Where that puts the reply in a `file`, a validator holds only for the file
  /// as it left it.
  func fetch(for key: some QueryIdentity, into file: URL?, read: (HTTPResponse) async throws -> Endpoint.Result)
    async throws -> Endpoint.Result
  {
    let isConditional = request.headers["If-None-Match"] != nil || request.headers["If-Modified-Since"] != nil
    guard let context = QueryContext.current, request.method == .get, !isConditional else {
      return try await read(send())
    }
    func fileVersion() -> String { file.map { "\((try? FileReader($0).version) ?? "missing")\n" } ?? "" }

    func recordedResult(of response: HTTPResponse) async throws -> Endpoint.Result {
      let reads = Locked<Set<String>>([])
      var watched = response
      // What a download reads of the header fields does not go into its file.
      if file == nil { watched.headers.reads = reads }
      let value = try await read(watched)
      let validator = Validator(
        of: Endpoint.Result.self, from: response, to: sentRequest, reading: reads.withLock { $0 }, now: time.date)
      context.record(validator: validator.map { fileVersion() + $0.stored }, isUnchanged: false, for: key)
      return value
    }

    let version = fileVersion()
    guard let cached = context.cached(Endpoint.Result.self, for: key), cached.validator.hasPrefix(version),
      let validator = Validator(stored: String(cached.validator.dropFirst(version.count)), of: Endpoint.Result.self)
    else { return try await recordedResult(of: send()) }

    var conditional = self
    conditional.request.setConditions(from: validator)
    conditional.pipeline.validator = validator
    let reply = try await conditional.send()
    guard reply.status == 304 else { return try await recordedResult(of: reply) }
    guard let renewed = validator.renewed(by: reply, to: sentRequest, now: time.date), fileVersion() == version else {
      // The body is not kept, so only a whole reply can be decoded anew.
      return try await recordedResult(of: send())
    }
    context.record(validator: version + renewed.stored, isUnchanged: true, for: key)
    return cached.value
  }

  private var sentRequest: HTTPRequest { pipeline.record.request ?? request }
}

extension HTTPRequest {
  mutating func setConditions(from validator: Validator?) {
    headers["If-None-Match"] = validator?.entityTag
    headers["If-Modified-Since"] = validator?.lastModified
  }
}
