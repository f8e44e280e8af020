import QueryCore

/// A key whose data is saved to disk, once its client has a ``QueryStore``.
///
/// ```swift
/// struct BookQuery: PersistentQueryKey {
///   static let persistentName: String = "book"
///   let id: Int
///   func run() async throws -> Book { try await API.book(id) }
/// }
/// ```
///
/// A key must decode to one that equals it, and equal keys must encode the same properties. The order of sets and
/// dictionaries does not matter.
public protocol PersistentQueryKey: QueryKey, Codable {
  /// What the type is called on disk. Give each type its own, and keep it when you rename the type.
  static var persistentName: String { get }

  /// Change this when saved data no longer means what it did, and it will be ignored. 1 by default.
  static var persistentVersion: Int { get }

  /// The one type of data that is saved under this key, or nil to save nothing. By default, what `run()` returns.
  ///
  /// A key that is used with a fetch closure names the closure's result. For a paged query, name the whole
  /// `InfiniteData<Page, PageParam>`.
  var persistentDataType: (any Codable.Type)? { get }
}

extension PersistentQueryKey {
  /// The first version.
  public static var persistentVersion: Int { 1 }
}

extension PersistentQueryKey where Output: Codable {
  /// What `run()` returns.
  public var persistentDataType: (any Codable.Type)? { Output.self }
}

extension PersistentQueryKey where Self: InfiniteQueryKey, Page: Codable, PageParam: Codable {
  /// The pages with their parameters.
  public var persistentDataType: (any Codable.Type)? { InfiniteData<Page, PageParam>.self }
}
