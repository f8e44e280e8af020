/// The classes of bytes that the grammars of HTTP and URLs are written in.
extension UInt8 {
  var isDigit: Bool { (0x30...0x39).contains(self) }
  var isAlphanumeric: Bool { isDigit || (0x61...0x7A).contains(self | 0x20) }
  var isControlCharacter: Bool { self < 0x20 || self == 0x7F }
}
