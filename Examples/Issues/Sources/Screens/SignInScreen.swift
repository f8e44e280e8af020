import SwiftUI
import SwiftUIQuery

struct SignInScreen: View {
  @EnvironmentObject private var account: Account
  @Mutation(SignIn()) private var signIn: QueryPhase<SignIn.Token>
  @State private var credentials: Credentials = Credentials()

  var body: some View {
    Form {
      TextField("User", text: $credentials.login).autocorrectionDisabled()
      SecureField("Password", text: $credentials.password)
      Button("Sign in") {
        let login = credentials.login
        $signIn.mutate(
          parameter: credentials,
          callbacks: MutationCallbacks(onSuccess: { account.signIn(Session(login: login, token: $0.sha1)) }))
      }
      .disabled($signIn.isPending || credentials.login.isEmpty)
      ErrorText($signIn.error)
    }
  }
}
