/// SplitMix64, so that one seed gives each thread the same choices on every platform.
struct Dice {
  private var state: UInt64

  init(seed: Int, stream: Int) {
    state = UInt64(truncatingIfNeeded: seed)
    state = next() ^ UInt64(truncatingIfNeeded: stream)
  }

  mutating func roll(_ sides: Int) -> Int { Int(next() % UInt64(sides)) }

  mutating func oneIn(_ count: Int) -> Bool { roll(count) == 0 }

  mutating func pick<Element>(_ elements: [Element]) -> Element { elements[roll(elements.count)] }

  /// Dice of its own for a task or a closure.
  mutating func fork() -> Dice { Dice(seed: Int(truncatingIfNeeded: next()), stream: 0) }

  private mutating func next() -> UInt64 {
    state &+= 0x9E37_79B9_7F4A_7C15
    var mixed = (state ^ (state >> 30)) &* 0xBF58_476D_1CE4_E5B9
    mixed = (mixed ^ (mixed >> 27)) &* 0x94D0_49BB_1331_11EB
    return mixed ^ (mixed >> 31)
  }
}
