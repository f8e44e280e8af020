import Foundation
import QueryCore

// The store's reads and writes as SQL. Each one that names an entry, a tag or a path goes through an index.
extension Connection {
  func entry(_ id: StoredEntry.ID) throws -> LoadedEntry? {
    // The row is read by its id, so that its name and key come from the table and can be checked against the index.
    let sql = """
      SELECT id, version, value, updated_at, stale, invalidated, path, validators, name, key, stamps, seen_change, holder,
        held_until
      FROM entries JOIN contents ON entry = id WHERE id = (SELECT id FROM entries WHERE name = ? AND key = ?)
      """
    return try rows(sql, [id.name, id.key]) { row in
      guard StoredEntry.ID(name: row.text(8), key: row.text(9)) == id else {
        throw StoreError(.damaged, "its index of keys leads to another key's row")
      }
      let tags = try rows("SELECT tag FROM tags WHERE entry = ?", [row.integer(0)]) { $0.text(0) }
      let list = try list(of: id)?.list
      let entry = StoredEntry(
        id: id, version: row.integer(1), value: row.data(2), updatedAt: row.date(3), isStale: row.integer(4) != 0,
        isInvalidated: row.integer(5) != 0, tags: Set(tags), path: row.isNull(6) ? nil : row.text(6),
        validators: row.isNull(7) ? nil : row.data(7), stamps: row.isNull(10) ? nil : row.data(10), list: list)
      let currency = Currency(
        seenNumber: row.integer(11), holder: row.isNull(12) ? nil : row.int64(12),
        heldUntil: row.isNull(13) ? .max : row.integer(13))
      return LoadedEntry(
        entry: entry,
        leadingPages: try list.map { try pages(of: row.integer(0), in: $0, after: StoredPage.start) } ?? [],
        currency: currency, laterRowChanges: try rowChanges(after: currency.seenNumber))
    }.first
  }

  private func rowChanges(after number: Int) throws -> [RowTypeChange] {
    try rows("SELECT type, number, launch, tick, other_launch_number FROM row_changes WHERE number > ?", [number]) {
      RowTypeChange(
        typeName: $0.text(0), number: $0.integer(1), launch: $0.int64(2), tick: $0.integer(3),
        otherLaunchNumber: $0.integer(4))
    }
  }

  func latestStamp() throws -> Stamp {
    try rows("SELECT latest_stamp FROM totals") { Stamp(clamping: $0.int64(0)) }.first ?? 0
  }

  func date(of id: StoredEntry.ID) throws -> Date? {
    try rows("SELECT updated_at FROM entries WHERE name = ? AND key = ?", [id.name, id.key]) { $0.date(0) }.first
  }

  func tags(of selection: StoredEntry.Selection) throws -> [StoredEntry.ID: Set<String>] {
    let (clause, arguments) = selection.clause
    var tags: [StoredEntry.ID: Set<String>] = [:]
    _ = try rows("SELECT name, key, tag FROM entries LEFT JOIN tags ON entry = id" + clause, arguments) { row in
      tags[StoredEntry.ID(name: row.text(0), key: row.text(1)), default: []].formUnion(
        row.isNull(2) ? [] : [row.text(2)])
    }
    return tags
  }

  func outbox() throws -> [StoredMutation] {
    // A row that its index has lost could not be deleted, and would be sent again without end.
    guard try rows("PRAGMA integrity_check(outbox)", as: { $0.text(0) }) == ["ok"] else {
      throw StoreError(.damaged, "its outbox fails SQLite's integrity check")
    }
    return try rows("SELECT * FROM outbox ORDER BY position") { row in
      guard let mutation = StoredMutation(row.fields) else { throw StoreError(.damaged, "its outbox has a broken row") }
      return mutation
    }
  }

  func resolutions() throws -> [StoredResolution] {
    try rows("SELECT * FROM resolutions") { StoredResolution($0.fields) }.compactMap { $0 }
  }

  func apply(_ change: StorageChange) throws {
    switch change {
    case .save(let entry, let holder):
      try save(entry, holder: holder)
    case .hold(let id, let holder, let seenNumber):
      try run(
        """
        UPDATE entries SET last_use = \(Self.nextUse), seen_change = min(coalesce(?, seen_change), \(Self.lastChange)),
          holder = ?, held_until = NULL
        WHERE name = ? AND key = ?
        """, [seenNumber, holder, id.name, id.key])
    case .release(let id, let holder, let tick):
      try run(
        "UPDATE entries SET held_until = ? WHERE name = ? AND key = ? AND holder = ? AND held_until IS NULL",
        [tick, id.name, id.key, holder])
    case .changeRows(let typeName, let launch, let tick):
      try run(
        """
        INSERT INTO row_changes VALUES (?1, \(Self.lastChange) + 1, ?2, ?3, 0)
        ON CONFLICT (type) DO UPDATE SET number = excluded.number, launch = ?2, tick = ?3,
          other_launch_number = CASE launch WHEN ?2 THEN other_launch_number ELSE number END
        """, [typeName, launch, tick])
    case .markStale(let selection):
      try run("UPDATE entries SET stale = 1", where: selection)
    case .invalidate(let selection):
      try run("UPDATE entries SET invalidated = 1", where: selection)
    case .remove(let selection):
      try run("DELETE FROM entries", where: selection)
    case .enqueue(let mutation):
      try enqueue(mutation)
    case .setFailure(let id, let failure):
      if failure == nil {
        // A retried mutation joins the end of the client's queue, and a relaunch must find it there too.
        try run(
          "UPDATE outbox SET position = (SELECT max(position) + 1 FROM outbox) WHERE id = ? AND failure IS NOT NULL",
          [id.uuidString])
      }
      try run(
        "UPDATE outbox SET failure = ?, failure_status = ?, failure_body = ? WHERE id = ?",
        [failure?.reason, failure?.status, failure?.body, id.uuidString])
    case .setInDoubt(let id, let isInDoubt):
      try run("UPDATE outbox SET in_doubt = ? WHERE id = ?", [isInDoubt, id.uuidString])
    case .setPayload(let id, let payload, let checksum):
      try run(
        "UPDATE outbox SET payload = ?, checksum = ? WHERE id = ? AND payload IS NULL",
        [payload, checksum, id.uuidString])
    case .dequeue(let id):
      try run("DELETE FROM outbox WHERE id = ?", [id.uuidString])
    case .resolve(let new):
      try run("INSERT OR REPLACE INTO resolutions VALUES (?, ?, ?)", [new.localID.description, new.serverID, new.date])
    case .pruneResolutions(let oldest, let now):
      try pruneResolutions(olderThan: oldest, now: now)
    }
  }

  func trim(to limits: StorageLimits) throws {
    try run("DELETE FROM entries WHERE updated_at < ?", [limits.oldestDate])
    while let size = try integer("SELECT size FROM totals"), size > max(limits.size, 0) {
      try run("DELETE FROM entries WHERE id = (SELECT id FROM entries ORDER BY last_use LIMIT 1)")
      guard changeCount > 0 else { throw StoreError(.damaged, "its entries disagree with their index or their total") }
    }
  }

  /// This reads all that is saved, once, which spares every save the work of listing its ids.
  private func pruneResolutions(olderThan oldest: Date, now: Date) throws {
    let sql = """
      WITH saved (text) AS (
        SELECT key FROM outbox UNION ALL SELECT parameter FROM outbox UNION ALL SELECT key FROM entries
        UNION ALL SELECT value FROM contents UNION ALL SELECT notes FROM pages
        UNION ALL SELECT value FROM page_contents UNION ALL SELECT fetched FROM page_contents
      ), holders AS MATERIALIZED (SELECT CAST(text AS BLOB) AS text FROM saved WHERE instr(CAST(text AS BLOB), ?2))
      DELETE FROM resolutions
      WHERE used_at < ?1 AND NOT EXISTS (SELECT 1 FROM holders WHERE instr(text, CAST(local_id AS BLOB)))
      """
    try run(sql, [oldest, Data(LocalID.prefix.utf8)])
    try run("UPDATE resolutions SET used_at = ? WHERE used_at < ?", [now, oldest])
  }

  /// Uses are numbered rather than dated, so that a change of the device's date cannot reorder them.
  private static let nextUse: String = "(SELECT coalesce(max(last_use), 0) + 1 FROM entries)"

  private static let lastChange: String = "(SELECT coalesce(max(number), 0) FROM row_changes)"

  /// A row that is there is updated in place, so that it keeps its pages, and SQLite writes only what differs.
  private func save(_ entry: StoredEntry, holder: LaunchID) throws {
    try run(
      """
      INSERT INTO entries (name, key, version, path, updated_at, stale, invalidated, size, holder, last_use, seen_change)
      VALUES (?1, ?2, ?3, ?4, ?5, ?6, ?7, ?8, ?9, \(Self.nextUse), \(Self.lastChange))
      ON CONFLICT (name, key) DO UPDATE SET version = ?3, path = ?4, updated_at = ?5, stale = ?6, invalidated = ?7,
        size = ?8, holder = ?9, held_until = NULL, last_use = excluded.last_use, seen_change = excluded.seen_change
      """,
      [
        entry.id.name, entry.id.key, entry.version, entry.path, entry.updatedAt, entry.isStale, entry.isInvalidated,
        entry.size, holder,
      ])
    guard let id = try integer("SELECT id FROM entries WHERE name = ? AND key = ?", [entry.id.name, entry.id.key])
    else {
      throw StoreError(.damaged, "its index of keys has lost a row")
    }
    try run(
      """
      INSERT INTO contents VALUES (?1, ?2, ?3, ?4)
      ON CONFLICT (entry) DO UPDATE SET validators = ?2, value = ?3, stamps = ?4
      """, [id, entry.validators, entry.value, entry.stamps])
    try save(entry.list, of: id, by: entry.pageChanges)
    try run("DELETE FROM tags WHERE entry = ?", [id])
    for tag in entry.tags { try run("INSERT OR IGNORE INTO tags VALUES (?, ?)", [id, tag.canonical]) }
    guard entry.latestStamp > 0 else { return }
    try run("UPDATE totals SET latest_stamp = max(latest_stamp, ?)", [Int64(clamping: entry.latestStamp)])
  }

  private func enqueue(_ row: StoredMutation) throws {
    try run(
      """
      INSERT OR IGNORE INTO outbox (
        id, name, key, parameter, queued_at, failure, in_doubt, failure_status, failure_body, payload, mismatch, checksum
      ) VALUES (?, ?, ?, ?, ?, ?, ?, ?, ?, ?, ?, ?)
      """,
      [
        row.id.uuidString, row.name, row.key, row.parameter, row.queuedAt, row.failure?.reason, row.isInDoubt,
        row.failure?.status, row.failure?.body, row.payload, row.mismatch, row.checksum,
      ])
  }

  private func run(_ sql: String, where selection: StoredEntry.Selection) throws {
    let (clause, arguments) = selection.clause
    try run(sql + clause, arguments)
  }
}

extension StoredMutation {
  /// Reads the outbox's columns in their order. A row from format 1 ends after `failure`.
  init?(_ fields: [Field]) {
    func column(_ index: Int) -> Field { index < fields.count ? fields[index] : .null }
    guard let id = column(1).text.flatMap({ UUID(uuidString: $0) }), let name = column(2).text,
      let key = column(3).data, let parameter = column(4).data, let queuedAt = column(5).real
    else { return nil }
    let failure = column(6).text.map { reason in
      Failure(reason: reason, status: column(8).integer.map { Int(clamping: $0) }, body: column(9).data)
    }
    self.init(
      id: id, name: name, key: key, parameter: parameter, queuedAt: Date(timeIntervalSinceReferenceDate: queuedAt),
      failure: failure, isInDoubt: column(7).integer != 0, payload: column(10).data, mismatch: column(11).text,
      checksum: column(12).integer)
  }
}

extension StoredResolution {
  /// Reads the table's columns in their order.
  init?(_ fields: [Field]) {
    guard fields.count == 3, let id = fields[0].text.flatMap(LocalID.init(text:)), let serverID = fields[1].data,
      let date = fields[2].real
    else { return nil }
    self.init(localID: id, serverID: serverID, date: Date(timeIntervalSinceReferenceDate: date))
  }
}

extension StoredEntry.Selection {
  fileprivate var clause: (String, [any SQLValue]) {
    switch self {
    case .all: ("", [])
    case .entry(let id): (" WHERE name = ? AND key = ?", [id.name, id.key])
    case .named(let name): (" WHERE name = ?", [name])
    case .tag(let tag): (" WHERE id IN (SELECT entry FROM tags WHERE tag = ?)", [tag.canonical])
    // Each part of a path starts with an ASCII character below DEL.
    case .path(let prefix): (" WHERE path >= ? AND path < ?", [prefix, prefix + "\u{7F}"])
    }
  }
}
