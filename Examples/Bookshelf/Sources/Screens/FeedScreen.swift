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
        if let gap = feed.gap(after: book) { GapRow(feed: feed, gap: gap) }
      }
      if feed.isFetchNextPageError {
        Button("Load more") { _feed.fetchNextPage() }
      } else if feed.isFetchingNextPage {
        ProgressView()
      } else if feed.gaps.allSatisfy({ feed.error(filling: $0) == nil }) {
        StatusRow(query: feed)
      }
    }
    .refreshable { await feed.refetch() }
    .navigationTitle("Feed")
    .navigationDestination(for: Book.self) { BookScreen(listed: $0) }
    .toolbar { Button("Sign out") { account.signOut() } }
    .attach(feed)
  }
}

/// Stands for the books between the newest page and those that were loaded earlier.
private struct GapRow: View {
  @ObservedObject var feed: InfiniteQueryObserver<FeedPage, Int>
  let gap: PageGap

  var body: some View {
    if feed.isFilling(gap) {
      ProgressView()
    } else {
      Button(feed.error(filling: gap) == nil ? "Show missing books" : "Try the missing books again") {
        Task { try? await feed.fill(gap) }
      }
    }
  }
}

struct BookRow: View {
  let book: Book

  var body: some View {
    NavigationLink(value: book) { LabeledContent(book.title, value: "\(book.isLiked ? "♥" : "♡") \(book.likes)") }
  }
}
