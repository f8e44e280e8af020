import SwiftUI
import SwiftUIQuery

/// The open issues, or the closed ones.
struct IssuesScreen: View {
  private let repository: String
  private let state: Issue.State
  private let me: User
  @InfiniteQuery<IssuePage, String> private var issues: InfiniteQueryObserver<IssuePage, String>
  @State private var isComposing: Bool = false

  init(repository: String, state: Issue.State, me: User) {
    self.repository = repository
    self.state = state
    self.me = me
    _issues = InfiniteQuery(IssuesQuery(repository: repository, state: state))
  }

  var body: some View {
    let rows = issues.data?.rows ?? []
    List {
      ForEach(rows) { issue in
        NavigationLink(value: issue) { LabeledContent("\(issue.reference) \(issue.title)", value: issue.user.name) }
          .loadsNextPage(of: issues, row: issue, in: rows, threshold: 2)
      }
      StatusRow(query: issues)
    }
    .refreshable { await issues.refetch() }
    .navigationTitle(state == .open ? "Open issues" : "Closed issues")
    .navigationDestination(for: Issue.self) { IssueScreen(repository: repository, listed: $0, me: me) }
    .toolbar { Button("New issue") { isComposing = true } }
    .sheet(isPresented: $isComposing) { NavigationStack { NewIssueScreen(repository: repository, me: me) } }
    .attach(issues)
  }
}
