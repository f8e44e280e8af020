import SwiftUI
import SwiftUIQuery

struct BookScreen: View {
  private let listed: Book
  @Query<Book> private var book: QueryObserver<Book>

  /// The list's copy is on screen in the first frame, while the whole book loads.
  init(listed: Book) {
    self.listed = listed
    _book = Query(BookQuery(id: listed.id), initialData: listed)
  }

  var body: some View {
    List {
      AuthorRow(id: book.data?.authorID)
      LikeButton(bookID: listed.id)
      StatusRow(query: book)
      CommentsSection(bookID: listed.id)
    }
    .navigationTitle(book.data?.title ?? listed.title)
    .attach(book)
  }
}

/// A dependent query: with a nil key it waits, idle, for the book to name its author.
private struct AuthorRow: View {
  @Query<Author> private var author: QueryObserver<Author>

  init(id: Int?) { _author = Query(id.map(AuthorQuery.init)) }

  var body: some View {
    if let name = author.data?.name { Text("by \(name)") } else { StatusRow(query: author) }
  }
}

/// It asks for the book itself, and so shares the screen's entry and its request.
private struct LikeButton: View {
  @Query<Book> private var book: QueryObserver<Book>
  @Mutation<Bool, Book> private var setLiked: QueryPhase<Book>

  init(bookID: Int) {
    _book = Query(BookQuery(id: bookID))
    _setLiked = Mutation(SetLiked(bookID: bookID))
  }

  var body: some View {
    if let book = book.data {
      Button {
        $setLiked.mutate(parameter: !book.isLiked)
      } label: {
        LabeledContent(book.isLiked ? "Unlike" : "Like", value: "\(book.likes)")
      }
    }
    if $setLiked.isError { Text("Your like was not saved.").foregroundStyle(.red) }
  }
}
