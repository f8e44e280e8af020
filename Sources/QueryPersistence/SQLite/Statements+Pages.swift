import Foundation

// A list's pages as SQL. `entry` is the id of its row in `entries`.
extension Connection {
  /// Nil unless the entry is a list whose pages are saved apart.
  func list(of id: StoredEntry.ID) throws -> (entry: Int, list: StoredList)? {
    let sql = """
      SELECT entry, page_count, last_version, digest, row_types FROM lists
      WHERE entry = (SELECT id FROM entries WHERE name = ? AND key = ?)
      """
    return try rows(sql, [id.name, id.key]) { row in
      let names = row.text(4).split(separator: "\n").map(String.init)
      return (
        entry: row.integer(0),
        list: StoredList(
          pageCount: row.integer(1), lastVersion: row.int64(2), digest: row.int64(3), rowTypeNames: Set(names))
      )
    }.first
  }

  func outline(of id: StoredEntry.ID) throws -> ListOutline? {
    guard let (entry, list) = try list(of: id) else { return nil }
    let sql = "SELECT version, digest, has_fetched, content_size, length(notes) FROM pages WHERE entry = ?"
    let pages = try rows(sql, [entry]) { row in
      let summary = StoredPage.Summary(
        digest: row.int64(1), hasFetchedPage: row.integer(2) != 0, contentSize: row.integer(3),
        notesSize: row.integer(4))
      return (row.int64(0), summary)
    }
    return ListOutline(list: list, pages: Dictionary(pages) { first, _ in first })
  }

  /// One read's worth of the pages after a version.
  func pages(of entry: Int, in list: StoredList, after version: Int64) throws -> [StoredPage] {
    let sql = """
      SELECT version, previous, digest, notes, value, fetched FROM pages JOIN page_contents USING (entry, version)
      WHERE entry = ? AND previous = ?
      """
    var (pages, size): ([StoredPage], Int) = ([], 0)
    var previous = version
    while size < StoredPage.readSize, previous != list.lastVersion {
      guard let page = try rows(sql, [entry, previous], as: StoredPage.init).first else {
        throw StoreError(.damaged, "a list lacks one of its pages")
      }
      pages.append(page)
      size += max(page.content?.value.count ?? 0, 1)
      previous = page.version
    }
    return pages
  }

  /// Makes the entry's pages those of `list`, or with nil removes them.
  func save(_ list: StoredList?, of entry: Int, by changes: PageChanges) throws {
    if let basis = changes.basis {
      guard try integer("SELECT count(*) FROM lists WHERE entry = ? AND digest = ?", [entry, basis]) == 1 else {
        throw PageChanges.Conflict()
      }
    } else {
      try run("DELETE FROM lists WHERE entry = ?", [entry])
    }
    guard let list else { return }
    try run(
      """
      INSERT INTO lists VALUES (?1, ?2, ?3, ?4, ?5)
      ON CONFLICT (entry) DO UPDATE SET page_count = ?2, last_version = ?3, digest = ?4, row_types = ?5
      """,
      [entry, list.pageCount, list.lastVersion, list.digest, list.rowTypeNames.sorted().joined(separator: "\n")])
    for version in changes.removedVersions {
      try run("DELETE FROM pages WHERE entry = ? AND version = ?", [entry, version])
      try run("DELETE FROM page_contents WHERE entry = ? AND version = ?", [entry, version])
    }
    for page in changes.written {
      // This also displaces the page that had its place, which is therefore among those written.
      try run(
        "INSERT OR REPLACE INTO pages VALUES (?, ?, ?, ?, ?, ?, ?)",
        [
          entry, page.version, page.previous, page.summary.digest, page.summary.hasFetchedPage,
          page.summary.contentSize,
          page.notes,
        ])
      guard let content = page.content else { continue }
      try run(
        "INSERT OR REPLACE INTO page_contents VALUES (?, ?, ?, ?)",
        [entry, page.version, content.value, content.fetched])
    }
  }
}

extension StoredPage {
  fileprivate init(_ row: Row) {
    let (notes, content) = (row.data(3), Content(value: row.data(4), fetched: row.isNull(5) ? nil : row.data(5)))
    let summary = Summary(
      digest: row.int64(2), hasFetchedPage: content.fetched != nil, contentSize: content.size, notesSize: notes.count)
    self.init(version: row.int64(0), previous: row.int64(1), summary: summary, notes: notes, content: content)
  }
}
