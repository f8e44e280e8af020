import Foundation

/// A value that fetchers and the test both reach.
final class Shared<Value>: @unchecked Sendable {  // Guarded by `lock`.
  private let lock = NSLock()
  private var stored: Value

  init(_ value: Value) { stored = value }

  var value: Value {
    get { update { $0 } }
    set { update { $0 = newValue } }
  }

  @discardableResult
  func update<T>(_ change: (inout Value) -> T) -> T { lock.withLock { change(&stored) } }
}

/// Runs a closure when it is released.
final class Tripwire: Sendable {
  let onRelease: @Sendable () -> Void
  init(_ onRelease: @escaping @Sendable () -> Void = {}) { self.onRelease = onRelease }
  deinit { onRelease() }
}

/// SplitMix64.
struct SeededGenerator: RandomNumberGenerator {
  var state: UInt64

  mutating func next() -> UInt64 {
    state &+= 0x9E37_79B9_7F4A_7C15
    var mixed = (state ^ (state >> 30)) &* 0xBF58_476D_1CE4_E5B9
    mixed = (mixed ^ (mixed >> 27)) &* 0x94D0_49BB_1331_11EB
    return mixed ^ (mixed >> 31)
  }
}
