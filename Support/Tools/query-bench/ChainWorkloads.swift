import Foundation
import QueryPersistence
import QueryTesting

/// Each is created beneath the one before it, and the server gives it the next id.
private struct Link: Identifiable, Codable, Equatable {
  var id: ServerID<Int> = .local()
  let parent: ServerID<Int>
}

private struct LinkKey: QueryKey, Codable {
  let id: ServerID<Int>

  func run() async throws -> Int? { id.value }
}

private protocol AddLinkKey: CreatingMutationKey where Parameter == Link, Result == Link {}

extension AddLinkKey {
  func scope(for link: Link) -> MutationScope { "links" }

  func optimisticUpdate(for link: Link, in cache: inout OptimisticEdits) {
    cache.edit(LinkKey(id: link.id), default: nil) { _ in }
  }

  func run(parameter link: Link) throws -> Link {
    guard let parent = link.parent.value else { throw WrongResult(description: "a create ran with a local id") }
    return Link(id: ServerID(parent + 1), parent: ServerID(parent))
  }
}

private struct AddLink: AddLinkKey {}

private struct AddSavedLink: AddLinkKey, DurableMutationKey {
  static let persistentName: String = "add-link"
}

/// The time from the first submission of a chain, offline, until a query of its last id has its answer.
@MainActor private func sendChain(of length: Int, with key: some AddLinkKey) async throws -> Double {
  let test = TestQueryClient(recordsCalls: false)
  let folder = Workload.scratch.appendingPathComponent("\(UUID())")
  let store = key is AddSavedLink ? test.client.persist(in: folder, mutations: [AddSavedLink.self]) : nil
  let observer = MutationObserver(client: test.client, key: key)
  var (last, serverID): (ServerID<Int>, Int?) = (0, nil)
  test.isConnected = false
  let cost = try await time(1) {
    for _ in 0..<length {
      let link = Link(parent: last)
      observer.mutate(parameter: link)
      last = link.id
    }
    try await store?.flush()
    test.isConnected = true
    serverID = try await test.client.fetchQuery(LinkKey(id: last))
    try await store?.flush()
  }
  try check(serverID, is: length, "the last id of the chain")
  try check(store?.outbox.count ?? 0, is: 0, "the number of creates left")
  try await store?.close()
  return cost
}

extension Workload {
  static var chains: [Workload] { [chain("chain", of: AddLink()), chain("durable_chain", of: AddSavedLink())] }

  private static func chain(_ name: String, of key: some AddLinkKey) -> Workload {
    Workload([Figure("\(name)_1k_to_100", .ratioOfTimes(15)), Figure("\(name)_100"), Figure("\(name)_1k")]) {
      // The first also pays for what is done once in a process, which would flatter the ratio.
      _ = try await sendChain(of: 100, with: key)
      let (short, long) = (try await sendChain(of: 100, with: key), try await sendChain(of: 1000, with: key))
      return [long / short, short, long]
    }
  }
}
