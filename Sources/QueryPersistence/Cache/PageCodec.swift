import Foundation
import QueryCore

/// An `InfiniteData` whose pages are saved one by one.
protocol PagedValue {
  /// Gives `entry` the changes that turn the list of `outline` into `value`, which is of this type.
  static func encode(
    _ value: AnyValue, notes: [PartNotes], replacing outline: ListOutline?, into entry: inout StoredEntry,
    with encoder: inout EntryEncoder) throws

  /// `leftovers` is the entry's own value: a list of no pages, with any parameters that outnumber the pages.
  static func decode(_ pages: [StoredPage], leftovers: Data?) throws -> (Any, [PartNotes])
}

extension InfiniteData: PagedValue where Page: Codable, PageParam: Codable {
  static func encode(
    _ value: AnyValue, notes: [PartNotes], replacing outline: ListOutline?, into entry: inout StoredEntry,
    with encoder: inout EntryEncoder
  ) throws {
    guard let data = value.base as? Self else { return }
    var changes = PageChanges()
    var digest = Digest()
    var versions: Set<Int64> = [StoredPage.start]
    var previous = StoredPage.start
    var newPages: [Page] = []

    for (index, page) in data.pages.enumerated() {
      let part = index < notes.count ? notes[index] : PartNotes()
      var version = Int64(bitPattern: part.version)
      // It may be unknown, or the list may hold one page twice.
      while !versions.insert(version).inserted { version = .random(in: 1 ... .max) }
      let pageNotes = PageNotes(part, param: Array(data.pageParams.dropFirst(index).prefix(1)))
      let fetched = part.fetchedPage.flatMap { $0 as? Page }
      let old = outline?.pages[version].flatMap { $0.hasFetchedPage == (fetched != nil) ? $0 : nil }
      var summary = StoredPage.Summary(
        digest: try pageNotes.digest(version: version, previous: previous), hasFetchedPage: fetched != nil,
        contentSize: old?.contentSize ?? 0, notesSize: old?.notesSize ?? 0)

      if old?.digest != summary.digest {
        var content: StoredPage.Content?
        if old == nil {
          content = StoredPage.Content(
            value: try encoder.encode(page), fetched: try fetched.map { try encoder.encode($0) })
          newPages.append(page)
        }
        let encodedNotes = try encoder.encode(pageNotes)
        (summary.contentSize, summary.notesSize) = (content?.size ?? summary.contentSize, encodedNotes.count)
        changes.written.append(
          StoredPage(version: version, previous: previous, summary: summary, notes: encodedNotes, content: content))
      }
      changes.totalSize += summary.contentSize + summary.notesSize
      digest.add(summary.digest)
      previous = version
    }

    var rowTypeNames = type(of: value).boxing(Self(pages: newPages, pageParams: []))?.rowTypeNames ?? []
    if let outline, newPages.count < data.pages.count {
      changes.basis = outline.list.digest
      changes.removedVersions = outline.pages.keys.filter { !versions.contains($0) }
      rowTypeNames.formUnion(outline.list.rowTypeNames)
    }
    entry.value = try encoder.encode(Self(pages: [], pageParams: Array(data.pageParams.dropFirst(data.pages.count))))
    entry.list = StoredList(
      pageCount: data.pages.count, lastVersion: previous, digest: digest.value, rowTypeNames: rowTypeNames)
    entry.pageChanges = changes
  }

  static func decode(_ stored: [StoredPage], leftovers: Data?) throws -> (Any, [PartNotes]) {
    var (pages, params, parts): ([Page], [PageParam], [PartNotes]) = ([], [], [])
    for page in stored {
      let notes = try JSON.decode(PageNotes<PageParam>.self, from: page.notes)
      var part = notes.partNotes
      part.version = UInt64(bitPattern: page.version)
      if let fetched = page.content?.fetched { part.fetchedPage = .some(try JSON.decode(Page.self, from: fetched)) }
      pages.append(try JSON.decode(Page.self, from: page.content?.value ?? Data()))
      params += notes.param
      parts.append(part)
    }
    if let leftovers { params += try JSON.decode(Self.self, from: leftovers).pageParams }
    return (Self(pages: pages, pageParams: params), parts)
  }
}

/// The small things about a page, which can change while the page does not. This is part of the store's format.
private struct PageNotes<Param: Codable & Sendable>: Codable {
  struct Gap: Codable {
    let id: UUID
    let param: Param
  }

  /// Empty if the list has fewer parameters than pages. An optional would not do, as the parameter may be one itself.
  let param: [Param]
  let validator: String?
  let removedCount: Int
  let gap: Gap?
  let stamps: [Stamp]

  init(_ notes: PartNotes, param: [Param]) {
    self.param = param
    validator = notes.validator
    removedCount = notes.removedCount
    gap = notes.gapAfter.flatMap { gap in (gap.param as? Param).map { Gap(id: gap.id, param: $0) } }
    stamps = notes.savedStamps
  }

  var partNotes: PartNotes {
    var notes = PartNotes()
    (notes.validator, notes.removedCount, notes.savedStamps) = (validator, removedCount, stamps)
    notes.gapAfter = gap.map { PartNotes.Gap(id: $0.id, param: $0.param) }
    return notes
  }

  /// Far cheaper than encoding them, which matters as every save asks it of every page.
  func digest(version: Int64, previous: Int64) throws -> Int64 {
    var digest = Digest()
    for number in [version, previous, Int64(removedCount)] { digest.add(number) }
    digest.add(try param.first.map { try CanonicalJSON.text(of: $0) })
    digest.add(try gap.map { try CanonicalJSON.text(of: $0) })
    digest.add(validator)
    digest.add(stamps)
    return digest.value
  }
}
