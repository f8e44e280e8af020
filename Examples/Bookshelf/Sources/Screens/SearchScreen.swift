import SwiftUI
import SwiftUIQuery

struct SearchScreen: View {
  @State private var text: String = ""

  var body: some View {
    SearchResults(term: text.trimmingCharacters(in: .whitespaces))
      .searchable(text: $text, prompt: "Title")
      .navigationTitle("Search")
      .navigationDestination(for: Book.self) { BookScreen(listed: $0) }
  }
}

private struct SearchResults: View {
  @Query<[Book]> private var results: QueryObserver<[Book]>

  init(term: String) {
    // The previous term's results stay on screen until the new ones arrive.
    _results = Query(term.isEmpty ? nil : SearchQuery(term: term), placeholderData: { previous in previous })
  }

  var body: some View {
    List {
      ForEach(results.data ?? []) { BookRow(book: $0) }
      if results.data?.isEmpty == true { Text("No book matches.") }
      StatusRow(query: results)
    }
    .opacity(results.isPlaceholderData ? 0.5 : 1)
    .attach(results)
  }
}
