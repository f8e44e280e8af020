extension CachedQuery {
  /// A stand-in for a saved row whose key, and so whose type of data, is known.
  package init<Value>(saved key: any QueryIdentity, holding type: Value.Type, tags: Set<String>) {
    self.init(absent: key, kind: Box<Value>.self, tags: tags)
  }
}

extension Engine {
  /// Invalidates the rows, only on disk, that `edits` could have changed. Entries in memory speak for themselves.
  func outdateSavedRows(for edits: [Edit], of mutation: Mutation) {
    guard read({ $0.archive != nil }) else { return }
    for edit in edits {
      let inMemory: Set<PathPart> = Set(entries(editableBy: edit).map { PathPart.other($0.key) })
      // A row of a key type that this launch has not used has no known kind, and may hold anything.
      let rows: QueryFilter = edit.filter.where { [accepts = edit.accepts] row in
        (row.kind == AnyValue.self || accepts(row.kind)) && !inMemory.contains(.other(row.key))
      }
      transition { if mutation.phase == .concluding { $0.record(.invalidated(rows)) } }
    }
  }
}
