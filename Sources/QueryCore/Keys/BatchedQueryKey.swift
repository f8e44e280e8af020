/// A key that is fetched together with others of its type, in one request.
///
/// ```swift
/// struct AuthorQuery: BatchedQueryKey {
///   typealias Output = Author
///   let id: Int
///
///   static func run(batch: [AuthorQuery]) async throws -> [AuthorQuery: Author] {
///     let authors = try await API.authors(batch.map(\.id))
///     return Dictionary(authors.map { (AuthorQuery(id: $0.id), $0) }) { $1 }
///   }
/// }
/// ```
///
/// The keys that need a fetch in one turn of the main actor share a call. Each keeps its own entry, age, error and retries.
/// Leave `run()` to the library, as that is how a key joins a batch.
public protocol BatchedQueryKey: QueryKey {
  /// The most keys in one call. Any more are sent in further calls, at the same time. By default 100.
  static var maxBatchSize: Int { get }

  /// Fetches the data of several distinct keys, off the main actor.
  ///
  /// A key that the result lacks fails its try with ``QueryError/missingFromBatch``, and an error fails that of every key.
  /// The task is cancelled once none of the keys is wanted.
  static func run(batch: [Self]) async throws -> [Self: Output]
}

extension BatchedQueryKey {
  /// 100 keys.
  public static var maxBatchSize: Int { 100 }

  /// The key's part of a batch's result, which must be there.
  func require(_ value: Output?) throws -> Output {
    guard let value else { throw QueryError.missingFromBatch("\(self)") }
    return value
  }
}
