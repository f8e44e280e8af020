import SwiftUI

/// All that a query takes from the environment, so that a wrapper reads one value.
struct QueryEnvironment: Equatable, Sendable {
  var providedClient: QueryClient?
  var boundary: ErrorSink?
  var usesObservation: Bool = {
    if #available(iOS 17, macOS 14, tvOS 17, watchOS 10, *) { true } else { false }
  }()

  var client: QueryClient { providedClient ?? QueryClientProvider.shared.queryClient }

  static func == (lhs: Self, rhs: Self) -> Bool {
    lhs.providedClient === rhs.providedClient && lhs.boundary === rhs.boundary
      && lhs.usesObservation == rhs.usesObservation
  }
}

extension EnvironmentValues {
  private enum Key: EnvironmentKey {
    static let defaultValue: QueryEnvironment = QueryEnvironment()
  }

  var queryEnvironment: QueryEnvironment {
    get { self[Key.self] }
    set { self[Key.self] = newValue }
  }

  /// The client of the queries and mutations in this view. By default, that of `QueryClientProvider.shared`.
  public var queryClient: QueryClient {
    get { queryEnvironment.client }
    set { queryEnvironment.providedClient = newValue }
  }

  /// Sends an error to the nearest error boundary. Call it from an action or a task, not from `body`.
  ///
  /// A closure that you set takes the place of a boundary, and also gets the errors that queries throw.
  public var reportError: @MainActor (any Error) -> Void {
    get {
      { [environment = queryEnvironment] error in
        guard let boundary = environment.boundary else {
          return environment.client.environment.warn(
            "reportError was called outside any error boundary, so nothing shows this error: \(type(of: error)).")
        }
        boundary.receive(error, nil)
      }
    }
    set { queryEnvironment.boundary = ErrorSink { error, _ in newValue(error) } }
  }
}

extension View {
  /// Makes queries redraw as they do before iOS 17, for tests of that path.
  package func withoutObservation(_ isOff: Bool = true) -> some View {
    transformEnvironment(\.queryEnvironment.usesObservation) { $0 = $0 && !isOff }
  }
}
