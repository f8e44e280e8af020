import Foundation

/// A position in the order of a client's changes. A greater stamp is later.
package typealias Stamp = UInt64

/// A value, with what the cache knows about each of its parts: each page of a list, or else the value as a whole.
struct Revision: Sendable {
  let value: AnyValue
  /// Empty, as for most values, if nothing is known.
  var parts: [Part] = []

  func part(at index: Int) -> Part { index < parts.count ? parts[index] : Part() }

  func isSame(as other: Revision?) -> Bool {
    value === other?.value && HiddenChange.haveSameBytes(parts, other?.parts ?? [])
  }

  var latestSavedStamp: Stamp { parts.lazy.flatMap(\.notes.savedStamps).max() ?? 0 }

  /// Whether the rows of all its parts have been listed.
  var isIndexed: Bool { parts.isEmpty ? value.pageCount == 0 : parts.allSatisfy { $0.rows != nil } }
}

/// What the cache knows about one page, or about a value without pages.
struct Part: Sendable {
  /// One place where a part holds a row.
  struct RowCopy: Equatable, Sendable {
    /// Of the row's type and id.
    let hash: Int
    /// For an entity, the stamp of the arrival that this copy came from.
    var stamp: Stamp
  }

  /// Its rows, nested ones too, in the order of a walk. Nil until they have been listed.
  var rows: [RowCopy]?
  /// In a box, because a part that is only indexed has none.
  private var boxedNotes: Box<PartNotes>?

  init(rows: [RowCopy]? = nil) { self.rows = rows }

  init(_ notes: PartNotes) { boxedNotes = Box(notes) }

  var notes: PartNotes {
    get { boxedNotes?.value ?? PartNotes() }
    set { boxedNotes = newValue.isEmpty ? nil : Box(newValue) }
  }

  // These are asked of every page of a list at each change, so they do not copy the notes.

  var version: UInt64 { boxedNotes?.value.version ?? 0 }
  var hasFetchedPage: Bool { boxedNotes?.value.fetchedPage != nil }
  var gapID: UUID? { boxedNotes?.value.gapAfter?.id }
  var removedCount: Int { boxedNotes?.value.removedCount ?? 0 }
}

/// What is kept with a part, in memory and on disk.
package struct PartNotes: Sendable {
  /// Rows that the server has between a page and the next, and the list has not loaded.
  package struct Gap: Sendable {
    package let id: UUID
    /// The parameter of the first page of them.
    package let param: any Sendable

    package init(id: UUID, param: any Sendable) {
      self.id = id
      self.param = param
    }
  }

  /// A token by which a server can say that the part has not changed. It goes when the part changes.
  package var validator: String?
  /// For a page, a number that changes whenever the page does, by which an archive writes only what is new.
  package var version: UInt64 = 0
  /// The page as it was fetched, if the cache has changed it since. Cursors come from that.
  package var fetchedPage: (any Sendable)?
  /// How many rows have been taken out of the page. Each has moved the server's later offsets by one.
  package var removedCount: Int = 0
  package var gapAfter: Gap?
  /// The stamps of its entities, in the order of a walk. They are set only on the way to and from an archive.
  package var savedStamps: [Stamp] = []
  /// When the part was asked for. It is set only until the part has entered the cache.
  var requestedAt: Stamp = 0

  package init() {}

  /// The notes of a page that has none.
  static func newPage() -> PartNotes {
    var notes = PartNotes()
    notes.version = .random(in: 1...UInt64(Int64.max))
    return notes
  }

  /// Notes that the page is no longer what it was.
  mutating func pageDidChange() { (validator, version) = (nil, Self.newPage().version) }

  fileprivate var isEmpty: Bool {
    validator == nil && version == 0 && fetchedPage == nil && removedCount == 0 && gapAfter == nil
      && savedStamps.isEmpty && requestedAt == 0
  }
}
