/// What becomes of a value in a walk.
enum Mapped<Value> {
  case unchanged
  case changed(Value)
  /// Only for an element of a list.
  case removed

  var changedValue: Value? {
    if case .changed(let value) = self { value } else { nil }
  }
}

/// Decides about each row that a walk meets. The walk then goes on into the result.
protocol RowVisitor: AnyObject {
  func visit<Row>(_ row: Row, hash: Int, shape: Shape<Row>, isInList: Bool) -> Mapped<Row>
  /// A search has found all that it wanted, so the rest of a list can be skipped.
  var isDone: Bool { get }
}

extension RowVisitor {
  var isDone: Bool { false }
}

/// One pass over a value's rows, nested entities included, which lists them and may replace or remove any.
///
/// Whatever holds no changed row is returned as it was, and so shares its storage with the old value. The walk ends at
/// an entity that is nested in itself, visits each object once, and goes no deeper than a stack can bear.
final class RowWalk {
  private static let maximumDepth: Int = 512

  private let visitor: (any RowVisitor)?
  private var shapes: [(type: Any.Type, shape: AnyShape)] = []
  private var changeCount: Int = 0
  private var depth: Int = 0
  /// How many lists it is inside.
  private var listDepth: Int = 0
  private var enclosingRows: [Int] = []
  /// What became of each object so far. It is kept too, so that no other takes its address.
  private var objects: [ObjectIdentifier: (object: AnyObject, result: Any?)] = [:]
  private var awaitedLists: [(element: Any.Type, depth: Int, wasMapped: Bool)] = []

  /// The hashes of the rows of the result, in order.
  private(set) var hashes: [Int] = []
  /// Whether another walk, in another launch, would list them in the same order.
  private(set) var isOrdered: Bool = true
  /// A mistake of the app's that kept the walk from some entity.
  private(set) var problem: String?

  init(visitor: (any RowVisitor)? = nil) { self.visitor = visitor }

  func map<Value>(_ value: Value) -> Mapped<Value> { map(value, as: shape(of: Value.self)) }

  func map<Value>(_ value: Value, as shape: Shape<Value>, isInList: Bool = false) -> Mapped<Value> {
    guard depth < Self.maximumDepth else {
      problem =
        "Entities are nested more than \(Self.maximumDepth / 2) deep in \(Value.self). Deeper ones do not follow."
      return .unchanged
    }
    guard let hash = shape.identity?.hash(value) else {
      return mapContents(of: value, shape).map(Mapped.changed) ?? .unchanged
    }
    guard !enclosingRows.contains(hash) else { return .unchanged }
    let visited = visitor?.visit(value, hash: hash, shape: shape, isInList: isInList) ?? .unchanged
    if case .removed = visited { return .removed }
    let replacement = visited.changedValue
    if replacement != nil { changeCount += 1 }
    // An edit may have changed the id.
    hashes.append(replacement.flatMap { shape.identity?.hash($0) } ?? hash)
    // Plain rows are found only at the top: alone, or in the value's own list.
    guard shape.holdsEntities || listDepth == 0 else {
      return replacement.map(Mapped.changed) ?? .unchanged
    }
    enclosingRows.append(hash)
    defer { enclosingRows.removeLast() }
    return (mapContents(of: replacement ?? value, shape) ?? replacement).map(Mapped.changed) ?? .unchanged
  }

  /// Nil if no element changed.
  func mapList<Element>(_ list: [Element]) -> [Element]? {
    // The list is that of the container being asked, or of the one whose property it is.
    for index in awaitedLists.indices.suffix(2) where awaitedLists[index].depth >= depth - 1 {
      if awaitedLists[index].element == Element.self { awaitedLists[index].wasMapped = true }
    }
    let shape = shape(of: Element.self)
    listDepth += 1
    defer { listDepth -= 1 }
    var result: [Element]? = nil
    for index in list.indices {
      if result == nil && visitor?.isDone == true { break }
      let element = list[index]
      let mapped = map(element, as: shape, isInList: true)
      if case .unchanged = mapped {
        result?.append(element)
        continue
      }
      if result == nil { result = Array(list[..<index]) }
      if let changed = mapped.changedValue { result?.append(changed) } else { changeCount += 1 }
    }
    return result
  }

  /// The result of `body` if any row changed while it ran.
  func ifChanged<Value>(_ body: () -> Value) -> Value? {
    let before = changeCount
    let value = body()
    return changeCount == before ? nil : value
  }

  /// Runs `body`, and says whether it mapped a list of `element` that belongs to the current value.
  func noticingList<Value>(of element: Any.Type, _ body: () -> Value) -> (result: Value, wasMapped: Bool) {
    awaitedLists.append((element, depth, false))
    let result = body()
    return (result, awaitedLists.removeLast().wasMapped)
  }

  func withoutOrder<Value>(_ body: () -> Value) -> Value {
    isOrdered = false
    return body()
  }

  func didMeetMutableClass(_ type: Any.Type) {
    problem = "\(type) is a class, so map(self, at:) cannot copy it. Return a new instance made with map(property)."
  }

  /// A walk meets few types, and looking among those is quicker than among all.
  private func shape<Value>(of type: Value.Type) -> Shape<Value> {
    for known in shapes where known.type == type { return unsafeDowncast(known.shape, to: Shape<Value>.self) }
    let shape = Shape<Value>.shared
    shapes.append((type, shape))
    return shape
  }

  private func mapContents<Value>(of value: Value, _ shape: Shape<Value>) -> Value? {
    guard let mapContents = shape.mapContents else { return nil }
    depth += 1
    defer { depth -= 1 }
    guard shape.isClass else { return mapContents(value, self) }
    let object = value as AnyObject
    if let known = objects[ObjectIdentifier(object)] {
      if known.result != nil { changeCount += 1 }
      return known.result as? Value
    }
    objects[ObjectIdentifier(object)] = (object, nil)
    let result = mapContents(value, self)
    if let result { objects[ObjectIdentifier(object)] = (object, result) }
    return result
  }
}
