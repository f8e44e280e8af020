import QueryCore

/// A live source that is a stream of server-sent events.
///
/// ```swift
/// struct RoomEvents: HttpEventSource {
///   let room: Int
///   var url: String { "/rooms/\(room)/events" }
///   var covers: [QueryFilter] { [.key(Messages(room: room))] }
///
///   func write(_ event: ServerEvent, to cache: inout CacheWrites) throws {
///     cache.insertRow(try event.decode(Message.self), into: .key(Messages(room: room)), at: .end)
///   }
/// }
/// ```
///
/// After a break it connects again, with the last event's id as `Last-Event-ID`. A connection that stays silent for
/// `timeout` counts as broken, so have the server send a comment more often than that. `deadline` limits only connecting.
public protocol HttpEventSource: LiveSource, HTTPEndpoint where Result == NoContent {
  /// Whether the server sends what was missed when it is given a `Last-Event-ID`. By default it is taken to.
  ///
  /// Make it false for a server that numbers its events but keeps none, so that each break is made up for by a refresh.
  var replaysMissedEvents: Bool { get }

  /// Turns an event into changes to the cache, off the main actor.
  ///
  /// If it throws, the connection shows the error, what the source covers is refreshed, and the stream goes on.
  func write(_ event: ServerEvent, to cache: inout CacheWrites) throws
}

extension HttpEventSource {
  /// `GET`.
  public var method: HTTPMethod { .get }

  /// True.
  public var replaysMissedEvents: Bool { true }

  /// Connects with the HTTP configuration of the client that follows the source, and writes each event.
  public func run(_ channel: LiveChannel) async throws {
    // An id with a control character cannot go in a header, and a refresh then takes the place of resuming.
    let lastID = channel.position.flatMap { $0.utf8.contains(where: \.isControlCharacter) ? nil : $0 }
    do {
      try await run(channel, after: lastID)
    } catch let error as HTTPError {
      let refusesID = lastID != nil && [400, 410, 431].contains(error.status)
      // Resuming from the same place would fail in the same way, so a refresh makes up for what is skipped.
      if refusesID || error.kind == .responseTooLarge { channel.write(reaching: nil) { _ in } }
      guard refusesID else { throw error }
      try await run(channel, after: nil)
    }
  }

  private func run(_ channel: LiveChannel, after lastID: String?) async throws {
    var exchange = try await Exchange(self, url: url, body: nil, delivery: .events)
    if let lastID { exchange.request.headers["Last-Event-ID"] = lastID }
    exchange.request.headers["Cache-Control"] = exchange.request.headers["Cache-Control"] ?? "no-cache"
    var events = try await exchange.events(needsStream: true)
    events.deadline = .never
    channel.didConnect(resumed: lastID != nil && replaysMissedEvents)

    var iterator = events.makeAsyncIterator(after: lastID)
    while let item = try await iterator.nextItem() {
      switch item {
      // The channel has dealt with an error.
      case .event(let event): try? channel.write(reaching: event.id) { try write(event, to: &$0, of: events) }
      case .id(let id): channel.write(reaching: id) { _ in }
      case .retry(let delay): channel.setRetryDelay(min(delay, exchange.pipeline.configuration.maxRetryAfter))
      }
    }
  }

  private func write(_ event: ServerEvent, to cache: inout CacheWrites, of events: ServerEvents) throws {
    do { try write(event, to: &cache) } catch let error as HTTPError { throw events.complete(error) }
  }
}
