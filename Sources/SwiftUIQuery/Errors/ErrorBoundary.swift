import Combine
import SwiftUI

extension View {
  /// Replaces this view with an error message and a Retry button when a query inside throws.
  ///
  /// A query throws if its `throwOnError` says so, and any view can send an error through `\.reportError`. The
  /// nearest boundary takes it. A wrapper does not see a boundary in its own view's `body` unless `attach(_:)` comes
  /// before it.
  ///
  /// - Parameter reset: Runs on retrying, before the failed queries fetch again and the view returns.
  public func errorBoundary(reset: @escaping @MainActor () -> Void = {}) -> some View {
    errorBoundary(reset: reset, fallback: DefaultFallback.init)
  }

  /// Replaces this view with your own fallback when a query inside throws.
  ///
  /// - Parameters:
  ///   - reset: Runs on retrying, before the failed queries fetch again and the view returns.
  ///   - fallback: Shows the first error, and is given the action that retries. Its own errors go to the next boundary.
  public func errorBoundary<Fallback: View>(
    reset: @escaping @MainActor () -> Void = {},
    @ViewBuilder fallback:
      @escaping @MainActor (_ error: any Error, _ retry: @escaping @MainActor () -> Void) ->
      Fallback
  ) -> some View {
    modifier(ErrorBoundary(reset: reset, fallback: fallback))
  }
}

private struct ErrorBoundary<Fallback: View>: ViewModifier {
  let reset: @MainActor () -> Void
  let fallback: @MainActor (any Error, @escaping ErrorSink.Retry) -> Fallback

  @Environment(\.queryEnvironment) private var environment: QueryEnvironment
  @StateObject private var latch: ErrorLatch = ErrorLatch()

  func body(content: Content) -> some View {
    if let error = latch.error(under: environment.providedClient) {
      fallback(error) {
        reset()
        latch.retry()
      }
    } else {
      content.environment(\.queryEnvironment.boundary, latch.sink)
    }
  }
}

/// Holds a boundary's error until the user retries. The views that reported it are gone meanwhile.
@MainActor private final class ErrorLatch: @preconcurrency ObservableObject {
  let objectWillChange: ObservableObjectPublisher = ObservableObjectPublisher()
  private(set) lazy var sink: ErrorSink = ErrorSink { [weak self] in self?.hold($0, retry: $1) }

  private var error: (any Error)?
  private var retries: [ErrorSink.Retry] = []
  private var client: QueryClient?

  /// One account's error is not shown to the next.
  func error(under newClient: QueryClient?) -> (any Error)? {
    if newClient !== client { (client, error, retries) = (newClient, nil, []) }
    return error
  }

  /// The fetches start first, so the returning views find them running instead of the old failure.
  func retry() {
    let due = retries
    objectWillChange.send()
    (error, retries) = (nil, [])
    for retry in due { retry() }
  }

  private func hold(_ newError: any Error, retry: ErrorSink.Retry?) {
    if let retry { retries.append(retry) }
    guard error == nil else { return }
    let account = client
    // SwiftUI may render an animated change before this returns, and that may bring another client.
    objectWillChange.send()
    if client === account { error = newError }
  }
}

private struct DefaultFallback: View {
  let error: any Error
  let retry: @MainActor () -> Void

  var body: some View {
    VStack(spacing: 12) {
      Text("Something went wrong").font(.headline)
      Text(error.localizedDescription).foregroundStyle(.secondary).multilineTextAlignment(.center)
      Button("Retry", action: retry).buttonStyle(.bordered)
    }
    .padding()
  }
}
