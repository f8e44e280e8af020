import Foundation

/// One try of a query, of one page or of a mutation, whether a stub answered it or not.
public struct RecordedCall: Sendable, CustomStringConvertible {
  /// The query's key, or nil for a mutation. Strings, numbers and arrays come back as a `QueryPath`.
  public let queryKey: (any QueryIdentity)?
  /// The mutation's key, or nil for a query or a closure mutation.
  public let mutationKey: (any MutationKey)?
  /// The page's or the mutation's parameter, or nil for a plain query.
  public let parameter: (any Sendable)?
  /// The number of this try, from 1.
  public let attempt: Int
  /// When it began, on the client's clock.
  public let date: Date

  /// The call in a few words, for a failure's message.
  public var description: String {
    let argument = parameter.map { String(describing: $0) }
    if let queryKey { return "query \(queryKey)" + (argument.map { ", page \($0)" } ?? "") }
    return "mutation \(mutationKey.map { "\($0)" } ?? "(a closure)") with \(argument ?? "nothing")"
  }

  func typedKey<Key: QueryIdentity>(as type: Key.Type) -> Key? {
    queryKey.flatMap { CachedQuery(absent: $0, tags: []).typedKey(as: type) }
  }

  /// Unwraps first, so that a missing parameter does not pass for a nil cursor.
  func parameter<Parameter>(as type: Parameter.Type) -> Parameter? { parameter.flatMap { $0 as? Parameter } }
}
