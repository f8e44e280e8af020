import Foundation
import QueryHTTP
import SwiftUI
import SwiftUIQuery

/// One issue. It works the same for one that Gitea does not have yet, and stays open while that is created.
struct IssueScreen: View {
  private let key: IssueQuery
  private let me: User
  @Query<Issue> private var issue: QueryObserver<Issue>

  /// The list's copy is on screen in the first frame. As initial data, unlike a placeholder, it takes edits while offline.
  init(repository: String, listed: Issue, me: User) {
    self.me = me
    key = IssueQuery(repository: repository, number: listed.number)
    _issue = Query(key, initialData: listed)
  }

  var body: some View {
    List {
      if let issue = issue.data {
        Text("\(issue.reference) by \(issue.user.name), \(issue.state.rawValue)").foregroundStyle(.secondary)
        Text(issue.body.unmarked)
        StateButton(repository: key.repository, issue: issue)
        AttachmentsSection(issue: key, attachments: issue.assets)
      }
      StatusRow(query: issue)
      CommentsSection(CommentsQuery(repository: key.repository, issue: key.number), me: me)
    }
    .navigationTitle(issue.data?.title ?? "")
    .attach(issue)
  }
}

private struct StateButton: View {
  private let issue: Issue
  @Mutation<Issue, Issue> private var setState: QueryPhase<Issue>

  init(repository: String, issue: Issue) {
    self.issue = issue
    _setState = Mutation(SetState(repository: repository, state: issue.state == .open ? .closed : .open))
  }

  var body: some View {
    Button(issue.state == .open ? "Close issue" : "Reopen issue") { $setState.mutate(parameter: issue) }
    ErrorText($setState.error)
  }
}

private struct AttachmentsSection: View {
  private let attachments: [Attachment]
  @EnvironmentObject private var account: Account
  @Mutation<QueryFile, Attachment> private var attach: QueryPhase<Attachment>
  @State private var choices: [URL] = []

  init(issue: IssueQuery, attachments: [Attachment]) {
    self.attachments = attachments
    _attach = Mutation(AttachFile(issue: issue))
  }

  var body: some View {
    Section("Files") {
      ForEach(attachments, id: \.self) { file in
        LabeledContent(file.name, value: file.size.map { "\($0) bytes" } ?? "Not sent yet")
      }
      if $attach.isPending, let progress = $attach.progress { ProgressView(value: progress) }
      ErrorText($attach.error)
      Button("Attach a file") { choices = account.documents() }
      ForEach(choices, id: \.self) { url in
        Button(url.lastPathComponent) {
          $attach.mutate(parameter: QueryFile(url))
          choices = []
        }
      }
    }
  }
}

private struct CommentsSection: View {
  private let me: User
  @Query<[Comment]> private var comments: QueryObserver<[Comment]>
  @Mutation<Comment, Comment> private var add: QueryPhase<Comment>
  @State private var text: String = ""

  init(_ key: CommentsQuery, me: User) {
    self.me = me
    _comments = Query(key)
    _add = Mutation(AddComment(comments: key))
  }

  var body: some View {
    Section("Comments") {
      ForEach(comments.data ?? []) { comment in
        LabeledContent(comment.body.unmarked, value: comment.id.isLocal ? "Not sent yet" : comment.user.name)
      }
      StatusRow(query: comments)
      TextField("Comment", text: $text)
      Button("Post") {
        $add.mutate(parameter: Comment(id: .local(), body: text, user: me))
        text = ""
      }
      .disabled(text.isEmpty)
      ErrorText($add.error)
    }
  }
}
