import Foundation

/// An entry's data as the server has it: with the edits that it has confirmed, and without those that are pending.
package struct SavedValue: Sendable {
  private let base: Revision
  private let confirmedEdits: Overlay?

  package let date: Date
  package var mark: Mark
  package let tags: Set<String>
  /// Set by an archive that has read only the leading pages of a long list.
  package var remainingPages: RemainingPages?

  /// `notes` has one element for each page, or one for a value without pages, or none.
  package init(value: AnyValue, notes: [PartNotes], date: Date, mark: Mark, tags: Set<String>) {
    self.init(
      base: Revision(value: value, parts: notes.map(Part.init)), confirmedEdits: nil, date: date, mark: mark, tags: tags
    )
  }

  init(base: Revision, confirmedEdits: Overlay?, date: Date, mark: Mark, tags: Set<String>) {
    self.base = base
    self.confirmedEdits = confirmedEdits
    self.date = date
    self.mark = mark
    self.tags = tags
  }

  // These may run edits, so never under the engine's lock.

  package var value: AnyValue { (confirmedEdits?.resolve() ?? base).value }

  /// What to keep with each part, the stamps of its entities included.
  package var notes: [PartNotes] { resolve().parts.map(\.notes) }

  /// The names of the types of row that it holds or could, to be compared with those of ``ArchiveChange/rowsChanged(typeName:)``.
  package var rowTypeNames: Set<String> { value.rowTypeNames.union(remainingPages?.rowTypeNames ?? []) }

  /// The same with its edits run once, so that its ``value`` and ``notes`` are sure to agree.
  package func resolved() -> SavedValue {
    SavedValue(base: resolve(), confirmedEdits: nil, date: date, mark: mark, tags: tags)
  }

  /// Like ``resolve()``, with the remaining pages. Nil if those cannot be had.
  func resolveWhole() -> Revision? {
    let head = resolve()
    guard let remainingPages else { return head }
    guard let rest = remainingPages.load()?.resolve(), let value = head.value.pages?.appending(rest.value) else {
      return nil
    }
    return Revision(value: value, parts: head.parts + rest.parts)
  }

  /// As it would come back from the disk, with its rows yet to be listed.
  func resolve() -> Revision {
    let revision = confirmedEdits?.resolve() ?? base
    let parts = revision.parts.map { part in
      var notes = part.notes
      if let rows = part.rows, rows.contains(where: { $0.stamp > 0 }) { notes.savedStamps = rows.map(\.stamp) }
      notes.requestedAt = 0
      return Part(notes)
    }
    return Revision(value: revision.value, parts: parts)
  }
}

extension AnyValue {
  /// As ``SavedValue/rowTypeNames``. Calls app code.
  package var rowTypeNames: Set<String> { Revision(value: self).rowTypeNames }
}

/// The later pages of a saved list, which are read off the main actor, or by whoever needs them first.
package final class RemainingPages: Sendable {
  /// The names of the types of row that they may hold.
  let rowTypeNames: Set<String>
  private let read: @Sendable () -> SavedValue?
  private let result: Locked<SavedValue??> = Locked(nil)

  /// `read` returns only the later pages, or nil if they cannot be had. It may be called more than once, on any thread.
  package init(rowTypeNames: Set<String> = [], read: @escaping @Sendable () -> SavedValue?) {
    self.rowTypeNames = rowTypeNames
    self.read = read
  }

  func load() -> SavedValue? {
    if let known = result.withLock({ $0 }) { return known }
    let pages = read()
    result.exchange(\.self, with: .some(pages))
    return pages
  }
}
