import Observation

/// Reports reads and changes of ``Properties`` to Observation or, on older systems and with its trait, to Perception.
struct PropertyRegistrar: Sendable {
  private let backend: (any TrackingBackend)?

  init() {
    if #available(iOS 17, macOS 14, tvOS 17, watchOS 10, *) {
      backend = ObservationBackend()
    } else {
      #if Perception
        backend = PerceptionBackend()
      #else
        backend = nil
      #endif
    }
  }

  func access(_ properties: Properties) { backend?.access(properties) }

  func change(_ properties: Properties, _ mutation: () -> Void) {
    backend?.willSet(properties)
    mutation()
    backend?.didSet(properties)
  }
}

protocol TrackingBackend: Sendable {
  func access(_ properties: Properties)
  func willSet(_ properties: Properties)
  func didSet(_ properties: Properties)
}

/// Not a class: one that stores a registrar crashes iOS 16 as soon as anything lists the app's Objective-C classes.
@available(iOS 17, macOS 14, tvOS 17, watchOS 10, *)
private struct ObservationBackend: TrackingBackend, Observable {
  /// A registrar tells properties apart by key path, so each bit has one.
  private static let paths: [KeyPath<ObservationBackend, Int> & Sendable] = (0..<32).map { \.[bit: $0] }

  private let registrar: ObservationRegistrar = ObservationRegistrar()

  private subscript(bit bit: Int) -> Int { bit }

  func access(_ properties: Properties) { properties.forEachIndex { registrar.access(self, keyPath: Self.paths[$0]) } }

  func willSet(_ properties: Properties) {
    properties.forEachIndex { registrar.willSet(self, keyPath: Self.paths[$0]) }
  }

  func didSet(_ properties: Properties) { properties.forEachIndex { registrar.didSet(self, keyPath: Self.paths[$0]) } }
}
