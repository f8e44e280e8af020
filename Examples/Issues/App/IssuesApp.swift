import SwiftUI

// Sources is a module of its own in this package, and part of the app's in Xcode.
#if canImport(Issues)
  import Issues
#endif

@main struct IssuesApp: App {
  /// Set both in the scheme, such as to `https://gitea.example.com` and `ada/notes`.
  private static let server: String = ProcessInfo.processInfo.environment["GITEA_URL"] ?? ""
  private static let repository: String = ProcessInfo.processInfo.environment["GITEA_REPOSITORY"] ?? ""

  @StateObject private var account: Account = Account(
    server: server, repository: repository, directory: URL.applicationSupportDirectory.appendingPathComponent("Issues"),
    documents: URL.documentsDirectory)

  var body: some Scene {
    WindowGroup { RootView(account: account) }
  }
}
