import Foundation
import LoopbackServer

/// The readers whose event streams are open.
struct Listeners {
  private var open: [(user: String, texts: AsyncStream<String>.Continuation)] = []

  /// A stream that has every event from now on.
  mutating func add(_ user: String) -> Reply {
    let (texts, continuation) = AsyncStream<String>.makeStream()
    open.append((user, continuation))
    let response = LoopbackServer.Response.events { writer in
      // Without these, the app would take a quiet stream for a dead one.
      let heartbeat = Task {
        while true {
          continuation.yield(":\n")
          try await Task.sleep(for: .seconds(30))
        }
      }
      defer {
        heartbeat.cancel()
        continuation.finish()
      }
      for await text in texts { try await writer.chunk(text) }
    }
    return Reply(outcome: "200", response: response)
  }

  /// Sends each reader a book as they would fetch it, and forgets those who have left.
  mutating func send(_ book: (_ user: String) -> Library.Book?) {
    open.removeAll { user, texts in
      guard let json = book(user).flatMap({ try? JSONEncoder().encode($0) }) else { return false }
      let result = texts.yield("data: \(String(decoding: json, as: UTF8.self))\n\n")
      return if case .terminated = result { true } else { false }
    }
  }
}
