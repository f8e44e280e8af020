import Foundation

/// What an entry says of the pages that are saved apart from it.
package struct StoredList: Sendable {
  package var pageCount: Int
  /// The version of its last page.
  package var lastVersion: Int64
  /// Changes whenever a page, its notes or their order does.
  package var digest: Int64
  /// The names of the types of row that its pages have held, since some show only in a decoded page.
  package var rowTypeNames: Set<String>
}

/// One page of a list, encoded. Each names the page before it, so that adding one renumbers none.
package struct StoredPage: Sendable {
  /// The large part, which is written once for each version.
  package struct Content: Sendable {
    package var value: Data
    /// The page as it was fetched, if it has changed since.
    package var fetched: Data?

    package var size: Int { value.count + (fetched?.count ?? 0) }
  }

  /// Enough to tell whether a page must be written again.
  package struct Summary: Sendable {
    /// Of the page's version, its place and its notes.
    package var digest: Int64
    package var hasFetchedPage: Bool
    package var contentSize: Int
    package var notesSize: Int
  }

  /// What the first page has for ``previous``. No page has this version.
  static let start: Int64 = 0
  /// One read takes pages until it has this many bytes of them, which is enough for a first frame.
  static let readSize: Int = 256 * 1024

  package var version: Int64
  /// The version of the page before it.
  package var previous: Int64
  package var summary: Summary
  package var notes: Data
  /// Nil in a write that leaves it as it is.
  package var content: Content?
}

/// A saved list without its data.
package struct ListOutline: Sendable {
  package var list: StoredList
  /// By version.
  package var pages: [Int64: StoredPage.Summary]
}

/// What turns the pages that are saved for an entry into its new ones.
package struct PageChanges: Sendable {
  /// The list is no longer the one that the changes were worked out for, as when another process has saved it.
  package struct Conflict: Error {}

  /// The digest of the list that they change. With nil, every saved page goes.
  package var basis: Int64?
  package var removedVersions: [Int64] = []
  package var written: [StoredPage] = []
  /// The bytes of all the list's pages afterwards.
  package var totalSize: Int = 0
}
