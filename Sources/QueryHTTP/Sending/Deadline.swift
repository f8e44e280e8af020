import Foundation
import QueryCore

#if canImport(FoundationNetworking)
  import FoundationNetworking
#endif

extension TimeSource {
  /// Runs `operation`, and cancels it at `deadline`. It then fails as a timeout, for `reason`.
  func run<Value: Sendable>(
    until deadline: Instant, reason: String, _ operation: @escaping @Sendable () async throws -> Value
  ) async throws -> Value {
    guard deadline != .never else { return try await operation() }
    // The alarm and the cancellation handler are in place before the task can sleep, so a test never runs past either.
    let isSet = Promise<Void>()
    let task = Task {
      try await Work.$current.withValue(nil) { try await isSet.value() }
      return try await operation()
    }
    let hasRung = Locked(false)
    let alarm = makeAlarm {
      hasRung.withLock { $0 = true }
      task.cancel()
    }
    defer { withExtendedLifetime(alarm) {} }
    alarm.set(to: deadline)
    do {
      return try await withTaskCancellationHandler {
        isSet.resolve(.success(()))
        return try await task.value
      } onCancel: {
        task.cancel()
      }
    } catch {
      guard hasRung.withLock({ $0 }), !Task.isCancelled else { throw error }
      throw HTTPError.connection(URLError(.timedOut), reason: reason)
    }
  }
}
