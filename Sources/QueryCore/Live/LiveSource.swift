/// A connection over which a server pushes changes: server-sent events, a WebSocket, a long poll or anything else.
///
/// ```swift
/// struct RoomSocket: LiveSource {
///   let room: Int
///   var covers: [QueryFilter] { [.key(Messages(room: room))] }
///
///   func run(_ channel: LiveChannel) async throws {
///     let messages = try await chat.join(room)
///     channel.didConnect()
///     for try await message in messages {
///       channel.write { $0.insertRow(message, into: .key(Messages(room: room)), at: .end) }
///     }
///   }
/// }
/// ```
///
/// The client keeps it running while a visible view, or a held ``LiveConnection``, follows it. Equal sources share one
/// connection.
public protocol LiveSource: Hashable, Sendable {
  /// The entries that it keeps up to date. They are refreshed when it may have missed a change.
  var covers: [QueryFilter] { get }

  /// Connects, calls ``LiveChannel/didConnect(resumed:)``, and writes what arrives until the task is cancelled.
  ///
  /// When it throws or returns, it is run again after a backoff, which a ``RetryAdvising`` error can lengthen or end.
  func run(_ channel: LiveChannel) async throws
}

/// The way into the cache for one run of a ``LiveSource``. Once that run has ended or been cancelled, it does nothing.
public struct LiveChannel: Sendable {
  let call: LiveCall
  let receiver: any LiveReceiver

  /// Says that the server will push every change from now on.
  ///
  /// What the source covers becomes stale, and is refreshed if it is on screen, as it may lack earlier changes.
  ///
  /// - Parameter resumed: The server replays what was missed, so nothing needs refreshing.
  public func didConnect(resumed: Bool = false) { receiver.didConnect(call, resumed: resumed) }

  /// Changes cached data, as ``QueryClient/write(_:)`` does.
  ///
  /// If `changes` throws, a push has been lost. Nothing is written, the connection shows the error, and what the source
  /// covers is refreshed. So it is safe to go on with `try?`.
  public func write(_ changes: (inout CacheWrites) throws -> Void) rethrows {
    try write(reaching: nil, changes)
  }
}

// MARK: For sources that resume

extension LiveChannel {
  /// How far the connection's earlier runs got.
  package var position: String? { call.position }

  /// Writes, and notes how far that takes the connection. A write that comes too late leaves the position too.
  package func write(reaching position: String?, _ changes: (inout CacheWrites) throws -> Void) rethrows {
    var writes = CacheWrites()
    do {
      try changes(&writes)
    } catch {
      receiver.didLosePush(call, reaching: position, error: error)
      throw error
    }
    receiver.write(writes.operations, for: call, reaching: position)
  }

  /// Sets the shortest wait before each later run, from which the backoff doubles.
  package func setRetryDelay(_ delay: Duration) { receiver.setRetryDelay(delay, for: call) }
}

/// What a channel asks of the engine.
protocol LiveReceiver: Sendable {
  func didConnect(_ call: LiveCall, resumed: Bool)
  func write(_ operations: [CacheWrites.Operation], for call: LiveCall, reaching position: String?)
  func didLosePush(_ call: LiveCall, reaching position: String?, error: any Error)
  func setRetryDelay(_ delay: Duration, for call: LiveCall)
}

/// An interceptor that also stands between the engine and the app's live sources.
package protocol LiveInterceptor: Interceptor {
  /// Called in place of each `source.run(channel)`.
  func run(_ source: any LiveSource, channel: LiveChannel) async throws
}
