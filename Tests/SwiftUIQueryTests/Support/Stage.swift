import HeadlessHost
import QueryTesting
import SwiftUI
import SwiftUIQuery
import Testing

/// One way in which SwiftUI may behave. The view tests run on each.
struct System: CaseIterable, CustomTestStringConvertible {
  /// From iOS 17.
  let usesObservation: Bool
  var appearance = ViewHost.Appearance.merged
  var modes: Set<ViewHost.Mode> = []

  static let allCases = [false, true].flatMap { usesObservation in
    ViewHost.Appearance.allCases.map { System(usesObservation: usesObservation, appearance: $0) }
      + [.skipsHiddenViews, .buildsRowsOffMain].map { System(usesObservation: usesObservation, modes: [$0]) }
  }

  var testDescription: String {
    (["iOS \(usesObservation ? 17 : 16)", "\(appearance)"] + modes.map { "\($0)" }).joined(separator: ", ")
  }
}

/// A host, a test client and a server. Anything that SwiftUI would warn about fails the test.
@MainActor final class Stage {
  let test: TestQueryClient
  let server: Server
  let host: ViewHost
  private let system: System

  var client: QueryClient { test.client }
  var text: String { host.text }
  var lines: [String] { host.lines }
  var requests: [String] { server.requests }

  init(
    _ system: System, visibleRows: Range<Int> = 0..<Int.max,
    options: QueryOptions = QueryOptions(retry: .none)
  ) {
    self.system = system
    test = TestQueryClient(defaultOptions: options)
    server = Server(clock: test.clock)
    host = ViewHost(
      usesObservation: system.usesObservation, appearance: system.appearance,
      modes: system.modes, visibleRows: visibleRows
    ) {}
  }

  func show(client: QueryClient? = nil, @ViewBuilder _ content: () -> some View) {
    host.show { content().queryClient(client ?? self.client).withoutObservation(!system.usesObservation) }
    #expect(host.problems.isEmpty)
  }

  func tap(_ name: String) async throws {
    try host.tap(name)
    await settle()
  }

  func settle(sourceLocation: SourceLocation = #_sourceLocation) async {
    await host.settle { await test.settle() }
    #expect(host.problems.isEmpty, sourceLocation: sourceLocation)
  }

  /// Lets time pass in steps, with the renders in between that a device would make.
  func wait(_ seconds: Double = 1, step: Double = 1, sourceLocation: SourceLocation = #_sourceLocation) async {
    await settle(sourceLocation: sourceLocation)
    for _ in 0..<Int((seconds / step).rounded()) {
      await test.advance(by: .milliseconds(Int(step * 1000)))
      await settle(sourceLocation: sourceLocation)
    }
  }

  func key(_ name: String) -> Item { Item(name: name, server: server) }

  func observerCount(_ name: String) -> Int { client.getQuery(key: key(name))?.observerCount ?? 0 }

  func isActive(_ name: String) -> Bool { client.getQuery(key: key(name))?.isActive ?? false }
}

/// Counts the evaluations of a closure.
@MainActor final class Tally {
  private(set) var count = 0

  func mark() -> EmptyView {
    count += 1
    return EmptyView()
  }
}

/// A query's state in a word.
@MainActor func summary(_ query: QueryObserver<some Sendable>) -> String {
  switch query.phase {
  case .idle: "idle"
  case .pending: "loading"
  case .success(let value): "\(value)"
  case .error(let error): "error \(error)"
  }
}

/// Shows the query that it is given, as a view that assigns its wrapper in `init` does.
struct Probe<Value: Sendable>: View {
  @Query<Value> private var query

  init(_ query: Query<Value>) { _query = query }

  var body: some View { Text(summary(query)) }
}
