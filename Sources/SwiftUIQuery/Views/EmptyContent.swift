import SwiftUI

extension View {
  /// SwiftUI never evaluates a view that is empty by its type, so only its initializer can say that its query is idle.
  static func warnIfEmpty(_ content: (some View).Type) {
    #if DEBUG
      guard content == EmptyView.self else { return }
      QueryClientProvider.shared.queryClient.environment.warn(
        "\(Self.self) has no content, so its query never starts. Show a view, or call prefetchQuery from a task.")
    #endif
  }
}
