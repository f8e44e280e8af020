/// The writing end of a stream whose slow reader skips to the newest value.
///
/// Unlike a reader of `AsyncStream`'s own buffer, this one waits on a ``Promise``, so a test knows when it is idle.
package final class LatestValue<Value: Sendable>: Sendable {
  private struct State {
    var unread: Value?
    /// Empty while there is an unread value.
    var readers: [Promise<Value?>] = []
    var isFinished: Bool = false
  }

  /// Only the stream holds it, so it goes when that is released or its task is cancelled.
  private final class Lifetime: Sendable {
    private let onEnd: @Sendable () -> Void

    init(onEnd: @escaping @Sendable () -> Void) { self.onEnd = onEnd }
    deinit { onEnd() }
  }

  private let state: Locked<State> = Locked(State())

  package init() {}

  /// The reading end. Make only one.
  package func stream(onEnd: @escaping @Sendable () -> Void) -> AsyncStream<Value> {
    let lifetime = Lifetime(onEnd: onEnd)
    return AsyncStream { [self] in
      defer { withExtendedLifetime(lifetime) {} }
      return await next()
    }
  }

  /// Hands the value to a waiting reader, or else keeps it in place of any unread one.
  package func send(_ value: Value) {
    // What is displaced is released outside the lock.
    let (reader, displaced): (Promise<Value?>?, Value?) = state.withLock { state in
      guard !state.isFinished else { return (nil, nil) }
      guard state.readers.isEmpty else { return (state.readers.removeFirst(), nil) }
      defer { state.unread = value }
      return (nil, state.unread)
    }
    withExtendedLifetime(displaced) { reader?.resolve(.success(value)) }
  }

  /// Ends the stream, after any unread value.
  package func finish() {
    state.exchange(\.isFinished, with: true)
    for reader in state.exchange(\.readers, with: []) { reader.resolve(.success(nil)) }
  }

  private func next() async -> Value? {
    let reader: Promise<Value?> = Promise()
    let (unread, waits) = state.withLock { state in
      let waits = state.unread == nil && !state.isFinished
      if waits { state.readers.append(reader) }
      return (state.unread.take(), waits)
    }
    guard waits else { return unread }
    do {
      return try await reader.value()
    } catch {
      finish()
      return nil
    }
  }
}
