// How a draft keeps all the copies of an entity the same. Whenever it brings copies into an entry, each is compared with
// one that is held, and every entry that holds the entity is given the result.
extension ChangeDraft {
  /// Where a value comes from, which decides how its entities compare with those that are held.
  enum Authority {
    /// Of two copies the later wins, unless the entity's `isOlder` says otherwise, and the two are merged. The stamp is for
    /// the parts that have none. `pushedSince` are copies that came after the request, and that no entry may hold.
    case server(Stamp, pushedSince: [EntityCopy] = [])
    /// The app's own copies win, whole. With `isWhole` all get the stamp, and otherwise only those that it changed.
    case app(Stamp, isWhole: Bool)
    /// It takes in the copies that are held, and spreads none of its own.
    case initialData
  }

  /// Gives an entry a value, and makes every other copy of its entities follow.
  func put(
    _ revision: Revision, in entry: Entry, by authority: Authority, origin: Arrival.Origin?, date: WallTime? = nil
  ) {
    let old = self.revision(of: entry)
    guard entries[entry]?.basis.isRowIndexed == true else {
      return set(revision, of: entry, origin: origin, date: date)
    }
    let stamp: Stamp = if case .server(let stamp, _) = authority { stamp } else { 0 }
    let (indexed, found, problem) = revision.indexed(stamp: stamp)
    var copies = found
    if let replyWindow { doubt(&copies, of: revision.value.base, in: replyWindow) }
    if let problem { engine.environment.warn(problem) }
    noteArrival(of: indexed, partsLacking: revision)
    let resolution =
      switch authority {
      case .server(_, let pushed): resolve(copies + pushed.filter { arrivedRows.contains($0.key.hash) })
      case .app(let stamp, let isWhole): resolveOwn(copies, replacing: old, stamp: stamp, isWhole: isWhole)
      case .initialData: resolveInitial(copies)
      }
    set(indexed.restamped(stamps, partsLacking: revision), of: entry, origin: origin, date: date)
    follow(resolution, alsoIn: [entry])
  }

  /// Gives several entries what app code has made of them, and only then spreads the entities that it changed. Otherwise
  /// a closure would run on a copy that has followed its own result.
  func rewrite(_ changes: [(entry: Entry, old: Revision, new: Revision)], origin: Arrival.Origin?, stamp: Stamp) {
    for (entry, _, new) in changes {
      guard entries[entry]?.basis.isRowIndexed == true, !new.isIndexed else {
        set(new, of: entry, origin: origin)
        continue
      }
      let indexed = new.indexed(stamp: 0).revision
      noteArrival(of: indexed, partsLacking: new)
      set(indexed, of: entry, origin: origin)
    }
    for (entry, old, _) in changes { spreadChanges(in: entry, since: old, stamp: stamp) }
  }

  private func noteArrival(of indexed: Revision, partsLacking unindexed: Revision) {
    for (index, part) in indexed.parts.enumerated() where unindexed.part(at: index).rows == nil {
      arrivedRows.formUnion((part.rows ?? []).lazy.map(\.hash))
    }
  }

  /// Takes in the entities of a row that has come by itself, and returns the row as it is to be stored.
  func takeIn(_ row: any Sendable, stamp: Stamp) -> any Sendable {
    var copies = EntityCopy.all(in: row, stamp: stamp)
    if let replyWindow { doubt(&copies, of: row, in: replyWindow) }
    arrivedRows.formUnion(copies.map(\.key.hash))
    let resolution = resolve(copies)
    follow(resolution, alsoIn: [])
    return resolution.replacements.isEmpty ? row : Self.apply(resolution.replacements, toRow: row)
  }

  /// Makes a reply's entities give way to copies that came while it was on its way, as either may be the later.
  ///
  /// If `reply` is itself an entity, and so the first copy, that is exempt: it is the row that the mutation changed.
  private func doubt(_ copies: inout [EntityCopy], of reply: any Sendable, in window: Range<Stamp>) {
    let exemptCount = reply is any QueryEntity ? 1 : 0
    let hashes = Set(copies.dropFirst(exemptCount).map(\.key.hash))
    let changed = readings(of: hashes).filter { window.contains($0.value.stamp) }
    let held = heldCopies(of: Set(copies.map(\.key).filter { changed[$0.hash] != nil }))
    for (index, copy) in copies.enumerated().dropFirst(exemptCount) {
      guard let held = held[copy.key], copy.entity.isNewerByVersion(than: held.entity) == nil,
        !isEqual(merge(copy, with: held), held)
      else { continue }
      copies[index].stamp = window.lowerBound
      doubtedRows.insert(copy.key.hash)
    }
    // For the row log. After a doubt the window starts at 0, and even the first copy may be from a much earlier try.
    for copy in copies.dropFirst(window.lowerBound > 0 ? exemptCount : 0) {
      let kept = doubtedRows.contains(copy.key.hash) ? held[copy.key] ?? copy : copy
      let edit = Edit(.all, row: RowChange(copy.key, .replace(kept.entity)))
      undatedCopies.append(
        RowLog.Change(edit: edit, effect: .undated(since: window.lowerBound), stamp: window.upperBound))
    }
  }

  /// The changes of confirmed edits, with the entities in their rows replaced by later held copies. Nil if none is later.
  ///
  /// A confirmed insertion stays a layer while an earlier one is pending, and its entities miss every update meanwhile.
  func updatedChanges(of confirmed: [Layer]) -> [ValueChange]? {
    var replaced: Set<Int> = []
    let changes = confirmed.flatMap { layer -> [ValueChange] in
      guard let change = layer.edit.row, !layer.isInValue else { return [layer].changes }
      guard let row = change.row else {
        let hash = change.key.hash
        let isInCopy = replaced.contains(hash) && readings(of: [hash])[hash]?.stamp ?? 0 > layer.set.settledAt
        return change.isEdit && isInCopy ? [] : [.row(change)]
      }
      var copies = EntityCopy.all(in: row, stamp: layer.set.settledAt)
      // A create's result is here for its id. The entities inside it arrive only through `write`.
      for index in copies.indices where change.isRename && !change.keys.contains(copies[index].key) {
        copies[index].stamp = 0
      }
      let later = laterCopies(than: copies)
      replaced.formUnion(later.map(\.key.hash))
      return [.row(later.isEmpty ? change : change.bringing(Self.apply(later, toRow: row)))]
    }
    return replaced.isEmpty ? nil : changes
  }

  /// Replacements by the held copies that are no older than these.
  ///
  /// It reads the entries' own values, because `revision(of:)` would call this again.
  private func laterCopies(than copies: [EntityCopy]) -> [RowChange] {
    let readings = readings(of: Set(copies.map(\.key.hash)))
    return copies.compactMap { copy in
      guard let reading = readings[copy.key.hash] else {
        confirmedStamps[copy.key.hash] = copy.stamp
        return nil
      }
      guard reading.stamp >= copy.stamp,
        let held = engine.read({ _ in reading.someHolder.revision })?.rows(for: [copy.key])[copy.key]
      else { return nil }
      return RowChange(copy.key, .replace(sendable(held)))
    }
  }

  /// Spreads what the app's code has made of an entry's entities, which were those of `old`.
  func spreadChanges(in entry: Entry, since old: Revision, stamp: Stamp) {
    guard entry.kind.shape.holdsEntities, let new = revision(of: entry), new.value !== old.value else { return }
    let oldVersions = Set(old.parts.map(\.notes.version))
    let isChanged = { (part: Part) in part.notes.version == 0 || !oldVersions.contains(part.notes.version) }
    let copies = new.entities(in: isChanged)
    arrivedRows.formUnion(copies.map(\.key.hash))
    follow(resolveOwn(copies, replacing: old, stamp: stamp, isWhole: false), alsoIn: [entry])
  }

  /// One held copy of each of these entities that any entry holds.
  func heldCopies(of keys: Set<RowKey>) -> [RowKey: EntityCopy] {
    let readings = readings(of: Set(keys.map(\.hash)))
    var copies: [RowKey: EntityCopy] = [:]
    func search(_ entry: Entry, for wanted: some Sequence<RowKey>) {
      let wanted = Set(wanted.filter { copies[$0] == nil })
      guard !wanted.isEmpty else { return }
      for (key, row) in revision(of: entry)?.rows(for: wanted) ?? [:] {
        let stamp = max(readings[key.hash]?.stamp ?? 0, stamps[key.hash] ?? 0)
        copies[key] = (row as? any QueryEntity).map { EntityCopy(key: key, entity: $0, stamp: stamp) }
      }
    }

    for entry in changed { search(entry, for: keys.lazy.filter { self.stamps[$0.hash] != nil }) }
    let indexed = keys.compactMap { key in readings[key.hash].map { (key: key, holder: $0.someHolder) } }
    let byHolder = Dictionary(grouping: indexed, by: \.holder)
    read(byHolder.keys)
    for (holder, wanted) in byHolder { search(holder, for: wanted.map(\.key)) }
    // That holder has just lost the row, or holds another with the same hash.
    for (key, _) in indexed where copies[key] == nil {
      for holder in holders(of: [key.hash]) where copies[key] == nil { search(holder, for: [key]) }
    }
    return copies
  }

  // MARK: Deciding

  /// The result of comparing arriving copies with the held ones.
  private struct Resolution {
    /// The entities whose copies are not all the same yet.
    var replacements: [RowChange] = []
    /// Those of them whose held copies change.
    var changedHashes: Set<Int> = []

    mutating func replace(with copy: EntityCopy, changesHeld: Bool) {
      replacements.append(RowChange(copy.key, .replace(copy.entity)))
      if changesHeld { changedHashes.insert(copy.key.hash) }
    }
  }

  private func resolve(_ copies: [EntityCopy]) -> Resolution {
    let groups = Dictionary(grouping: copies, by: \.key)
    let held = heldCopies(of: Set(groups.keys))

    var resolution = Resolution()
    for (key, group) in groups {
      var arriving = group[0]
      var isUniform = true
      for other in group.dropFirst() {
        if other.isEqual(to: arriving) {
          arriving.stamp = max(arriving.stamp, other.stamp)
        } else {
          (arriving, isUniform) = (merge(other, with: arriving), false)
        }
      }
      stamps[key.hash] = max(arriving.stamp, held[key]?.stamp ?? 0)
      // An equal copy only renews the stamp. One that is older gives way all the same, as `==` may compare only ids.
      guard let held = held[key], arriving.stamp < held.stamp || !isEqual(arriving, held) else {
        if !isUniform { resolution.replace(with: arriving, changesHeld: false) }
        continue
      }
      let merged = merge(arriving, with: held)
      resolution.replace(with: merged, changesHeld: !isEqual(merged, held))
    }
    return resolution
  }

  private func resolveOwn(_ copies: [EntityCopy], replacing old: Revision?, stamp: Stamp, isWhole: Bool) -> Resolution {
    let groups = Dictionary(grouping: copies, by: \.key)
    let before = old?.rows(for: Set(groups.keys)) ?? [:]
    let held = heldCopies(of: Set(groups.keys.filter { before[$0] == nil }))
    var changes: [RowKey: (earlier: EntityCopy?, copy: EntityCopy, isShared: Bool)] = [:]
    for (key, group) in groups {
      let earlier = (before[key] as? any QueryEntity).map { EntityCopy(key: key, entity: $0, stamp: 0) } ?? held[key]
      // Where the value has several copies, the app has often changed just one.
      if let copy = group.last(where: { earlier?.isIdentical(to: $0) != true }) {
        changes[key] = (earlier, copy, earlier != nil || group.count > 1)
      }
      if isWhole { stamps[key.hash] = stamp }
    }

    var resolution = Resolution()
    for (key, change) in changes {
      // One that differs only by the entities inside it is no newer itself, and must not win over a push of its own.
      let inner =
        change.earlier == nil || changes.count == 1 ? [] : EntityCopy.all(in: change.copy.entity, stamp: 0).dropFirst()
      let replacements = inner.filter { changes[$0.key] != nil }.map { RowChange($0.key, .replace($0.entity)) }
      if !replacements.isEmpty, let earlier = change.earlier?.entity,
        HiddenChange.between(Self.apply(replacements, toRow: earlier), change.copy.entity) == .none
      {
        continue
      }
      stamps[key.hash] = change.earlier == nil && !isWhole ? min(stamp, confirmedStamps[key.hash] ?? stamp) : stamp
      if change.isShared { resolution.replace(with: change.copy, changesHeld: true) }
    }
    return resolution
  }

  private static func apply(_ changes: [RowChange], toRow row: some Sendable) -> any Sendable {
    Revision(value: Box(row)).applying(changes).value.base
  }

  private func resolveInitial(_ copies: [EntityCopy]) -> Resolution {
    var resolution = Resolution()
    let held = heldCopies(of: Set(copies.map(\.key)))
    for copy in copies {
      guard let held = held[copy.key], replacedInitialRows.insert(copy.key.hash).inserted else { continue }
      resolution.replace(with: merge(held, with: copy), changesHeld: false)
    }
    return resolution
  }

  private func merge(_ first: EntityCopy, with second: EntityCopy) -> EntityCopy {
    guard !losesToItself else {
      engine.environment.warn(
        "merging(_:) of \(first.key) seems to write to the cache, so the newer copy is taken whole.")
      return first.stamp >= second.stamp ? first : second
    }
    return first.merged(with: second, warn: engine.environment.warn)
  }

  /// By `==` if the draft trusts that, and otherwise by reflection.
  private func isEqual(_ first: EntityCopy, _ second: EntityCopy) -> Bool {
    guard trustsEquality else { return first.isIdentical(to: second) }
    guard first.isEqual(to: second) else { return false }
    #if DEBUG
      if case .field(let path) = HiddenChange.between(first.entity, second.entity) {
        engine.environment.warn(
          "A copy of \(first.key) differs in \(path.dropFirst()), but == calls it equal, so the other copies do not follow. "
            + "Compare that field in ==, or give the query the option keepingEqualData(false).")
      }
    #endif
    return true
  }

  private func follow(_ resolution: Resolution, alsoIn others: [Entry]) {
    guard !resolution.replacements.isEmpty else { return }
    let followers = resolution.changedHashes.isEmpty ? [] : holders(of: resolution.changedHashes)
    apply(resolution.replacements, to: followers.union(others))
  }
}

extension Revision {
  /// Gives new stamps to the rows of the parts that `unindexed` had not listed.
  fileprivate func restamped(_ stamps: [Int: Stamp], partsLacking unindexed: Revision) -> Revision {
    guard !stamps.isEmpty else { return self }
    var revision = self
    for index in parts.indices where unindexed.part(at: index).rows == nil {
      revision.parts[index].rows = parts[index].rows?.map {
        Part.RowCopy(hash: $0.hash, stamp: stamps[$0.hash] ?? $0.stamp)
      }
    }
    return revision
  }
}
