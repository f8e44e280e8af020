#if Perception
  import PerceptionCore

  /// Makes observers and monitors work inside `WithPerceptionTracking` before iOS 17.
  final class PerceptionBackend: TrackingBackend, Perceptible {
    private static let paths: [KeyPath<PerceptionBackend, Int> & Sendable] = (0..<32).map { \.[bit: $0] }

    // A wrapper redraws its own view, so a read outside `WithPerceptionTracking` is no mistake.
    private let registrar: PerceptionRegistrar = PerceptionRegistrar(isPerceptionCheckingEnabled: false)

    private subscript(bit bit: Int) -> Int { bit }

    func access(_ properties: Properties) { forEachPath(of: properties) { registrar.access(self, keyPath: $0) } }
    func willSet(_ properties: Properties) { forEachPath(of: properties) { registrar.willSet(self, keyPath: $0) } }
    func didSet(_ properties: Properties) { forEachPath(of: properties) { registrar.didSet(self, keyPath: $0) } }

    private func forEachPath(of properties: Properties, _ body: (KeyPath<PerceptionBackend, Int>) -> Void) {
      properties.forEachIndex { body(Self.paths[$0]) }
    }
  }
#endif
