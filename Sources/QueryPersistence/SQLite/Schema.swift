/// The file's format, which docs/store-format.md describes.
enum Schema {
  /// "SUIQ", in the file's header.
  static let applicationID: Int = 0x5355_4951

  /// Step N turns version N into version N + 1; version 0 is an empty file. A released step never changes.
  static let migrations: [String] = [version1, version2]

  /// The file's version, which is at most the current one.
  static func version(of connection: Connection) throws -> Int {
    // One statement, so that all three come from the same moment.
    let sql = """
      SELECT application_id, user_version, (SELECT count(*) FROM sqlite_master)
      FROM pragma_application_id, pragma_user_version
      """
    let header = try connection.rows(sql) {
      (id: $0.integer(0), version: $0.integer(1), objectCount: $0.integer(2))
    }.first
    if let header, header == (0, 0, 0) { return 0 }
    guard let header, header.id == applicationID, header.version > 0 else {
      throw StoreError(.damaged, "it is not a query store")
    }
    guard header.version <= migrations.count else {
      throw StoreError(
        .newerFormat, "its format is \(header.version), and this release reads up to \(migrations.count)")
    }
    return header.version
  }

  /// Brings the file to the current version, in one transaction.
  static func migrate(_ connection: Connection) throws {
    let found = try version(of: connection)
    // This takes effect only before the first table. It lets the file shrink when entries go.
    if found == 0 { try connection.execute("PRAGMA auto_vacuum = FULL") }
    try connection.execute("PRAGMA journal_mode = WAL; PRAGMA journal_size_limit = 4194304")
    guard found < migrations.count else { return }
    try connection.transaction(writing: true) {
      // Another process may have got there first.
      for step in migrations[try version(of: connection)...] { try connection.execute(step) }
      try connection.execute("PRAGMA application_id = \(applicationID); PRAGMA user_version = \(migrations.count)")
    }
  }

  // Values have their own table, so that marking an entry as used or invalidated does not rewrite them.
  private static let version1: String = """
    CREATE TABLE entries (
      id INTEGER PRIMARY KEY,
      name TEXT NOT NULL,
      key TEXT NOT NULL,
      version INTEGER NOT NULL,
      path TEXT,
      updated_at REAL NOT NULL,
      invalidated INTEGER NOT NULL,
      last_use INTEGER NOT NULL,
      size INTEGER NOT NULL,
      UNIQUE (name, key)
    );
    CREATE INDEX entries_by_path ON entries (path) WHERE path IS NOT NULL;
    CREATE INDEX entries_by_age ON entries (updated_at);
    CREATE INDEX entries_by_use ON entries (last_use);

    CREATE TABLE contents (entry INTEGER PRIMARY KEY, validators BLOB, value BLOB NOT NULL);

    CREATE TABLE tags (entry INTEGER NOT NULL, tag TEXT NOT NULL, PRIMARY KEY (entry, tag)) WITHOUT ROWID;
    CREATE INDEX tags_by_tag ON tags (tag);

    CREATE TABLE totals (size INTEGER NOT NULL);
    INSERT INTO totals VALUES (0);

    CREATE TRIGGER entry_added AFTER INSERT ON entries BEGIN
      UPDATE totals SET size = size + new.size;
    END;
    CREATE TRIGGER entry_removed AFTER DELETE ON entries BEGIN
      UPDATE totals SET size = size - old.size;
      DELETE FROM contents WHERE entry = old.id;
      DELETE FROM tags WHERE entry = old.id;
    END;

    CREATE TABLE outbox (
      position INTEGER PRIMARY KEY,
      id TEXT NOT NULL UNIQUE,
      name TEXT NOT NULL,
      key BLOB NOT NULL,
      parameter BLOB NOT NULL,
      queued_at REAL NOT NULL,
      failure TEXT
    );
    """

  // Format 1 did not record tries, so any of its mutations may already have reached the server.
  private static let version2: String = """
    ALTER TABLE entries ADD COLUMN stale INTEGER NOT NULL DEFAULT 0;
    ALTER TABLE entries ADD COLUMN seen_change INTEGER NOT NULL DEFAULT 0;
    ALTER TABLE entries ADD COLUMN holder INTEGER;
    ALTER TABLE entries ADD COLUMN held_until INTEGER;
    ALTER TABLE contents ADD COLUMN stamps BLOB;
    ALTER TABLE totals ADD COLUMN latest_stamp INTEGER NOT NULL DEFAULT 0;

    CREATE TABLE lists (
      entry INTEGER PRIMARY KEY,
      page_count INTEGER NOT NULL,
      last_version INTEGER NOT NULL,
      digest INTEGER NOT NULL,
      row_types TEXT NOT NULL
    );
    CREATE TABLE pages (
      entry INTEGER NOT NULL,
      version INTEGER NOT NULL,
      previous INTEGER NOT NULL,
      digest INTEGER NOT NULL,
      has_fetched INTEGER NOT NULL,
      content_size INTEGER NOT NULL,
      notes BLOB NOT NULL,
      UNIQUE (entry, version),
      UNIQUE (entry, previous)
    );
    CREATE TABLE page_contents (
      entry INTEGER NOT NULL,
      version INTEGER NOT NULL,
      value BLOB NOT NULL,
      fetched BLOB,
      UNIQUE (entry, version)
    );

    CREATE TABLE row_changes (
      type TEXT PRIMARY KEY,
      number INTEGER NOT NULL,
      launch INTEGER NOT NULL,
      tick INTEGER NOT NULL,
      other_launch_number INTEGER NOT NULL
    ) WITHOUT ROWID;

    CREATE TRIGGER entry_resized AFTER UPDATE OF size ON entries BEGIN
      UPDATE totals SET size = size - old.size + new.size;
    END;
    CREATE TRIGGER list_entry_removed AFTER DELETE ON entries BEGIN
      DELETE FROM lists WHERE entry = old.id;
    END;
    CREATE TRIGGER list_removed AFTER DELETE ON lists BEGIN
      DELETE FROM pages WHERE entry = old.entry;
      DELETE FROM page_contents WHERE entry = old.entry;
    END;

    ALTER TABLE outbox ADD COLUMN in_doubt INTEGER NOT NULL DEFAULT 1;
    ALTER TABLE outbox ADD COLUMN failure_status INTEGER;
    ALTER TABLE outbox ADD COLUMN failure_body BLOB;
    ALTER TABLE outbox ADD COLUMN payload BLOB;
    ALTER TABLE outbox ADD COLUMN mismatch TEXT;
    ALTER TABLE outbox ADD COLUMN checksum INTEGER;

    CREATE TABLE resolutions (local_id TEXT NOT NULL UNIQUE, server_id BLOB NOT NULL, used_at REAL NOT NULL);
    """
}
