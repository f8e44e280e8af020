import Foundation
import QueryPersistence

private struct SavedKey: PersistentQueryKey {
  static let persistentName: String = "user"

  let id: Int

  func run() async throws -> User { User(id: id) }
}

/// A store of some size, filled on first use and shared by all runs.
private actor FilledStore {
  private let entries: Int
  private var isFilled: Bool = false
  private var nextID: Int = 0

  init(entries: Int) { self.entries = entries }

  /// Opens the store with a new client and reads one entry: a cold start up to the first frame's data.
  func openAndRead() async throws -> Double {
    try await fill()
    return try await median { id in
      let client = QueryClient()
      var user: User? = nil
      let cost = await time(1) {
        client.persist(in: directory)
        user = client.getQueryData(SavedKey(id: id))
      }
      try check(user?.id, is: id, "the id read from disk")
      try await client.store?.close()
      return cost
    }
  }

  /// Writes one entry and waits until it is on disk.
  func saveOne() async throws -> Double {
    try await fill()
    let client = QueryClient()
    let store = client.persist(in: directory)
    var last = User(id: 0)
    let cost = try await median { id in
      last = User(id: id, age: 100 + nextID)
      return try await time(1) {
        client.setQueryData(SavedKey(id: id), data: last)
        try await store.flush()
      }
    }
    try await store.close()
    let reopened = client.persist(in: directory)
    try check(client.getQueryData(SavedKey(id: last.id)), is: last, "the entry after reopening")
    try await reopened.close()
    return cost
  }

  private var directory: URL { Workload.scratch.appendingPathComponent("\(entries)") }

  private func median(_ sample: (Int) async throws -> Double) async throws -> Double {
    var samples: [Double] = []
    for _ in 0..<31 {
      nextID += 1
      samples.append(try await sample(scatter(nextID, entries)))
    }
    return samples.sorted()[samples.count / 2]
  }

  private func fill() async throws {
    guard !isFilled else { return }
    isFilled = true
    let client = QueryClient()
    let store = client.persist(in: directory)
    for id in 0..<entries { client.setQueryData(SavedKey(id: id), data: User(id: id)) }
    try await store.close()
  }
}

extension Workload {
  static var persistence: [Workload] {
    let (small, large): (FilledStore, FilledStore) = (FilledStore(entries: 1000), FilledStore(entries: 100_000))
    return [
      Workload([Figure("store_open_read_1k"), Figure("store_save_1k")]) {
        [try await small.openAndRead(), try await small.saveOne()]
      },
      Workload([
        Figure("store_open_read_100k", .twice("store_open_read_1k")),
        Figure("store_save_100k", .twice("store_save_1k")),
      ]) {
        [try await large.openAndRead(), try await large.saveOne()]
      },
    ]
  }
}
