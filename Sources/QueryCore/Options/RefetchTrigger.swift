/// Whether an event, such as appearing or reconnecting, makes an observer fetch.
public struct RefetchTrigger: Sendable, Equatable {
  enum Rule: Sendable { case never, always, ifStale }

  private final class Condition: Sendable {
    let holds: @MainActor () -> Bool

    init(_ holds: @escaping @MainActor () -> Bool) { self.holds = holds }
  }

  /// The event never causes a fetch.
  public static var never: Self { Self(rule: .never, condition: nil) }

  /// The event causes a fetch even if the data is fresh.
  public static var always: Self { Self(rule: .always, condition: nil) }

  /// The event causes a fetch if the data is stale.
  public static var ifStale: Self { Self(rule: .ifStale, condition: nil) }

  /// The event causes a fetch, fresh or stale, if `condition` holds at that moment.
  public static func when(_ condition: @escaping @MainActor () -> Bool) -> Self {
    Self(rule: .always, condition: Condition(condition))
  }

  private let rule: Rule
  private let condition: Condition?

  var hasCondition: Bool { condition != nil }

  @MainActor func decide() -> Rule { condition?.holds() == false ? .never : rule }

  /// A trigger with a condition equals only its own copies.
  public static func == (lhs: Self, rhs: Self) -> Bool { lhs.rule == rhs.rule && lhs.condition === rhs.condition }
}

/// The trigger for an observer's arrival.
public typealias RefetchOnAppear = RefetchTrigger
