public protocol PreferenceKey {
  associatedtype Value
  static var defaultValue: Value { get }
  static func reduce(value: inout Value, nextValue: () -> Value)
}

extension PreferenceKey where Value: ExpressibleByNilLiteral {
  public static var defaultValue: Value { nil }
}

/// State that no view depends on.
final class Memo<Value> {
  var value: Value
  init(_ value: Value) { self.value = value }
}

extension View {
  nonisolated public func preference<K: PreferenceKey>(key: K.Type = K.self, value: K.Value) -> some View {
    configured(with: (ObjectIdentifier(key), value as Any)) { preference, node in node.preference = preference }
  }

  nonisolated public func onPreferenceChange<K: PreferenceKey>(
    _ key: K.Type = K.self, perform action: @escaping (K.Value) -> Void
  ) -> some View where K.Value: Equatable {
    let current: @MainActor (Node) -> K.Value = { $0.preference(K.self) ?? K.defaultValue }
    return configured(with: action) { action, node in
      let last = node.state { Memo<K.Value?>(nil) }
      node.didUpdate = { [unowned node] _ in
        let value = current(node)
        guard last.value != .some(value) else { return }
        last.value = .some(value)
        node.graph.afterPass { action(value) }
      }
    }
  }
}
