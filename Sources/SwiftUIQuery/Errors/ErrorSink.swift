/// Where errors go: a boundary, or the app's own `reportError`.
final class ErrorSink: Sendable {
  typealias Retry = @MainActor () -> Void

  /// Takes an error and, if it is a query's, the way to fetch that query again.
  let receive: @MainActor (any Error, Retry?) -> Void

  init(_ receive: @escaping @MainActor (any Error, Retry?) -> Void) { self.receive = receive }
}
