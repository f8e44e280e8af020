/// The properties of an observer that are tracked one by one. For the Boolean ones, a set also holds their values.
struct Properties: OptionSet, Sendable {
  let rawValue: UInt32

  static var data: Self { Self(rawValue: 1 << 0) }
  static var error: Self { Self(rawValue: 1 << 1) }
  static var status: Self { Self(rawValue: 1 << 2) }
  static var fetchStatus: Self { Self(rawValue: 1 << 3) }
  static var phase: Self { Self(rawValue: 1 << 4) }
  static var failures: Self { Self(rawValue: 1 << 5) }
  static var dataUpdatedAt: Self { Self(rawValue: 1 << 6) }
  static var progress: Self { Self(rawValue: 1 << 7) }
  static var parameter: Self { Self(rawValue: 1 << 8) }

  static var isLoading: Self { Self(rawValue: 1 << 9) }
  static var isPending: Self { Self(rawValue: 1 << 10) }
  static var isSuccess: Self { Self(rawValue: 1 << 11) }
  static var isError: Self { Self(rawValue: 1 << 12) }
  static var isFetching: Self { Self(rawValue: 1 << 13) }
  static var isRefetching: Self { Self(rawValue: 1 << 14) }
  static var isPaused: Self { Self(rawValue: 1 << 15) }
  static var isStale: Self { Self(rawValue: 1 << 16) }
  static var isPlaceholderData: Self { Self(rawValue: 1 << 17) }
  static var isRefetchError: Self { Self(rawValue: 1 << 18) }
  static var hasNextPage: Self { Self(rawValue: 1 << 19) }
  static var hasPreviousPage: Self { Self(rawValue: 1 << 20) }
  static var isFetchingNextPage: Self { Self(rawValue: 1 << 21) }
  static var isFetchingPreviousPage: Self { Self(rawValue: 1 << 22) }
  static var isFetchNextPageError: Self { Self(rawValue: 1 << 23) }
  static var isFetchPreviousPageError: Self { Self(rawValue: 1 << 24) }
  static var gaps: Self { Self(rawValue: 1 << 25) }
  static var partialData: Self { Self(rawValue: 1 << 26) }
  static var isFetchedAfterAppear: Self { Self(rawValue: 1 << 27) }

  mutating func insert(_ property: Self, if condition: Bool) {
    if condition { formUnion(property) }
  }

  /// Calls `body` with the bit number of each member.
  func forEachIndex(_ body: (Int) -> Void) {
    var bits = rawValue
    while bits != 0 {
      body(bits.trailingZeroBitCount)
      bits &= bits - 1
    }
  }
}
