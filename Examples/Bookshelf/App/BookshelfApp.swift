import SwiftUI

// Sources is a module of its own in this package, and part of the app's in Xcode.
#if canImport(Bookshelf)
  import Bookshelf
#endif

@main struct BookshelfApp: App {
  /// Set it in the scheme to the address that `swift run query-demo --serve` prints.
  private static let server: String = ProcessInfo.processInfo.environment["BOOKSHELF_SERVER"] ?? ""

  @StateObject private var account: Account = Account(
    server: server, directory: URL.applicationSupportDirectory.appendingPathComponent("Bookshelf"))

  var body: some Scene {
    WindowGroup { RootView(account: account) }
  }
}
