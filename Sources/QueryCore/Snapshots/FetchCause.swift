/// Why a fetch started.
public struct FetchCause: Sendable, Equatable, CustomStringConvertible {
  /// An observer arrived, or was shown again.
  public static var appear: Self { Self(name: "appear") }
  /// An observer was given another key.
  public static var keyChange: Self { Self(name: "key change") }
  /// An observer became enabled.
  public static var enabled: Self { Self(name: "enabled") }
  /// The app returned to the foreground.
  public static var foreground: Self { Self(name: "foreground") }
  /// The network returned.
  public static var reconnect: Self { Self(name: "reconnect") }
  /// An observer's `refetchInterval` passed.
  public static var poll: Self { Self(name: "poll") }
  /// The app called `fetchQuery` or one of its kin.
  public static var request: Self { Self(name: "request") }
  /// The app called `refetch` or `refetchQueries`.
  public static var refetch: Self { Self(name: "refetch") }
  /// The app asked for the next or the previous page.
  public static var page: Self { Self(name: "page") }
  /// The entry was reset.
  public static var reset: Self { Self(name: "reset") }
  /// The entry was invalidated; ``filter`` says by what.
  public static var invalidation: Self { Self(name: "invalidation") }
  /// A mutation that edited or invalidates the entry succeeded.
  public static var mutation: Self { Self(name: "mutation") }
  /// A live source that covers the entry connected, or lost a push.
  public static var catchUp: Self { Self(name: "catch-up") }

  private let name: String
  private var boxedFilter: Box<QueryFilter>?

  package init(name: String) { self.name = name }

  /// The filter by which the entry was invalidated, if that is the cause.
  public var filter: QueryFilter? { boxedFilter?.value }

  /// The cause in a few words, for logs.
  public var description: String { filter.map { "\(name) of \($0)" } ?? name }

  func by(_ filter: QueryFilter) -> Self {
    var cause = self
    cause.boxedFilter = Box(filter)
    return cause
  }

  /// Whether both are of one kind, whatever their filters.
  public static func == (lhs: Self, rhs: Self) -> Bool { lhs.name == rhs.name }
}
