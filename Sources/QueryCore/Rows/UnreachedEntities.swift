#if DEBUG
  /// Looks, by reflection, for an entity that a value's `mappingEntities` does not reach, and which so would not follow.
  ///
  /// Reflection is slow, so it looks at only the first few values of each type, and at only the start of each.
  struct UnreachedEntities: Sendable {
    private static let valuesPerKind: Int = 4

    private let checkCounts: Locked<[ObjectIdentifier: Int]> = Locked([:])

    /// The warning to give, if any.
    func check(_ value: AnyValue) -> String? {
      let kind = ObjectIdentifier(type(of: value))
      guard checkCounts.withLock({ $0[kind, default: 0] < Self.valuesPerKind }) else { return nil }
      var stepsLeft = 500
      let found = Self.entities(in: value.base, path: "", stepsLeft: &stepsLeft)
      let reached = Revision(value: value).rows(for: Set(found.map(\.key)))
      let missed = found.first { reached[$0.key] == nil }
      checkCounts.withLock { $0[kind, default: 0] += missed == nil ? 1 : Self.valuesPerKind }
      return missed.map {
        "\(type(of: value).valueType) holds a \($0.key.type) at data\($0.path) that mappingEntities does not reach, so it "
          + "will not follow other copies. Conform what holds it to EntityHolder, and map that property."
      }
    }

    private static func entities(in value: Any, path: String, stepsLeft: inout Int) -> [(key: RowKey, path: String)] {
      stepsLeft -= 1
      guard stepsLeft > 0, path.utf8.count < 200 else { return [] }
      let mirror = Mirror(reflecting: value)
      var found: [(key: RowKey, path: String)] = []
      if mirror.displayStyle != .optional, let entity = value as? any QueryEntity {
        found.append((RowKey(of: entity), path))
      }
      let children = mirror.children.prefix(mirror.displayStyle == .struct || mirror.displayStyle == .class ? 100 : 3)
      for (index, child) in children.enumerated() {
        let step = mirror.displayStyle == .optional ? "" : child.label.map { ".\($0)" } ?? "[\(index)]"
        found += entities(in: child.value, path: path + step, stepsLeft: &stepsLeft)
      }
      return found
    }
  }
#endif
