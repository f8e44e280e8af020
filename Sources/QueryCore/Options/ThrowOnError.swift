/// Which of a query's errors go to the nearest error boundary.
public struct ThrowOnError: Sendable, ExpressibleByBooleanLiteral {
  /// Errors stay in the query's `error`.
  public static var never: Self { false }

  /// Every error goes to the boundary.
  public static var always: Self { true }

  /// The errors that satisfy `condition` go to the boundary.
  public static func when(_ condition: @escaping @Sendable (any Error) -> Bool) -> Self { Self(condition: condition) }

  private let condition: (@Sendable (any Error) -> Bool)?

  /// `true` is ``always``, and `false` is ``never``.
  public init(booleanLiteral value: Bool) {
    if value { condition = { _ in true } } else { condition = nil }
  }

  private init(condition: @escaping @Sendable (any Error) -> Bool) { self.condition = condition }

  var isOn: Bool { condition != nil }

  func includes(_ error: any Error) -> Bool { condition?(error) ?? false }
}
