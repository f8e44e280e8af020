/// A model that is the same on every screen: when a copy of it arrives, every other cached copy follows.
///
/// ```swift
/// struct Post: QueryEntity {
///   let id: Int
///   var likes: Int
///   var author: Person
///
///   func mappingEntities(_ map: EntityMap) -> Post { map(self, at: \.author) }
/// }
/// ```
///
/// The conformance is all that a model without nested entities needs. Its methods must have no side effects, as each can
/// run more than once, on any thread.
public protocol QueryEntity: EntityHolder, Identifiable where ID: Sendable {
  /// What to keep when a newer copy arrives. By default that copy, whole.
  ///
  /// Implement it where some replies leave out fields that others have. The result must have the same id.
  func merging(_ newer: Self) -> Self

  /// Whether this copy is known to be older than another, by a version or a date from the server.
  ///
  /// Where neither copy says so, which is the default, the one that was asked for later is the newer.
  func isOlder(than other: Self) -> Bool
}

extension QueryEntity {
  /// No entity is nested in it.
  public func mappingEntities(_ map: EntityMap) -> Self { self }

  /// The newer copy, whole.
  public func merging(_ newer: Self) -> Self { newer }

  /// The order of their requests decides.
  public func isOlder(than other: Self) -> Bool { false }
}

/// Data that has entities inside it. Arrays, optionals, dictionaries and pages of such data conform already, and a
/// ``RowContainer`` of it needs no conformance.
public protocol EntityHolder: Sendable {
  /// A copy in which each property that is or holds an entity has been passed through `map`, once.
  func mappingEntities(_ map: EntityMap) -> Self
}

/// What ``EntityHolder/mappingEntities(_:)`` passes its properties through, so that the cache can find and replace the
/// entities in them.
public struct EntityMap {
  let walk: RowWalk

  /// One property's new value. Use this form for `let` properties and classes, and make a new value of the results.
  public func callAsFunction<Holder: EntityHolder>(_ holder: Holder) -> Holder {
    walk.map(holder).changedValue ?? holder
  }

  /// A copy of a struct, with each of the given properties mapped.
  public func callAsFunction<Root, each Field: EntityHolder>(
    _ root: Root, at fields: repeat WritableKeyPath<Root, each Field>
  ) -> Root {
    var root = root
    func map<Value>(_ field: WritableKeyPath<Root, Value>) {
      guard let changed = walk.map(root[keyPath: field]).changedValue else { return }
      // Writing through a reference would change the cached value itself, beneath its edits and under its readers.
      guard !(field is ReferenceWritableKeyPath<Root, Value>) else { return walk.didMeetMutableClass(Root.self) }
      root[keyPath: field] = changed
    }
    repeat map(each fields)
    return root
  }
}

extension Array: EntityHolder where Element: EntityHolder {
  /// Maps each element.
  public func mappingEntities(_ map: EntityMap) -> Self { map.walk.mapList(self) ?? self }
}

extension Optional: EntityHolder where Wrapped: EntityHolder {
  /// Maps what it wraps.
  public func mappingEntities(_ map: EntityMap) -> Self { self.map { map($0) } }
}

extension Dictionary: EntityHolder where Value: EntityHolder {
  /// Maps each value.
  public func mappingEntities(_ map: EntityMap) -> Self { map.walk.withoutOrder { mapValues { map($0) } } }
}

extension InfiniteData: EntityHolder where Page: EntityHolder {
  /// Maps each page.
  public func mappingEntities(_ map: EntityMap) -> Self { Self(pages: pages.map { map($0) }, pageParams: pageParams) }
}
