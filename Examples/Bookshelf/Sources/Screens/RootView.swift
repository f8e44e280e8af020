import QueryDevtools
import SwiftUI
import SwiftUIQuery

/// The whole app.
public struct RootView: View {
  @ObservedObject private var account: Account

  /// The app for whoever is signed in to `account`, or else its sign-in screen.
  public init(account: Account) { self.account = account }

  public var body: some View {
    ZStack {
      switch account.state {
      case .signedOut(let notice): SignInScreen(notice: notice)
      case .signedIn: SignedInTabs()
      case .signingOut: ProgressView()
      }
    }
    .environmentObject(account)
    .queryClient(account.client)
    #if DEBUG
      .queryInspector(account.client)
    #endif
  }
}

private struct SignedInTabs: View {
  /// One connection keeps the likes on every screen up to date.
  @LiveUpdates(LikeEvents()) private var likes: LiveConnection

  var body: some View {
    TabView {
      NavigationStack { FeedScreen() }.tabItem { Label("Feed", systemImage: "books.vertical") }
      NavigationStack { SearchScreen() }.tabItem { Label("Search", systemImage: "magnifyingglass") }
    }
    .safeAreaInset(edge: .top) {
      UnsentBanner()
      if likes.status == .failed { Button("Resume live likes") { likes.reconnect() }.font(.footnote) }
    }
  }
}

private struct UnsentBanner: View {
  @PendingMutationCount(filter: .where(\.isPaused)) private var count: Int

  var body: some View {
    if count > 0 { Text("Changes waiting to be sent: \(count)").font(.footnote) }
  }
}
