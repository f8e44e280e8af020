import Foundation
import QueryCore

extension Exchange {
  /// Fetches the value or page of `key`, conditionally if the cache holds one (RFC 9110, section 13).
  func fetch(for key: some QueryIdentity) async throws -> Endpoint.Result {
    let isConditional = request.headers["If-None-Match"] != nil || request.headers["If-Modified-Since"] != nil
    guard let context = QueryContext.current, request.method == .get, !isConditional else {
      return try result(of: await send())
    }
    guard let cached = context.cached(Endpoint.Result.self, for: key),
      let validator = Validator(stored: cached.validator, of: Endpoint.Result.self)
    else { return try recordedResult(of: await send(), for: key, in: context) }

    var conditional = self
    conditional.request.setConditions(from: validator)
    conditional.pipeline.validator = validator
    let reply = try await conditional.send()
    guard reply.status == 304 else { return try recordedResult(of: reply, for: key, in: context) }
    guard let renewed = validator.renewed(by: reply, to: sentRequest, now: time.date) else {
      // The body is not kept, so only a whole reply can be decoded anew.
      return try recordedResult(of: await send(), for: key, in: context)
    }
    context.record(validator: renewed.stored, isUnchanged: true, for: key)
    return cached.value
  }

  private var sentRequest: HTTPRequest { pipeline.record.request ?? request }

  private func recordedResult(of response: HTTPResponse, for key: some QueryIdentity, in context: QueryContext) throws
    -> Endpoint.Result
  {
    let reads = Locked<Set<String>>([])
    var watched = response
    watched.headers.reads = reads
    let value = try result(of: watched)
    let validator = Validator(
      of: Endpoint.Result.self, from: response, to: sentRequest, reading: reads.withLock { $0 }, now: time.date)
    context.record(validator: validator?.stored, isUnchanged: false, for: key)
    return value
  }
}

extension HTTPRequest {
  mutating func setConditions(from validator: Validator?) {
    headers["If-None-Match"] = validator?.entityTag
    headers["If-Modified-Since"] = validator?.lastModified
  }
}
