/// Holds the client that views use when none is put in their environment.
public final class QueryClientProvider: Sendable {
  /// The app's provider.
  public static let shared: QueryClientProvider = QueryClientProvider()

  /// A client with the default options and the system's monitors.
  public let queryClient: QueryClient = QueryClient()

  private init() {}
}
