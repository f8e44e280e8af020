import Foundation

// The store's reads and writes as SQL. Each one that names an entry, a tag or a path goes through an index.
extension Connection {
  func entry(_ id: StoredEntry.ID) throws -> StoredEntry? {
    let sql = """
      SELECT id, version, value, updated_at, invalidated, path, validators
      FROM entries JOIN contents ON entry = id WHERE name = ? AND key = ?
      """
    return try rows(sql, [id.name, id.key]) { row in
      let tags = try rows("SELECT tag FROM tags WHERE entry = ?", [row.integer(0)]) { $0.text(0) }
      return StoredEntry(
        id: id, version: row.integer(1), value: row.data(2), updatedAt: row.date(3), isInvalidated: row.integer(4) != 0,
        tags: Set(tags), path: row.isNull(5) ? nil : row.text(5), validators: row.isNull(6) ? nil : row.data(6))
    }.first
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
    try rows("SELECT id, name, key, parameter, queued_at, failure FROM outbox ORDER BY position") { row in
      UUID(uuidString: row.text(0)).map { id in
        StoredMutation(
          id: id, name: row.text(1), key: row.data(2), parameter: row.data(3), queuedAt: row.date(4),
          failure: row.isNull(5) ? nil : row.text(5))
      }
    }.compactMap { $0 }
  }

  func apply(_ change: StorageChange) throws {
    switch change {
    case .save(let entry):
      try save(entry)
    case .touch(let id):
      try run("UPDATE entries SET last_use = \(Self.nextUse)", where: .entry(id))
    case .invalidate(let selection):
      try run("UPDATE entries SET invalidated = 1", where: selection)
    case .remove(let selection):
      try run("DELETE FROM entries", where: selection)
    case .enqueue(let mutation):
      try run(
        "INSERT OR IGNORE INTO outbox (id, name, key, parameter, queued_at, failure) VALUES (?, ?, ?, ?, ?, ?)",
        [mutation.id.uuidString, mutation.name, mutation.key, mutation.parameter, mutation.queuedAt, mutation.failure])
    case .setFailure(let id, let failure):
      try run("UPDATE outbox SET failure = ? WHERE id = ?", [failure, id.uuidString])
    case .dequeue(let id):
      try run("DELETE FROM outbox WHERE id = ?", [id.uuidString])
    }
  }

  func trim(to limits: StorageLimits) throws {
    try run("DELETE FROM entries WHERE updated_at < ?", [limits.oldestDate])
    while try integer("SELECT size FROM totals") ?? 0 > limits.size,
      let leastUsed = try integer("SELECT id FROM entries ORDER BY last_use LIMIT 1")
    {
      try run("DELETE FROM entries WHERE id = ?", [leastUsed])
    }
  }

  /// Uses are numbered rather than dated, so that a change of the device's date cannot reorder them.
  private static let nextUse: String = "(SELECT coalesce(max(last_use), 0) + 1 FROM entries)"

  private func save(_ entry: StoredEntry) throws {
    try apply(.remove(.entry(entry.id)))
    try run(
      """
      INSERT INTO entries (name, key, version, path, updated_at, invalidated, size, last_use)
      VALUES (?, ?, ?, ?, ?, ?, ?, \(Self.nextUse))
      """,
      [
        entry.id.name, entry.id.key, entry.version, entry.path, entry.updatedAt, entry.isInvalidated ? 1 : 0,
        entry.size,
      ])
    // Neither of these changes `last_insert_rowid()`: one repeats it, and the other's table has no row ids.
    try run("INSERT INTO contents VALUES (last_insert_rowid(), ?, ?)", [entry.validators, entry.value])
    for tag in entry.tags { try run("INSERT INTO tags VALUES (last_insert_rowid(), ?)", [tag.canonical]) }
  }

  private func run(_ sql: String, where selection: StoredEntry.Selection) throws {
    let (clause, arguments) = selection.clause
    try run(sql + clause, arguments)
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
