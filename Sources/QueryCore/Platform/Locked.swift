import Foundation

/// State that is reached only through its lock.
///
/// A `pthread_mutex`, because `Mutex` needs iOS 18, and because it is the same code on every platform.
package struct Locked<State>: @unchecked Sendable {  // Guarded by the buffer's mutex.
  private final class Buffer: ManagedBuffer<State, pthread_mutex_t> {
    deinit { withUnsafeMutablePointerToElements { _ = pthread_mutex_destroy($0) } }
  }

  private let buffer: ManagedBuffer<State, pthread_mutex_t>

  package init(_ state: State) {
    buffer = Buffer.create(minimumCapacity: 1) { buffer in
      buffer.withUnsafeMutablePointerToElements { _ = pthread_mutex_init($0, nil) }
      return state
    }
  }

  /// Runs `body` under the lock, which is not recursive.
  @inline(__always)
  package func withLock<Value>(_ body: (inout State) throws -> Value) rethrows -> Value {
    try buffer.withUnsafeMutablePointers { state, mutex in
      if pthread_mutex_trylock(mutex) != 0 { acquireContended(mutex) }
      defer { pthread_mutex_unlock(mutex) }
      return try body(&state.pointee)
    }
  }

  /// Stores a value and returns the old one, so that no `deinit` runs under the lock.
  @discardableResult
  package func exchange<Value>(_ path: WritableKeyPath<State, Value>, with value: Value) -> Value {
    withLock { state in
      defer { state[keyPath: path] = value }
      return state[keyPath: path]
    }
  }
}

/// A lock is held for about a microsecond, and sleeping on one costs several, so this keeps trying for a moment first.
/// The moment is bounded, as the holder may not be running.
@inline(never)
private func acquireContended(_ mutex: UnsafeMutablePointer<pthread_mutex_t>) {
  let deadline: Int64 = SystemClock.nanoseconds + 5_000
  while SystemClock.nanoseconds < deadline {
    if pthread_mutex_trylock(mutex) == 0 { return }
  }
  pthread_mutex_lock(mutex)
}
