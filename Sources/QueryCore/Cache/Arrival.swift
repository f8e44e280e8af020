import Foundation

/// Whatever changes an entry's value. It is prepared outside the lock, and ``Cache/receive(_:in:)`` is its one way in.
struct Arrival {
  enum Origin {
    /// A fetch's answer. `sameAs` is a cached value that it equals, and `isUnedited` says that it was tried against the
    /// entry's edits, and that none of them changes it.
    case answer(sameAs: AnyValue?, isUnedited: Bool)
    /// The entry's pages with one more.
    case page(isUnedited: Bool)
    /// `setQueryData`.
    case write
    /// What an updater made of the data.
    case update(Basis)
    /// The data with its confirmed edits made part of it, which changes nothing that observers see.
    case merge(Basis)
    /// What the mutation with these edits wrote of its reply.
    case reply(to: EditSet)
    /// A row from the archive.
    case saved(Mark)
    /// A request's initial data.
    case initialData
    /// The same, restored by a reset.
    case reset
  }

  enum Content {
    case value(Revision)
    /// A change to part of the value. It is app code, so it goes in as a confirmed edit, which a `merge` then absorbs.
    case edit(Layer)
  }

  /// What an updater was given. If the entry has moved on from it, the result would undo somebody else's change.
  struct Basis {
    let value: AnyValue?
    /// The confirmed edits with no pending one beneath them.
    let confirmedLayers: [Layer]

    init(of entry: Entry) {
      value = entry.value
      confirmedLayers = Array(entry.layers.prefix(while: \.isConfirmed))
    }

    func isCurrent(for entry: Entry) -> Bool {
      entry.value === value && entry.layers.prefix(while: \.isConfirmed).count == confirmedLayers.count
    }

    /// Runs the edits, so never under the lock.
    func resolve() -> AnyValue? { EditedValue(base: value, changes: confirmedLayers.changes).resolve() }
  }

  let origin: Origin
  let content: Content
  /// Its place in the client's order. What comes from the server has the stamp of the request for it, as it may not
  /// hold any later change. Nil is now.
  var stamp: Stamp?
  /// When the value was the server's. Nil is now.
  var date: Date?

  init(_ origin: Origin, _ revision: Revision, stamp: Stamp? = nil, date: Date? = nil) {
    self.init(origin, content: .value(revision), stamp: stamp, date: date)
  }

  init(_ origin: Origin, content: Content, stamp: Stamp? = nil, date: Date? = nil) {
    self.origin = origin
    self.content = content
    self.stamp = stamp
    self.date = date
  }

  init(_ saved: SavedValue, value: AnyValue) {
    self.init(.saved(saved.mark), Revision(value: value, validators: saved.validators), date: saved.date)
  }
}
