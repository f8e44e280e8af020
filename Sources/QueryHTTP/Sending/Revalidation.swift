import Foundation
import QueryCore

extension Exchange {
  /// Fetches the value or page of `key`, conditionally if the cache holds one (RFC 9110, section 13).
  func fetch(for key: some QueryIdentity) async throws -> Endpoint.Result {
    let isConditional = request.headers["If-None-Match"] != nil || request.headers["If-Modified-Since"] != nil
    guard let context = QueryContext.current, request.method == .get, !isConditional else {
      return try result(of: await send())
    }
    var response: HTTPResponse?
    if let cached = context.cached(Endpoint.Result.self, for: key),
      let validator = Validator(stored: cached.validator), validator.request == Validator.digest(request)
    {
      var conditional = self
      conditional.request.headers["If-None-Match"] = validator.entityTag
      conditional.request.headers["If-Modified-Since"] = validator.lastModified
      let reply = try await conditional.send()
      if reply.status != 304 {
        response = reply
      } else if validator.resource == Validator.digest(resourceOf: reply) {
        context.record(validator: cached.validator, isUnchanged: true, for: key)
        return cached.value
      }
    }
    let whole: HTTPResponse = if let response { response } else { try await send() }
    let value = try result(of: whole)
    context.record(validator: Validator(of: whole, to: request, now: time.date)?.stored, isUnchanged: false, for: key)
    return value
  }
}
