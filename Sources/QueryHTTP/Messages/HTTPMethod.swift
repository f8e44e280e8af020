/// The method of an HTTP request.
public struct HTTPMethod: RawRepresentable, Hashable, Sendable, CustomStringConvertible {
  /// The method as it is sent. Its case matters.
  public let rawValue: String

  /// A method that has no constant here, such as `QUERY`.
  public init(rawValue: String) { self.rawValue = rawValue }

  /// The method as it is sent.
  public var description: String { rawValue }

  /// `GET`
  public static var get: Self { Self(rawValue: "GET") }
  /// `HEAD`
  public static var head: Self { Self(rawValue: "HEAD") }
  /// `POST`
  public static var post: Self { Self(rawValue: "POST") }
  /// `PUT`
  public static var put: Self { Self(rawValue: "PUT") }
  /// `PATCH`
  public static var patch: Self { Self(rawValue: "PATCH") }
  /// `DELETE`
  public static var delete: Self { Self(rawValue: "DELETE") }

  /// Whether the method only reads: its request has no body, and can be made conditional.
  var isRetrieval: Bool { self == .get || self == .head }
}
