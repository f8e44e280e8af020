import QueryTesting

/// Some work, and the figures that are taken of it.
struct Workload: Sendable {
  /// The most that a figure may be: a number, times another figure if one is named.
  struct Target: Sendable {
    let factor: Double
    var floor: String?
    var label: String = ""
    /// It is not a time, so a busy machine is no excuse for missing it.
    var isCount: Bool = false

    static func lookups(_ factor: Double) -> Target { Target(factor: factor, floor: "floor_lookup", label: "L") }
    static func tasks(_ factor: Double) -> Target { Target(factor: factor, floor: "floor_task", label: "T") }
    static func pages(_ factor: Double) -> Target { Target(factor: factor, floor: "floor_page", label: "F") }
    static func atMost(_ limit: Double) -> Target { Target(factor: limit, isCount: true) }
    static func ratioOfTimes(_ limit: Double) -> Target { Target(factor: limit) }
    static func twice(_ other: String) -> Target { Target(factor: 2, floor: other, label: "× 1k") }
  }

  struct Figure: Sendable {
    let name: String
    let target: Target?

    init(_ name: String, _ target: Target? = nil) { (self.name, self.target) = (name, target) }
  }

  let figures: [Figure]
  /// Returns the figures in their order.
  let measure: @Sendable () async throws -> [Double]

  var name: String { figures[0].name }

  /// A million entries take long to set up, so these are left out of a quick run.
  var isLarge: Bool { name.hasSuffix("_1m") }

  /// A second reading of resident memory would only reuse the pages of the first.
  var runsOnce: Bool { isLarge || name.contains("rss") }

  var isFloorOrComparedWithOne: Bool { !isLarge && (figures[0].target?.floor ?? name).hasPrefix("floor") }

  init(_ figures: [Figure], measure: @escaping @Sendable () async throws -> [Double]) {
    self.figures = figures
    self.measure = measure
  }

  init(_ name: String, _ target: Target? = nil, measure: @escaping @Sendable () async throws -> Double) {
    self.init([Figure(name, target)]) { [try await measure()] }
  }

  func yields(_ name: String) -> Bool { figures.contains { $0.name == name } }
}

extension Workload {
  static var all: [Workload] {
    entities + tour + core + invalidations + arrayKeys + variations + large + views + persistence + files + chains
  }

  private static var core: [Workload] {
    [
      Workload("insert_rss_bytes", .atMost(320)) { try Workloads.residentBytesPerEntry(entries: 100_000) },
      Workload("floor_lookup") { try await Workloads.floorLookup() },
      Workload("floor_task") { try await Workloads.floorTask() },
      Workload("floor_task_serial") { try await Workloads.floorSerialTask() },
      Workload("floor_fetch") { try await Workloads.floorFetch() },
      Workload("read", .lookups(3)) { try await Workloads.read { UserKey(id: $0) } },
      Workload("write", .lookups(6)) { try await Workloads.write { UserKey(id: $0) } },
      Workload("insert", .lookups(16)) { try await Workloads.insert(key: UserKey.user) },
      Workload("fetch", .tasks(4)) { try await Workloads.fetch { try await $0.fetchQuery(UserKey(id: $1)) } },
      Workload("dedupe", .tasks(2.5)) { try await Workloads.dedupe(key: UserKey.user) },
      Workload("fanout", .lookups(4)) { try await Workloads.fanout() },
      Workload("churn", .lookups(36)) { try await Workloads.churn(key: UserKey.user) },
    ]
  }

  private static var invalidations: [Workload] {
    [("1k", 1000), ("10k", 10_000), ("100k", 100_000), ("1m", 1_000_000)].flatMap { (size: String, entries: Int) in
      [
        Workload("invalidate_exact_\(size)", size == "100k" ? .lookups(16) : nil) {
          try await Workloads.invalidate(entries: entries, exact: true, key: UserKey.grouped)[0]
        },
        Workload([
          Figure("invalidate_prefix_\(size)", size == "100k" ? .lookups(100) : nil), Figure("first_prefix_\(size)"),
        ]) {
          try await Workloads.invalidate(entries: entries, exact: false, key: UserKey.grouped)
        },
      ]
    }
  }

  /// The workloads of tanstack.js, with keys like its own.
  private static var arrayKeys: [Workload] {
    [
      Workload("read_array_key") { try await Workloads.read(key: ArrayKeys(count: 10_000).user) },
      Workload("write_array_key") { try await Workloads.write(key: ArrayKeys(count: 10_000).user) },
      Workload("insert_array_key") { try await Workloads.insert(key: ArrayKeys(count: 100_000).user) },
      Workload("fetch_array_key") {
        let keys = ArrayKeys(count: 10_000)
        return try await Workloads.fetch { try await $0.fetchQuery(keys.request($1)) }
      },
      Workload("dedupe_array_key") { try await Workloads.dedupe(key: ArrayKeys(count: 1).user) },
      Workload("churn_array_key") { try await Workloads.churn(key: ArrayKeys(count: 10_000).user) },
      Workload("invalidate_exact_array_key") {
        try await Workloads.invalidate(entries: 100_000, exact: true, key: ArrayKeys(count: 100_000).grouped)[0]
      },
      Workload([Figure("invalidate_prefix_array_key"), Figure("first_prefix_array_key")]) {
        try await Workloads.invalidate(entries: 100_000, exact: false, key: ArrayKeys(count: 100_000).grouped)
      },
      Workload("observed_rss_bytes_array_key") {
        try await Workloads.residentBytesPerObservedEntry(entries: 100_000, request: ArrayKeys(count: 100_000).request)
      },
    ]
  }

  private static var variations: [Workload] {
    [
      Workload([Figure("reflected_prefix_100k"), Figure("first_reflected_prefix_100k")]) {
        try await Workloads.invalidateReflected(entries: 100_000)
      },
      Workload("read_two_threads") { try await Workloads.read(threads: 2) { UserKey(id: $0) } },
      Workload("read_string_key") { try await Workloads.read { [names = names] in names[$0] } },
      Workload("write_string_key") { try await Workloads.write { [names = names] in names[$0] } },
      Workload("idle_wakeups_100k", .atMost(0)) { try await idleWakeUps() },
    ]
  }

  private static var large: [Workload] {
    let million: Int = 1_000_000
    return [
      Workload("insert_rss_bytes_1m") { try Workloads.residentBytesPerEntry(entries: million) },
      Workload("floor_lookup_1m") { try await Workloads.floorLookup(entries: million) },
      Workload("read_1m") { try await Workloads.read(entries: million) { UserKey(id: $0) } },
      Workload("write_1m") { try await Workloads.write(entries: million) { UserKey(id: $0) } },
      Workload("insert_1m") { try await Workloads.insert(entries: million, key: UserKey.user) },
      Workload("fetch_1m") { try await Workloads.fetch(entries: million) { try await $0.fetchQuery(UserKey(id: $1)) } },
      Workload("dedupe_1m") { try await Workloads.dedupe(entries: million, key: UserKey.user) },
      Workload("fanout_1m") { try await Workloads.fanout(entries: million) },
      Workload("churn_1m") { try await Workloads.churn(entries: million, key: UserKey.user) },
    ]
  }

  private static let names: [String] = (0..<10_000).map { "user-\($0)" }

  /// Timer wake-ups, on the virtual clock, until just before the entries are due for collection.
  private static func idleWakeUps() async throws -> Double {
    let test = TestQueryClient(recordsCalls: false)
    for id in 0..<100_000 { test.client.setQueryData(UserKey(id: id), data: User(id: id)) }
    await test.advance(by: .seconds(299))
    let wakeUps = test.firedTimerCount
    await test.advance(by: .seconds(1))
    try check(test.firedTimerCount - wakeUps, is: 1, "the number of wake-ups that collect them all")
    try check(test.client.queryCache.queries().count, is: 0, "the number of entries left")
    return Double(wakeUps)
  }
}
