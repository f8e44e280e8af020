@MainActor @preconcurrency public protocol App {
  associatedtype Body: Scene
  @SceneBuilder @MainActor @preconcurrency var body: Body { get }
  @MainActor @preconcurrency init()
}

extension App {
  public static func main() { print("\(Self.self) has no window on Linux. Show it in a ViewHost.") }

  /// The content of the app's window group.
  package var rootView: some View {
    Primitive(with: self) { app, node in
      ((node.installed(app).body as? any WindowScene)?.root).map { [Child($0)] } ?? []
    }
  }
}

@MainActor @preconcurrency public protocol Scene {
  associatedtype Body: Scene
  @SceneBuilder @MainActor @preconcurrency var body: Body { get }
}

extension Never: Scene {
  public var body: Never { fatalError("Never has no body") }
}

@resultBuilder public struct SceneBuilder {
  public static func buildBlock<Content: Scene>(_ content: Content) -> Content { content }
}

@MainActor private protocol WindowScene {
  var root: any View { get }
}

public struct WindowGroup<Content: View>: Scene, WindowScene {
  fileprivate let root: any View
  public init(@ViewBuilder content: () -> Content) { root = content() }
  public var body: Never { fatalError("WindowGroup has no body") }
}

public enum ScenePhase: Comparable, Hashable, Sendable {
  case background, inactive, active
}
