import QueryHTTP

/// The server pushes a book whenever anyone likes or unlikes it.
struct LikeEvents: HttpEventSource {
  var url: String { "/likes" }

  /// This server replays nothing, so these are refreshed each time that the stream connects.
  var covers: [QueryFilter] { [.type(FeedQuery.self), .type(BookQuery.self), .type(SearchQuery.self)] }

  func write(_ event: ServerEvent, to cache: inout CacheWrites) throws { cache.replaceRow(try event.decode(Book.self)) }
}
