#if canImport(os)
  import os
#else
  import Foundation
#endif

/// State that is reached only through its lock. `Mutex` would do the same, but needs iOS 18.
package struct Locked<State>: @unchecked Sendable {  // Guarded by `lock`.
  #if canImport(os)
    private let lock: OSAllocatedUnfairLock<State>
  #else
    private let lock: PosixLock<State>
  #endif

  package init(_ state: State) { lock = .init(uncheckedState: state) }

  /// Runs `body` under the lock, which is not recursive.
  package func withLock<Value>(_ body: (inout State) throws -> Value) rethrows -> Value {
    try lock.withLockUnchecked(body)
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

#if !canImport(os)
  /// What `OSAllocatedUnfairLock` is on Apple's systems: a lock and its state in one allocation.
  private struct PosixLock<State> {
    private final class Buffer: ManagedBuffer<State, pthread_mutex_t> {
      deinit { withUnsafeMutablePointerToElements { _ = pthread_mutex_destroy($0) } }
    }

    private let buffer: ManagedBuffer<State, pthread_mutex_t>

    init(uncheckedState state: State) {
      buffer = Buffer.create(minimumCapacity: 1) { buffer in
        buffer.withUnsafeMutablePointerToElements { _ = pthread_mutex_init($0, nil) }
        return state
      }
    }

    func withLockUnchecked<Value>(_ body: (inout State) throws -> Value) rethrows -> Value {
      try buffer.withUnsafeMutablePointers { state, mutex in
        pthread_mutex_lock(mutex)
        defer { pthread_mutex_unlock(mutex) }
        return try body(&state.pointee)
      }
    }
  }
#endif
