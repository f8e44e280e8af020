import QueryHTTP
import SwiftUI

/// Shows what Gitea said, such as `[Title]: Required`, or else the error's own words. Without an error it is empty.
struct ErrorText: View {
  private let error: (any Error)?

  init(_ error: (any Error)?) { self.error = error }

  var body: some View {
    if let error {
      Text(Refusal((error as? HTTPError)?.response?.body)?.message ?? error.localizedDescription).foregroundStyle(.red)
    }
  }
}
