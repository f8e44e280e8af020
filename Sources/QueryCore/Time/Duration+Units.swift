extension Duration {
  /// A time that never runs out: data that never goes stale, or an entry that is never collected.
  public static let forever: Duration = .seconds(Int64.max)

  /// A number of minutes. Huge and infinite counts saturate.
  public static func minutes(_ count: Double) -> Duration { Duration(saturatingSeconds: count * 60) }

  /// A number of minutes. Huge counts saturate.
  public static func minutes(_ count: some BinaryInteger) -> Duration { minutes(Double(count)) }

  /// A number of hours. Huge and infinite counts saturate.
  public static func hours(_ count: Double) -> Duration { Duration(saturatingSeconds: count * 3600) }

  /// A number of hours. Huge counts saturate.
  public static func hours(_ count: some BinaryInteger) -> Duration { hours(Double(count)) }

  /// Like `.seconds(_:)`, which traps on infinity and NaN. NaN counts as zero.
  package init(saturatingSeconds seconds: Double) {
    if abs(seconds) < 9e18 {
      self = .seconds(seconds)
    } else {
      self = seconds.isNaN ? .zero : seconds > 0 ? .forever : .zero - .forever
    }
  }
}
