import SwiftUI
import SwiftUIQuery

struct FeedScreen: View {
  @EnvironmentObject private var account: Account
  @InfiniteQuery(FeedQuery()) private var feed: InfiniteQueryObserver<FeedPage, Int>

  var body: some View {
    let books = feed.data?.rows ?? []
    List {
      ForEach(books) { book in
        BookRow(book: book).loadsNextPage(of: feed, row: book, in: books, threshold: 2)
      }
      if feed.isFetchNextPageError {
        Button("Load more") { _feed.fetchNextPage() }
      } else if feed.isFetchingNextPage {
        ProgressView()
      } else {
        StatusRow(query: feed)
      }
    }
    .refreshable { await feed.refetchFirstPage() }
    .navigationTitle("Feed")
    .navigationDestination(for: Book.self) { BookScreen(listed: $0) }
    .toolbar { Button("Sign out") { account.signOut() } }
    .attach(feed)
  }
}

struct BookRow: View {
  let book: Book

  var body: some View {
    NavigationLink(value: book) { LabeledContent(book.title, value: "\(book.isLiked ? "♥" : "♡") \(book.likes)") }
  }
}
