/// What a type's conformances say about the rows in its values. Finding that out is slow, so it is done once for each type.
class AnyShape: @unchecked Sendable {  // No lock: it is filled in first, and never changed once shared.
  fileprivate static let known: Locked<[ObjectIdentifier: AnyShape]> = Locked([:])

  fileprivate(set) final var holdsEntities: Bool = false
  /// The types of the rows that it is, or has at its top level. Nested entities are not known by their type.
  fileprivate(set) final var rowTypes: [Any.Type] = []
  /// The type of the rows in its list, if it is a list or pages of one.
  fileprivate(set) final var listedType: Any.Type?

  final func mayHold(_ type: Any.Type) -> Bool {
    rowTypes.contains { $0 == type } || (holdsEntities && type is any QueryEntity.Type)
  }
}

final class Shape<Value>: AnyShape, @unchecked Sendable {  // No lock: never changed once shared.
  /// How to name a value that is a row.
  struct Identity {
    let hash: (Value) -> Int
    let key: (Value) -> RowKey
  }

  /// How to reach the list of a value that has one.
  struct List {
    let count: (Value) -> Int
    let keys: (Value) -> [RowKey]
    let keeping: (Value, _ isKept: (RowKey) -> Bool) -> Value
    /// The value with the rows of the others, in order, in place of its own.
    let replacingRows: (Value, _ others: [Value]) -> Value
    /// The value with a row added, or nil if it has no list at this moment or the row is of another type.
    let inserting: (Value, _ row: Any, ListEnd) -> Value?
  }

  let isClass: Bool = Value.self is AnyClass
  private(set) var identity: Identity?
  private(set) var asEntity: ((Value) -> any QueryEntity)?
  private(set) var list: List?
  /// Walks what is inside a value. Nil if nothing there changed.
  fileprivate(set) var mapContents: ((Value, RowWalk) -> Value?)?

  static var shared: Shape<Value> {
    let id = ObjectIdentifier(Value.self)
    if let known = known.withLock({ $0[id] }) { return unsafeDowncast(known, to: Shape.self) }
    let shape = Shape()
    known.withLock { $0[id] = shape }
    return shape
  }

  private override init() {
    super.init()
    if let wrapper = Value.self as? any RowWrapper.Type {
      wrapper.describe(self)
      return
    }
    if let row = Value.self as? any Identifiable.Type { describeRow(row) }
    if let entity = Value.self as? any QueryEntity.Type { describeEntity(entity) }
    if let holder = Value.self as? any EntityHolder.Type { describeHolder(holder) }
    if let container = Value.self as? any RowContainer.Type { describeContainer(container) }
    if !holdsEntities, let array = Value.self as? any AnyArray.Type { array.describeIfHoldingEntities(self) }
  }

  // In each of these, the generic parameter is `Value` itself, under the name of one of its conformances.

  private func describeRow<Row: Identifiable>(_ type: Row.Type) {
    rowTypes.append(type)
    unsafeDowncast(self, to: Shape<Row>.self).identity = .init(
      hash: { RowKey.hash(of: type, id: $0.id) }, key: { RowKey(of: $0) })
  }

  private func describeEntity<Entity: QueryEntity>(_ type: Entity.Type) {
    unsafeDowncast(self, to: Shape<Entity>.self).asEntity = { $0 }
  }

  private func describeHolder<Holder: EntityHolder>(_ type: Holder.Type) {
    holdsEntities = true
    unsafeDowncast(self, to: Shape<Holder>.self).mapContents = { holder, walk in
      walk.ifChanged { holder.mappingEntities(EntityMap(walk: walk)) }
    }
  }

  private func describeContainer<Container: RowContainer>(_ type: Container.Type) {
    let shape = unsafeDowncast(self, to: Shape<Container>.self)
    rowTypes.append(Container.Row.self)
    listedType = Container.Row.self
    holdsEntities = holdsEntities || Container.Row.self is any EntityHolder.Type
    shape.list = .init(
      count: { $0.rows.count }, keys: { $0.rows.map { RowKey(of: $0) } },
      keeping: { container, isKept in
        var container = container
        container.rows.removeAll { !isKept(RowKey(of: $0)) }
        return container
      },
      replacingRows: { container, others in
        var container = container
        container.rows = others.flatMap(\.rows)
        return container
      },
      inserting: { container, row, end in
        guard let row = row as? Container.Row else { return nil }
        var container = container
        container.rows.insert(row, at: end == .start ? 0 : container.rows.count)
        return container
      })
    shape.mapContents = { [mapHolder = shape.mapContents] container, walk in
      // A container that is a holder as well may or may not map its own rows.
      let (mapped, hasMappedRows) =
        mapHolder.map { map in walk.noticingList(of: Container.Row.self) { map(container, walk) } } ?? (nil, false)
      guard !hasMappedRows, let rows = walk.mapList((mapped ?? container).rows) else { return mapped }
      var changed = mapped ?? container
      changed.rows = rows
      return changed
    }
  }

  fileprivate func describe<Inner>(
    wrapping inner: Shape<Inner>, list: List?, mapContents: ((Value, RowWalk) -> Value?)?
  ) {
    (holdsEntities, rowTypes, listedType) = (inner.holdsEntities, inner.rowTypes, inner.listedType)
    self.list = list
    self.mapContents = mapContents
  }
}

/// An array of containers holds entities, although its elements conform to nothing that says so.
private protocol AnyArray {
  static func describeIfHoldingEntities(_ shape: AnyShape)
}

extension Array: AnyArray {
  fileprivate static func describeIfHoldingEntities(_ shape: AnyShape) {
    guard Shape<Element>.shared.holdsEntities else { return }
    shape.holdsEntities = true
    unsafeDowncast(shape, to: Shape<Self>.self).mapContents = { $1.mapList($0) }
  }
}

/// A type whose rows are those of what it wraps, whether or not they are entities.
private protocol RowWrapper {
  /// `shape` is this type's.
  static func describe(_ shape: AnyShape)
}

extension Optional: RowWrapper {
  fileprivate static func describe(_ shape: AnyShape) {
    let inner = Shape<Wrapped>.shared
    let list = inner.list.map { list in
      Shape<Self>.List(
        count: { $0.map(list.count) ?? 0 }, keys: { $0.map(list.keys) ?? [] },
        keeping: { value, isKept in value.map { list.keeping($0, isKept) } },
        replacingRows: { value, others in value.map { list.replacingRows($0, others.compactMap { $0 }) } },
        inserting: { value, row, end in value.flatMap { list.inserting($0, row, end) }.map(Self.some) })
    }
    unsafeDowncast(shape, to: Shape<Self>.self).describe(wrapping: inner, list: list) { value, walk in
      value.flatMap { walk.map($0, as: inner).changedValue }.map(Self.some)
    }
  }
}

extension InfiniteData: RowWrapper {
  fileprivate static func describe(_ shape: AnyShape) {
    let inner = Shape<Page>.shared
    unsafeDowncast(shape, to: Shape<Self>.self).describe(wrapping: inner, list: nil) { data, walk in
      walk.ifChanged {
        Self(pages: data.pages.map { walk.map($0, as: inner).changedValue ?? $0 }, pageParams: data.pageParams)
      }
    }
  }
}

extension AnyValue {
  /// The shape of the data in boxes of this kind.
  static var shape: AnyShape {
    func open<Value>(_ type: Value.Type) -> AnyShape { Shape<Value>.shared }
    return _openExistential(valueType, do: open)
  }
}
