/// Whatever changes an entry's value. It is prepared outside the lock, and ``Cache/receive(_:in:)`` is its one way in.
struct Arrival {
  enum Origin {
    /// A fetch's answer. `isUnedited` says that the entry has edits, and that none of them concerns the answer.
    case answer(isUnedited: Bool)
    /// The entry's pages with one more.
    case page(isUnedited: Bool)
    /// `setQueryData`.
    case write
    /// What an updater made of the data.
    case update
    /// A push, another entry's copy of an entity, or confirmed edits made part of the value. The entry keeps its age.
    case follow
    /// What the mutation with these edits wrote of its reply.
    case reply(to: EditSet)
    /// A row from the archive.
    case saved(Mark)
    /// A request's initial data.
    case initialData(QueryDefinition.InitialData)
    /// The same, restored by a reset.
    case reset
  }

  enum Content {
    case value(Revision)
    /// A change to part of the value. It is app code, so it goes in as a confirmed edit, and is merged afterwards.
    case edit(Layer)
  }

  /// An entry as it was when an arrival began to be prepared. If it has moved on since, that would undo the change.
  struct Basis {
    let revision: Revision?
    let isRowIndexed: Bool
    let debt: RowIndex.Debt?
    /// Whether an answer that is `==` may leave the value in place. `==` may ignore what an edit in it has changed.
    let mayKeepEqualValue: Bool
    /// The confirmed edits with no pending one beneath them.
    private let leading: [Layer]
    /// The confirmed edits that lie above pending ones, but do not depend on them.
    private let later: [Layer]
    private let confirmedCount: Int

    init(of entry: Entry, rows: RowIndex) {
      let layers = entry.layers
      revision = entry.revision
      isRowIndexed = entry.isRowIndexed
      debt = rows.unindexed[entry]
      mayKeepEqualValue = entry.mayKeepEqualValue
      confirmedCount = layers.count(where: \.isConfirmed)
      leading = Array(layers.prefix(while: \.isConfirmed))
      later =
        confirmedCount == leading.count
        ? [] : Self.independentEdits(among: layers.dropFirst(leading.count), of: entry, rows: rows)
    }

    private static func independentEdits(among layers: ArraySlice<Layer>, of entry: Entry, rows: RowIndex) -> [Layer] {
      var mayHaveAddedRows = false
      var (inserted, edited): (Set<Int>, Set<Int>) = ([], [])
      return layers.filter { layer in
        defer { if let row = layer.edit.row { edited.insert(row.key.hash) } }
        guard let row = layer.edit.heldRow else {
          // An insertion keeps its order with other insertions and closures, and with the edits of its own row.
          if layer.isConfirmed, !mayHaveAddedRows, let row = layer.edit.row, !edited.contains(row.key.hash) {
            return true
          }
          mayHaveAddedRows = true
          if let row = layer.edit.row { inserted.insert(row.key.hash) }
          return false
        }
        guard layer.isConfirmed, !inserted.contains(row.hash) else { return false }
        return !mayHaveAddedRows || rows.holders(of: row.hash).contains(entry)
      }
    }

    /// Whether making the confirmed edits part of the value leaves what observers see as it is.
    var absorbsInOrder: Bool { later.isEmpty }

    func isCurrent(for entry: Entry) -> Bool {
      (entry.revision?.isSame(as: revision) ?? (revision == nil)) && entry.isRowIndexed == isRowIndexed
        && entry.layers.count(where: \.isConfirmed) == confirmedCount
    }

    /// The confirmed edits that can become part of the value.
    var absorbable: [Layer] { leading + later }
  }

  var origin: Origin
  let content: Content
  /// Its place in the client's order. What comes from the server has the stamp of the request for it, as it may not
  /// hold any later change. Nil is now.
  var stamp: Stamp?
  /// When the value was the server's. Nil is now.
  var date: WallTime?
  /// The confirmed edits that have become part of its value.
  var absorbedLayers: [Layer] = []
  /// It differs from the entry's value only by `absorbedLayers`, so what observers see need not be worked out again.
  var showsNoChange: Bool = false

  init(_ origin: Origin, _ revision: Revision, stamp: Stamp? = nil, date: WallTime? = nil) {
    self.init(origin, content: .value(revision), stamp: stamp, date: date)
  }

  init(_ origin: Origin, content: Content, stamp: Stamp? = nil, date: WallTime? = nil) {
    self.origin = origin
    self.content = content
    self.stamp = stamp
    self.date = date
  }

  init(_ saved: SavedValue, revision: Revision) {
    self.init(.saved(saved.mark), revision, date: WallTime(saved.date))
  }
}

extension Entry {
  var mayKeepEqualValue: Bool {
    existingDetails?.holdsFailedEdit != true && !layers.contains { $0.isConfirmed || $0.isInValue }
  }
}
