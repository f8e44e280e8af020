import Observation
import SwiftUI
import SwiftUIQuery

/// A model holds observers where a view would use the wrappers. Views redraw for what they read through it.
@MainActor @Observable final class ProfileModel {
  /// What has been typed, if anything has.
  private var typedName: String?
  private let me: QueryObserver<User>
  private let rename: MutationObserver<User, Rename.Settings>

  init(client: QueryClient) {
    me = QueryObserver(client: client, key: MeQuery())
    rename = MutationObserver(client: client, key: Rename())
  }

  var name: String {
    get { typedName ?? me.data?.fullName ?? "" }
    set { typedName = newValue }
  }

  var title: String { me.data?.name ?? "" }
  var error: (any Error)? { rename.error }

  func appear() { me.subscribe() }
  func disappear() { me.unsubscribe() }

  func save() {
    guard var user = me.data else { return }
    user.fullName = name
    rename.mutate(parameter: user)
  }
}

struct ProfileScreen: View {
  @EnvironmentObject private var account: Account
  @State private var model: ProfileModel

  init(client: QueryClient) { _model = State(initialValue: ProfileModel(client: client)) }

  var body: some View {
    Form {
      TextField("Full name", text: $model.name)
      ErrorText(model.error)
      Button("Save") { model.save() }
      Button("Sign out") { Task { await account.signOut() } }
    }
    .navigationTitle(model.title)
    .onAppear { model.appear() }
    .onDisappear { model.disappear() }
  }
}
