import QueryPersistence
import SwiftUI
import SwiftUIQuery

struct CommentsSection: View {
  private let bookID: Int
  @Query<[Comment]> private var comments: QueryObserver<[Comment]>
  @Mutation<Comment, Comment> private var add: QueryPhase<Comment>
  @Environment(\.queryClient) private var client: QueryClient
  @State private var draft: String = ""
  @State private var outbox: [OutboxItem] = []

  init(bookID: Int) {
    self.bookID = bookID
    _comments = Query(CommentsQuery(bookID: bookID))
    _add = Mutation(AddComment(bookID: bookID))
  }

  var body: some View {
    Section("Comments") {
      ForEach(comments.data ?? []) { comment in
        HStack {
          Text(comment.text)
          if comment.postedAt == nil { Text("(not sent yet)").font(.caption).foregroundStyle(.secondary) }
        }
      }
      StatusRow(query: comments)
      ForEach(outbox.filter { $0.status == .failed && $0.key(as: AddComment.self)?.bookID == bookID }) { failedRow($0) }
      composer.task {
        guard let store = client.store else { return }
        for await items in store.outboxUpdates { outbox = items }
      }
    }
  }

  private var composer: some View {
    HStack {
      TextField("Comment", text: $draft)
      Button("Post") {
        $add.mutate(parameter: Comment(id: UUID(), text: draft))
        draft = ""
      }
      .buttonStyle(.bordered)
      .disabled(draft.isEmpty)
    }
  }

  /// A comment that failed for good stays in the outbox, so that the user's words are not lost.
  private func failedRow(_ item: OutboxItem) -> some View {
    HStack {
      Text("Not posted: \(item.parameter(of: AddComment.self)?.text ?? "")").foregroundStyle(.red)
      Button("Send again") { client.store?.retry(item.id) }
      Button("Discard", role: .destructive) { client.store?.discard(item.id) }
    }
    .buttonStyle(.bordered)
  }
}
