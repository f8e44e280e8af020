/// The result of a request whose reply has no body, or whose body does not matter.
public struct NoContent: Codable, Hashable, Sendable {
  /// The only value.
  public init() {}
}
