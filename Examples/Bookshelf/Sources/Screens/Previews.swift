#if DEBUG
  import QueryTesting
  import SwiftUI
  import SwiftUIQuery

  /// A section in each of its states, without a server.
  public struct CommentsPreviews: PreviewProvider {
    private struct Outage: LocalizedError {
      var errorDescription: String? { "The server is down." }
    }

    private static let comments: [Comment] = [Comment(id: UUID(), text: "A fine book.", postedAt: Date())]
    private static var section: some View { List { CommentsSection(bookID: 1) } }

    public static var previews: some View {
      section.queryClient(.preview(.loading))
      section.queryClient(.preview(.failure(Outage())))
      section.queryClient(.preview { $0.reply(to: CommentsQuery.self, with: .value(comments)) })
    }
  }
#endif
