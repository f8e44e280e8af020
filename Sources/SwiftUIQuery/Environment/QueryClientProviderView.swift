import SwiftUI

extension View {
  /// Gives the views inside a client, as `\.queryClient` and as an environment object.
  ///
  /// Passing another client, as on switching account, moves every query to it in the same render. Keep the client
  /// outside `body`, or each redraw starts an empty cache.
  public func queryClient(_ client: QueryClient) -> some View {
    environment(\.queryClient, client).environmentObject(client)
  }
}

/// Gives its content a client, as the `queryClient(_:)` modifier does.
public struct QueryClientProviderView<Content: View>: View {
  private let client: QueryClient?
  private let content: Content

  /// Without a client, it provides that of `QueryClientProvider.shared`.
  public init(queryClient: QueryClient? = nil, @ViewBuilder content: () -> Content) {
    client = queryClient
    self.content = content()
  }

  /// The content, with the client in its environment.
  public var body: some View { content.queryClient(client ?? QueryClientProvider.shared.queryClient) }
}
