import QueryPersistence
import SwiftUI
import SwiftUIQuery

/// A form that turns into its issue at once, and back into the form if Gitea refuses that.
struct NewIssueScreen: View {
  private let repository: String
  @EnvironmentObject private var account: Account
  @Environment(\.dismiss) private var dismiss: DismissAction
  @Mutation<Issue, Issue> private var create: QueryPhase<Issue>
  @State private var draft: Issue

  init(repository: String, me: User) {
    self.repository = repository
    _create = Mutation(CreateIssue(repository: repository))
    _draft = State(initialValue: Issue(number: .local(), user: me))
  }

  var body: some View {
    ZStack {
      if let submitted = $create.parameter, !$create.isError {
        IssueScreen(repository: repository, listed: submitted, me: draft.user)
      } else {
        form
      }
    }
    .toolbar { Button("Done") { dismiss() } }
  }

  private var form: some View {
    Form {
      TextField("Title", text: $draft.title)
      TextField("Description", text: $draft.body)
      ErrorText($create.error)
      // With the same local id, it takes the place of a version that was refused.
      Button("Create") { $create.mutate(parameter: draft) }
    }
    .navigationTitle("New issue")
  }
}
