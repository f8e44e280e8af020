/// Changes in order. A longer list shares the one that it extends, so adding a change copies nothing.
final class ChangeList: @unchecked Sendable {  // No lock: it changes only as it is released.
  private let last: [ValueChange]
  private var earlier: ChangeList?

  init(_ changes: [ValueChange], after earlier: ChangeList? = nil) {
    self.last = changes
    self.earlier = earlier
  }

  /// In a loop, as releasing a long list by recursion would overflow the stack.
  deinit {
    var list = earlier.take()
    while isKnownUniquelyReferenced(&list) { list = list?.earlier.take() }
  }

  var all: [ValueChange] { Array(sequence(first: self, next: \.earlier)).reversed().flatMap(\.last) }

  /// Nil unless this list extends `other`.
  func changes(addedTo other: ChangeList) -> [ValueChange]? {
    let added = Array(sequence(first: self, next: \.earlier).prefix { $0 !== other })
    return added.last?.earlier === other ? added.reversed().flatMap(\.last) : nil
  }
}

/// What some changes have made of a value.
///
/// It does again only what differs from an earlier result. A change on top of the same value runs alone. Changes to rows
/// concern only the pages with those rows, so when the value or the list of changes differs, the other pages stay.
final class AppliedChanges: Sendable {
  private let base: Revision
  private let changes: ChangeList
  let result: Revision

  /// Calls app code.
  init(_ changes: ChangeList, to base: Revision, reusing earlier: AppliedChanges?) {
    self.base = base
    self.changes = changes
    result = earlier?.result(of: changes, over: base) ?? base.applying(changes.all)
  }

  /// Nil if nothing of this result can be kept.
  private func result(of newChanges: ChangeList, over newBase: Revision) -> Revision? {
    if newBase.isSame(as: base), let added = newChanges.changes(addedTo: changes) { return result.applying(added) }
    guard let old = changes.all.rowChanges, let new = newChanges.all.rowChanges else { return nil }
    let differing = old.subtracting(new) + new.subtracting(old)
    guard let pages = newBase.value.pages else {
      return differing.isEmpty && newBase.value === base.value ? result : nil
    }
    guard !base.parts.isEmpty, base.parts.count == result.parts.count, base.parts.count <= newBase.parts.count,
      newBase.parts.count == pages.pageCount
    else { return nil }

    let insertions = (old + new).filter { $0.isInsertion || $0.isRename }
    let indices = pagesToEdit(in: newBase, for: differing, insertions: insertions)
    if indices.isEmpty && newBase.value === base.value { return result }
    let edited = Revision(value: pages.picking(indices), parts: indices.map { newBase.parts[$0] }).applying(new)
    var parts = result.parts + newBase.parts[result.parts.count...]
    for (index, part) in zip(indices, edited.parts) { parts[index] = part }
    return Revision(value: pages.replacingPages(at: indices, with: edited.value, others: result.value), parts: parts)
  }

  /// The pages that are new or have changed, and those with a row whose changes differ.
  private func pagesToEdit(in newBase: Revision, for differing: [RowChange], insertions: [RowChange]) -> [Int] {
    // An insertion goes at one end, unless some page has its row already.
    let ends = insertions.isEmpty ? [] : [0, base.parts.count - 1, newBase.parts.count - 1]
    let hashes = RowHashes((differing + insertions).flatMap(\.keys).map(\.hash))
    return newBase.parts.indices.filter { index in
      let part = newBase.parts[index]
      guard index < base.parts.count, part.isOfSamePage(as: base.parts[index]), !ends.contains(index) else {
        return true
      }
      guard hashes.count > 0 else { return false }
      // A change may have brought the row, as when it gave a post another author.
      let edited = result.parts[index]
      return part.mayHoldRow(among: hashes) || (edited.version != part.version && edited.mayHoldRow(among: hashes))
    }
  }
}

extension [ValueChange] {
  /// Nil if any of them changes the whole value.
  fileprivate var rowChanges: [RowChange]? {
    let rows = compactMap(\.row)
    return rows.count == count ? rows : nil
  }
}

extension [RowChange] {
  fileprivate func subtracting(_ others: [RowChange]) -> [RowChange] {
    let others = Set(others.lazy.map(ObjectIdentifier.init))
    return filter { !others.contains(ObjectIdentifier($0)) }
  }
}

extension Part {
  fileprivate func isOfSamePage(as other: Part) -> Bool {
    version != 0 && version == other.version && gapID == other.gapID
  }
}
