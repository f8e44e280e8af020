import QueryTesting

/// No task, timer or entry outlives its client.
///
/// Each is counted through something that it cannot exist without: an entry holds its key, and a task the engine.
enum LeakCheck {
  enum Kind { case engine, call, key, value }

  /// Counts as one of its kind while it lives.
  final class Tag: Sendable {
    private let kind: Kind

    init(_ kind: Kind) {
      self.kind = kind
      alive.withLock { $0[kind, default: 0] += 1 }
    }

    deinit { alive.withLock { $0[kind, default: 0] -= 1 } }
  }

  /// A tag that has no part in its key's identity.
  struct KeyTag: Hashable, Codable, CustomReflectable {
    private let tag: Tag = Tag(.key)

    init() {}
    init(from decoder: any Decoder) {}

    var customMirror: Mirror { Mirror(self, children: []) }

    func encode(to encoder: any Encoder) throws { try 0.encode(to: encoder) }
    func hash(into hasher: inout Hasher) {}
    static func == (lhs: Self, rhs: Self) -> Bool { true }
  }

  private static let alive: Locked<[Kind: Int]> = Locked([:])

  /// Call when the client has been released and its fetchers have returned.
  static func verify() async {
    // A task is settled a moment before its thread lets go of what it captured. The virtual clock stands still.
    for _ in 0..<500 where !survivors.isEmpty {
      try? await Task.sleep(for: .milliseconds(10))
      await World.test.settle()
    }
    if !survivors.isEmpty { Report.fail("these outlived the client: \(survivors.joined(separator: ", "))") }
  }

  private static var survivors: [String] {
    let others: [String: Int] = ["client": World.client == nil ? 0 : 1, "timer": World.test.pendingTimerCount]
    let counts = alive.withLock { $0 }.map { ("\($0.key)", $0.value) } + others.map { ($0, $1) }
    return counts.filter { $0.1 != 0 }.map { "\($0.0) × \($0.1)" }.sorted()
  }
}
