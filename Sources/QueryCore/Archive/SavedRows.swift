extension CachedQuery {
  /// A stand-in for a saved row whose key, and so whose type of data, is known.
  package init<Value>(saved key: any QueryIdentity, holding type: Value.Type, tags: Set<String>) {
    self.init(absent: key, kind: Box<Value>.self, tags: tags)
  }
}

extension Edit {
  /// The saved rows that this edit could have changed. A row of a key type that this launch has not used may hold
  /// anything.
  var savedRows: QueryFilter {
    filter.where { [accepts] in $0.kind == AnyValue.self || accepts($0.kind) }
  }
}
