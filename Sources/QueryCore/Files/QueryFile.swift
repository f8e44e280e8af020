import Foundation

/// A file on disk that a request sends, a little at a time.
///
/// ```swift
/// struct SetAvatar: HttpMutationKey, DurableMutationKey {
///   typealias Result = NoContent
///   static let persistentName: String = "set-avatar"
///   var url: String { "/me/avatar" }
///   func bodyData(for photo: QueryFile) -> QueryFile { photo }
/// }
/// ```
///
/// One in the key or the parameter of a durable mutation is copied into the store, so the app may delete its own as soon
/// as it has submitted the mutation. The copy goes when the mutation succeeds, is discarded or is wiped.
public struct QueryFile: Hashable, Sendable {
  /// The address that the app gave. It names the file in every launch, wherever its copy is by then.
  package let original: URL
  /// Set in a value that was read from the outbox.
  private let copy: URL?

  /// The file at `url`, which is not looked at until it is submitted or sent.
  public init(_ url: URL) { self.init(original: url, copy: nil) }

  private init(original: URL, copy: URL?) {
    self.original = original
    self.copy = copy
    Self.hasBeenMade.withLock { $0 = true }
  }

  /// Where to read the file.
  ///
  /// That is the store's copy while a durable mutation is being sent, in its task, and in a value from the outbox. The copy
  /// has the name of the original.
  public var url: URL { Self.copies?.copy(of: original) ?? copy ?? original }

  /// Whether both were made from the same address.
  public static func == (lhs: Self, rhs: Self) -> Bool { lhs.original.absoluteString == rhs.original.absoluteString }

  /// Hashes the address that it was made from.
  public func hash(into hasher: inout Hasher) { hasher.combine(original.absoluteString) }
}

extension QueryFile: Codable {
  /// Reads the file's address.
  public init(from decoder: any Decoder) throws {
    let original = try decoder.singleValueContainer().decode(URL.self)
    self.init(original: original, copy: Self.copies?.copy(of: original))
  }

  /// Writes the file's address, and none of its contents.
  public func encode(to encoder: any Encoder) throws {
    try Self.visitor?.visit(self)
    var container = encoder.singleValueContainer()
    try container.encode(original)
  }
}

extension QueryFile {
  /// The copies that belong to the mutation which is being sent or decoded.
  @TaskLocal package static var copies: (any FileCopies)?

  /// Told of each file in a value that is being encoded.
  @TaskLocal package static var visitor: Visitor?

  /// More than a function, as code that Swift 6.3 has optimized crashes on a task-local one.
  package struct Visitor: Sendable {
    fileprivate let visit: @Sendable (QueryFile) throws -> Void

    package init(_ visit: @escaping @Sendable (QueryFile) throws -> Void) { self.visit = visit }
  }

  /// False in an app that has no files, whose mutations then need not be searched for any.
  package static var isInUse: Bool { hasBeenMade.withLock { $0 } }

  private static let hasBeenMade: Locked<Bool> = Locked(false)
}
