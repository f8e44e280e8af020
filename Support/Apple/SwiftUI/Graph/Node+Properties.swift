/// A property wrapper that the double connects to a node.
protocol InstallableProperty {
  @MainActor mutating func install(in node: Node)
}

extension Node {
  /// The next piece of this node's state, made on the first expansion.
  func state<T: AnyObject>(_ make: () -> T) -> T {
    defer { nextSlot += 1 }
    if nextSlot < storage.count, let kept = storage[nextSlot] as? T { return kept }
    let made = make()
    storage.append(made)
    return made
  }

  /// A value of the environment, whose next change expands this node again.
  func read<Value>(_ path: KeyPath<EnvironmentValues, Value>) -> Value {
    let value = environment[keyPath: path]
    environmentReads.append { !TypeLayout.isSame($0[keyPath: path], value) }
    return value
  }

  /// A copy of a view, modifier or app whose dynamic properties are connected and updated, innermost first.
  func installed<T>(_ value: T) -> T {
    updateProperties = { _ = $0.installed(value) }
    var copy = value
    withUnsafeMutablePointer(to: &copy) { installFields(of: .of(T.self), at: $0) }
    return copy
  }

  private func installFields(of layout: TypeLayout, at base: UnsafeMutableRawPointer) {
    for field in layout.fields {
      guard let type = field.layout.propertyType else { continue }
      install(type, layout: field.layout, at: base + field.offset)
    }
  }

  private func install<P: DynamicProperty>(_: P.Type, layout: TypeLayout, at address: UnsafeMutableRawPointer) {
    func connect<I: InstallableProperty>(_: I.Type) {
      address.assumingMemoryBound(to: I.self).pointee.install(in: self)
    }
    if layout.isInstallable, let type = P.self as? any InstallableProperty.Type {
      connect(type)
    } else {
      installFields(of: layout, at: address)
    }
    address.assumingMemoryBound(to: P.self).pointee.update()
  }

  /// The preference of this subtree, or nil if no view in it sets one.
  func preference<Key: PreferenceKey>(_ key: Key.Type) -> Key.Value? {
    if let preference, preference.key == ObjectIdentifier(key) { return preference.value as? Key.Value }
    let values = children.compactMap { $0.preference(key) }
    return values.first.map { first in
      values.dropFirst().reduce(into: first) { result, next in Key.reduce(value: &result) { next } }
    }
  }
}
