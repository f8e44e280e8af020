/// Looks for a NaN in the collections of a key. Reflection is slow, so it looks only at the types of key whose first value
/// had a collection of floating-point numbers, or of anything else that is not plainly text or whole numbers.
enum NaNSearch {
  private static let suspectTypes: Locked<[ObjectIdentifier: Bool]> = Locked([:])

  static func finds<Key>(in key: Key) -> Bool {
    let type = ObjectIdentifier(Key.self)
    guard let isSuspect = suspectTypes.withLock({ $0[type] }) else {
      let isSuspect = contains(key, depth: 0) { value, mirror in
        let name = "\(mirror.subjectType)"
        return value is any Collection && !(value is any StringProtocol)
          && !["<String>", "<Int>", "<UUID>"].contains(where: name.hasSuffix)
          && name != "Data"
      }
      suspectTypes.withLock { $0[type] = isSuspect }
      return finds(in: key)
    }
    return isSuspect && contains(key, depth: 0) { value, _ in (value as? any FloatingPoint)?.isNaN == true }
  }

  private static func contains(_ value: Any, depth: Int, where matches: (Any, Mirror) -> Bool) -> Bool {
    let mirror = Mirror(reflecting: value)
    return matches(value, mirror)
      || depth < 6 && mirror.children.prefix(100).contains { contains($0.value, depth: depth + 1, where: matches) }
  }
}
