/// The hash of FIPS 180-4, which names the folder of an account with a long name. CryptoKit is not on Linux.
enum SHA256 {
  /// The digest, as 64 hex digits.
  static func hex(of message: [UInt8]) -> String {
    let padding = [0x80] + [UInt8](repeating: 0, count: (119 - message.count % 64) % 64)
    let length = (0..<8).reversed().map { UInt8(truncatingIfNeeded: (UInt64(message.count) * 8) >> ($0 * 8)) }
    let bytes = message + padding + length
    var state = initialState
    for start in stride(from: 0, to: bytes.count, by: 64) {
      let words = stride(from: start, to: start + 64, by: 4).map { offset in
        bytes[offset..<offset + 4].reduce(UInt32(0)) { $0 << 8 | UInt32($1) }
      }
      state = zip(state, compress(words, into: state)).map { $0 &+ $1 }
    }
    return state.map { String(String(UInt64($0) | 1 << 32, radix: 16).dropFirst()) }.joined()
  }

  private static func compress(_ block: [UInt32], into state: [UInt32]) -> [UInt32] {
    var words = block
    for index in 16..<64 {
      let (early, late) = (words[index - 15], words[index - 2])
      let first = rotations(of: early, by: 7, 18) ^ (early >> 3)
      let second = rotations(of: late, by: 17, 19) ^ (late >> 10)
      words.append(words[index - 16] &+ first &+ words[index - 7] &+ second)
    }
    var state = state
    for (word, constant) in zip(words, constants) {
      let (a, b, c, e, f, g) = (state[0], state[1], state[2], state[4], state[5], state[6])
      let choice: UInt32 = (e & f) ^ (~e & g)
      let majority: UInt32 = (a & b) ^ (a & c) ^ (b & c)
      let sum = state[7] &+ rotations(of: e, by: 6, 11, 25) &+ choice &+ constant &+ word
      state = [sum &+ rotations(of: a, by: 2, 13, 22) &+ majority, a, b, c, state[3] &+ sum, e, f, g]
    }
    return state
  }

  /// The exclusive or of `word` rotated right by each count.
  private static func rotations(of word: UInt32, by counts: UInt32...) -> UInt32 {
    counts.reduce(0) { $0 ^ (word >> $1 | word << (32 - $1)) }
  }

  private static let initialState: [UInt32] = [
    0x6A09_E667, 0xBB67_AE85, 0x3C6E_F372, 0xA54F_F53A, 0x510E_527F, 0x9B05_688C, 0x1F83_D9AB, 0x5BE0_CD19,
  ]

  private static let constants: [UInt32] = [
    0x428A_2F98, 0x7137_4491, 0xB5C0_FBCF, 0xE9B5_DBA5, 0x3956_C25B, 0x59F1_11F1, 0x923F_82A4, 0xAB1C_5ED5, 0xD807_AA98,
    0x1283_5B01, 0x2431_85BE, 0x550C_7DC3, 0x72BE_5D74, 0x80DE_B1FE, 0x9BDC_06A7, 0xC19B_F174, 0xE49B_69C1, 0xEFBE_4786,
    0x0FC1_9DC6, 0x240C_A1CC, 0x2DE9_2C6F, 0x4A74_84AA, 0x5CB0_A9DC, 0x76F9_88DA, 0x983E_5152, 0xA831_C66D, 0xB003_27C8,
    0xBF59_7FC7, 0xC6E0_0BF3, 0xD5A7_9147, 0x06CA_6351, 0x1429_2967, 0x27B7_0A85, 0x2E1B_2138, 0x4D2C_6DFC, 0x5338_0D13,
    0x650A_7354, 0x766A_0ABB, 0x81C2_C92E, 0x9272_2C85, 0xA2BF_E8A1, 0xA81A_664B, 0xC24B_8B70, 0xC76C_51A3, 0xD192_E819,
    0xD699_0624, 0xF40E_3585, 0x106A_A070, 0x19A4_C116, 0x1E37_6C08, 0x2748_774C, 0x34B0_BCB5, 0x391C_0CB3, 0x4ED8_AA4A,
    0x5B9C_CA4F, 0x682E_6FF3, 0x748F_82EE, 0x78A5_636F, 0x84C8_7814, 0x8CC7_0208, 0x90BE_FFFA, 0xA450_6CEB, 0xBEF9_A3F7,
    0xC671_78F2,
  ]
}
