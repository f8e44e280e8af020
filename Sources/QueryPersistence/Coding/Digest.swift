/// A quick 64-bit hash that, unlike `Hasher`, is the same in every launch.
struct Digest {
  private var state: UInt64 = 0xCBF2_9CE4_8422_2325

  var value: Int64 { Int64(bitPattern: state) }

  mutating func add(_ word: UInt64) {
    state = (state ^ word) &* 0x9E37_79B9_7F4A_7C15
    state ^= state >> 32
  }

  mutating func add(_ number: Int64) { add(UInt64(bitPattern: number)) }

  mutating func add(_ words: [UInt64]) {
    add(UInt64(words.count))
    for word in words { add(word) }
  }

  mutating func add(_ text: String?) {
    add(Int64(text?.utf8.count ?? -1))
    for byte in (text ?? "").utf8 { add(UInt64(byte)) }
  }
}
