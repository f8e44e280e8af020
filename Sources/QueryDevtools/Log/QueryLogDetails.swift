/// What a log may say beyond types, causes and times.
public struct QueryLogDetails: OptionSet, Sendable {
  /// What query keys hold, such as an id or a search term. Without it, a key is logged as its type.
  public static var keys: Self { Self(rawValue: 1 << 0) }
  /// Errors' descriptions, which may quote a server's reply. Without it, an error is logged as its type and case.
  public static var errorDescriptions: Self { Self(rawValue: 1 << 1) }
  /// Fetched and written data, and what mutation keys and parameters hold.
  public static var values: Self { Self(rawValue: 1 << 2) }
  /// Everything.
  public static var all: Self { [.keys, .errorDescriptions, .values] }

  /// The details as bits.
  public let rawValue: Int

  /// The details with these bits.
  public init(rawValue: Int) { self.rawValue = rawValue }
}
