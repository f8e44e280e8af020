import Foundation

/// The books, in the feed's order, with their likes and comments.
struct Library {
  struct Book: Encodable {
    let id: Int
    let title: String
    let likes: Int
    let isLiked: Bool
    let authorID: Int?
  }

  struct Page: Encodable {
    let rows: [Book]
    let next: Int?
  }

  struct Comment: Codable {
    let id: UUID
    let text: String
    var postedAt: Date?
  }

  private struct Record {
    let id: Int
    let title: String
    let author: String
    var fans: Set<String> = []
    var comments: [Comment] = []
  }

  private static let pageSize: Int = 5

  private var records: [Record] = [
    ("Emma", "Jane Austen"), ("Middlemarch", "George Eliot"), ("Moby-Dick", "Herman Melville"),
    ("Frankenstein", "Mary Shelley"), ("Jane Eyre", "Charlotte Brontë"), ("Bleak House", "Charles Dickens"),
    ("Persuasion", "Jane Austen"), ("Dracula", "Bram Stoker"), ("Walden", "Henry David Thoreau"),
    ("Madame Bovary", "Gustave Flaubert"), ("Don Quixote", "Miguel de Cervantes"), ("Candide", "Voltaire"),
  ].enumerated().map { Record(id: $0 + 1, title: $1.0, author: $1.1) }

  /// Who hears of each like.
  var listeners: Listeners = Listeners()

  var bookCount: Int { records.count }

  /// The page that follows a book. Any other cursor starts the feed.
  func page(after id: Int?, for user: String) -> Page {
    let rest: ArraySlice<Record> = records.dropFirst(index(of: id).map { $0 + 1 } ?? 0)
    let rows: [Book] = rest.prefix(Self.pageSize).map { present($0, to: user, whole: false) }
    return Page(rows: rows, next: rest.count > rows.count ? rows.last?.id : nil)
  }

  func search(_ term: String, for user: String) -> [Book] {
    records.filter { $0.title.lowercased().contains(term.lowercased()) }.map { present($0, to: user, whole: false) }
  }

  func book(_ id: Int, for user: String) -> Book? { index(of: id).map { present(records[$0], to: user, whole: true) } }

  /// An author has the id of their first book.
  func authorName(_ id: Int) -> String? { index(of: id).map { records[$0].author } }

  func comments(onBook id: Int) -> [Comment]? { index(of: id).map { records[$0].comments } }

  mutating func publish(_ title: String, by author: String) {
    records.insert(Record(id: records.count + 1, title: title, author: author), at: 0)
  }

  mutating func setLiked(_ isLiked: Bool, book id: Int, user: String) -> Book? {
    guard let index: Int = index(of: id) else { return nil }
    if isLiked { records[index].fans.insert(user) } else { records[index].fans.remove(user) }
    listeners.send { [self] reader in book(id, for: reader) }
    return book(id, for: user)
  }

  mutating func add(_ comment: Comment, toBook id: Int) -> Comment? {
    guard let index: Int = index(of: id) else { return nil }
    records[index].comments.append(Comment(id: comment.id, text: comment.text, postedAt: Date()))
    return records[index].comments.last
  }

  private func index(of id: Int?) -> Int? { records.firstIndex { $0.id == id } }

  private func present(_ record: Record, to user: String, whole: Bool) -> Book {
    Book(
      id: record.id, title: record.title, likes: record.fans.count, isLiked: record.fans.contains(user),
      authorID: whole ? records.filter { $0.author == record.author }.map(\.id).min() : nil)
  }
}
