// swift-tools-version: 6.1
import PackageDescription

// Linux has no SwiftUI or Combine, so headless doubles of the same names stand in for them there.
#if os(Linux)
  let swiftUI: [Target.Dependency] = ["SwiftUI", "Combine"]
  let headlessHost: [Target.Dependency] = ["HeadlessHost"]
  let sqlite: [Target.Dependency] = ["SQLite3"]
  let linuxTargets: [Target] = [
    .systemLibrary(name: "SQLite3", path: "Support/SQLite3", providers: [.apt(["libsqlite3-dev"])]),
    .target(name: "Combine", path: "Support/Apple/Combine"),
    .target(name: "SwiftUI", dependencies: ["Combine"], path: "Support/Apple/SwiftUI"),
    .target(name: "HeadlessHost", dependencies: ["SwiftUI"], path: "Support/Apple/HeadlessHost"),
    .testTarget(name: "SwiftUIQueryTests", dependencies: ["SwiftUIQuery", "QueryTesting", "HeadlessHost"]),
    .testTarget(
      name: "QueryDevtoolsTests", dependencies: ["QueryDevtools", "QueryPersistence", "QueryTesting", "HeadlessHost"]),
    .testTarget(
      name: "BookshelfTests", dependencies: ["Bookshelf", "BookshelfServer", "QueryTesting", "HeadlessHost"]),
    // Elsewhere this example needs a later system than the package does.
    .target(
      name: "Issues", dependencies: ["SwiftUIQuery", "QueryHTTP", "QueryPersistence"], path: "Examples/Issues/Sources"),
    .testTarget(name: "IssuesTests", dependencies: ["Issues", "QueryTesting", "HeadlessHost"]),
  ]
#else
  let swiftUI: [Target.Dependency] = []
  let headlessHost: [Target.Dependency] = []
  let sqlite: [Target.Dependency] = []
  let linuxTargets: [Target] = []
#endif

let libraries: [Target] = [
  .target(
    name: "QueryCore",
    dependencies: [
      .product(name: "PerceptionCore", package: "swift-perception", condition: .when(traits: ["Perception"]))
    ]),
  .target(name: "SwiftUIQuery", dependencies: ["QueryCore", "URLErrorSupport"] + swiftUI),
  .target(
    name: "QueryHTTP",
    dependencies: [
      "QueryCore", "URLErrorSupport",
      .product(name: "Alamofire", package: "Alamofire", condition: .when(traits: ["Alamofire"])),
    ]),
  .target(name: "QueryPersistence", dependencies: ["QueryCore", "URLErrorSupport"] + sqlite),
  .target(name: "QueryTesting", dependencies: ["QueryCore", "URLErrorSupport"]),
  .target(name: "QueryDevtools", dependencies: ["SwiftUIQuery", "QueryPersistence"]),
]

let support: [Target] = [
  .target(name: "LoopbackServer", path: "Support/Servers/LoopbackServer"),
  .target(
    name: "Bookshelf",
    dependencies: ["SwiftUIQuery", "QueryHTTP", "QueryPersistence", "QueryDevtools", "QueryTesting"],
    path: "Examples/Bookshelf/Sources"),
  .target(name: "BookshelfServer", dependencies: ["LoopbackServer"], path: "Support/Servers/BookshelfServer"),
  .executableTarget(
    name: "query-demo", dependencies: ["Bookshelf", "BookshelfServer"] + headlessHost, path: "Support/Tools/query-demo"),
  .executableTarget(
    name: "query-bench",
    dependencies: ["SwiftUIQuery", "QueryHTTP", "QueryPersistence", "QueryTesting", "LoopbackServer"] + headlessHost,
    path: "Support/Tools/query-bench", exclude: ["tanstack.js"]),
  .executableTarget(
    name: "query-stress", dependencies: ["QueryPersistence", "QueryTesting"], path: "Support/Tools/query-stress"),
  .executableTarget(
    name: "query-simulate", dependencies: ["QueryHTTP", "QueryPersistence", "QueryTesting"],
    path: "Support/Tools/query-simulate"),
  .target(name: "Replay", dependencies: ["QueryTesting"], path: "Support/Tools/Replay"),
  .executableTarget(name: "query-replay", dependencies: ["Replay"], path: "Support/Tools/query-replay"),
  .executableTarget(
    name: "query-kill-test", dependencies: ["QueryPersistence", "QueryHTTP", "LoopbackServer"] + sqlite,
    path: "Support/Tools/query-kill-test"),
]

let tests: [Target] = [
  .testTarget(name: "QueryCoreTests", dependencies: ["QueryTesting", "Replay"], exclude: ["Fixtures"]),
  .testTarget(name: "QueryTestingTests", dependencies: ["QueryTesting"]),
  .testTarget(
    name: "QueryHTTPTests", dependencies: ["QueryHTTP", "QueryPersistence", "QueryTesting", "LoopbackServer"]),
  .testTarget(
    name: "QueryPersistenceTests", dependencies: ["QueryPersistence", "QueryTesting"] + sqlite, exclude: ["Fixtures"]),
]

let package: Package = Package(
  name: "SwiftUIQuery",
  platforms: [.iOS(.v16), .macOS(.v13), .tvOS(.v16), .watchOS(.v9), .visionOS(.v1)],
  products: libraries.map { .library(name: $0.name, targets: [$0.name]) },
  traits: [
    .trait(name: "Perception", description: "Per-property redraws on iOS 16, through swift-perception."),
    .trait(name: "Alamofire", description: "An HTTP transport over an Alamofire session."),
  ],
  dependencies: [
    .package(url: "https://github.com/pointfreeco/swift-perception", from: "2.0.0"),
    .package(url: "https://github.com/Alamofire/Alamofire", from: "5.10.0"),
  ],
  targets: libraries + [.target(name: "URLErrorSupport", dependencies: ["QueryCore"])] + support + tests + linuxTargets,
  swiftLanguageModes: [.v6]
)
