import QueryHTTP
import SwiftUI
import SwiftUIQuery

struct SignInScreen: View {
  let notice: String?

  @EnvironmentObject private var account: Account
  @Mutation(SignIn()) private var signIn: QueryPhase<Session>
  @State private var credentials: Credentials = Credentials()

  var body: some View {
    Form {
      if let notice { Text(notice) }
      TextField("Name", text: $credentials.user).autocorrectionDisabled()
      SecureField("Password", text: $credentials.password)
      Button("Sign in") {
        $signIn.mutate(parameter: credentials, callbacks: MutationCallbacks(onSuccess: { account.signIn($0) }))
      }
      .disabled($signIn.isPending || credentials.user.isEmpty)
      if case .error(let error) = signIn {
        Text((error as? HTTPError)?.status == 401 ? "Wrong name or password." : error.localizedDescription)
          .foregroundStyle(.red)
      }
    }
  }
}
