import LoopbackServer

extension Library {
  private static let maxCommentLength: Int = 280

  /// Answers a signed-in user. It throws for a body that does not decode.
  mutating func answer(_ request: LoopbackServer.Request, for user: String) throws -> Reply {
    let segments: [Substring] = request.path.split(separator: "/")
    let id: Int = segments.lazy.compactMap { Int($0) }.first ?? 0
    let found: (any Encodable)?
    switch (request.method, segments.map { Int($0) == nil ? $0 : ":id" }.joined(separator: "/")) {
    case ("GET", "feed"): found = page(after: request.query["after"].flatMap { Int($0) }, for: user)
    case ("GET", "likes"): return listeners.add(user)
    case ("GET", "search"): found = search(request.query["q"] ?? "", for: user)
    case ("GET", "authors/:id"): found = authorName(id).map { ["name": $0] }
    case ("GET", "books/:id"): found = book(id, for: user)
    case ("GET", "books/:id/comments"): found = comments(onBook: id)
    case ("PUT", "books/:id/like"):
      guard let isLiked: Bool = try request.decode([String: Bool].self)["isLiked"] else { return .failure(400) }
      found = setLiked(isLiked, book: id, user: user)
    case ("POST", "books/:id/comments"):
      let comment: Comment = try request.decode()
      guard comment.text.count <= Self.maxCommentLength else { return .failure(422) }
      found = add(comment, toBook: id)
    default: found = nil
    }
    guard let found else { return .failure(404) }
    return try .json(found)
  }
}
