import SwiftUI
import SwiftUIQuery

/// The whole app.
public struct RootView: View {
  @ObservedObject private var account: Account

  /// The app for whoever is signed in to `account`, or else its sign-in screen.
  public init(account: Account) { self.account = account }

  public var body: some View {
    ZStack {
      if account.session == nil { SignInScreen() } else { SignedInTabs() }
    }
    .environmentObject(account)
    .queryClient(account.client)
  }
}

private struct SignedInTabs: View {
  @EnvironmentObject private var account: Account
  /// Drafts need their author, so the user is loaded, and saved, before the network can go.
  @Query(MeQuery()) private var me: QueryObserver<User>

  var body: some View {
    ZStack {
      if let user = me.data {
        TabView {
          NavigationStack { IssuesScreen(repository: account.repository, state: .open, me: user) }
            .tabItem { Label("Open", systemImage: "circle") }
          NavigationStack { IssuesScreen(repository: account.repository, state: .closed, me: user) }
            .tabItem { Label("Closed", systemImage: "checkmark.circle") }
          NavigationStack { OutboxScreen() }.tabItem { Label("Outbox", systemImage: "tray.and.arrow.up") }
          NavigationStack { ProfileScreen(client: account.client) }.tabItem { Label("Profile", systemImage: "person") }
        }
      } else {
        List {
          StatusRow(query: me)
          Button("Sign out") { Task { await account.signOut() } }
        }
      }
    }
    .attach(me)
  }
}
