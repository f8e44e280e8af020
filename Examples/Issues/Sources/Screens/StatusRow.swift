import SwiftUI
import SwiftUIQuery

/// Says why a query has nothing to show, or nothing new.
struct StatusRow<Value: Sendable>: View {
  @ObservedObject var query: QueryObserver<Value>

  var body: some View {
    if let error = query.error {
      ErrorText(error)
      Button("Try again") { Task { await query.refetch() } }
    } else if query.isLoading && !query.isPaused {
      ProgressView()
    }
  }
}
