import Foundation
import QueryPersistence

/// Something that is created under a local id, perhaps beneath another such, and perhaps with a file.
struct Draft: QueryEntity, Codable, Equatable {
  var id: ServerID<Int> = .local()
  let parent: ServerID<Int>?
  let file: QueryFile?
  let order: Order.Queue
}

/// The ids of the latest drafts, which every thread may build on.
enum Drafts {
  static let contents: Data = Data(repeating: 7, count: 100)

  private static let latest: Locked<[ServerID<Int>]> = Locked([])
  private static let lastServerID: Locked<Int> = Locked(0)

  static func pick(_ dice: inout Dice) -> ServerID<Int> {
    let ids = latest.withLock { $0 }
    return ids.isEmpty ? 0 : dice.pick(ids)
  }

  /// Other threads can find its id before it is submitted, and one in eight is a second tap.
  static func make(_ dice: inout Dice, file: URL?) -> Draft {
    var draft = Draft(
      parent: dice.oneIn(2) ? pick(&dice) : nil, file: file.map(QueryFile.init), order: dice.pick(Order.Queue.allCases))
    // Nothing is made beneath itself, where it would rightly see its own local id.
    if dice.oneIn(8), case let earlier = pick(&dice), earlier != draft.parent { draft.id = earlier }
    latest.withLock { $0 = $0.suffix(3) + [draft.id] }
    return draft
  }

  static func nextServerID() -> ServerID<Int> {
    lastServerID.withLock { last in
      last += 1
      return ServerID(last)
    }
  }

  /// A call that was stopped runs on, perhaps after its client has forgotten the id.
  static func verify(_ id: ServerID<Int>?, in name: String) async throws {
    guard let id, id.value == nil else { return }
    // The client cancels the call a moment after it forgets, and by the time that all has settled.
    try await World.test.clock.sleep(for: .seconds(5))
    Report.fail("\(name) ran with a local id")
  }
}

struct DraftList: PersistentQueryKey {
  static let persistentName: String = "drafts"

  func run() async throws -> [Draft] { [] }
}

struct DraftDetail: PersistentQueryKey {
  static let persistentName: String = "draft"

  let id: ServerID<Int>

  func run() async throws -> Draft {
    try await Drafts.verify(id, in: "a fetcher")
    try await Server.delay()
    return Draft(id: id, parent: nil, file: nil, order: .unordered)
  }
}

/// All that the plain and the durable create share.
protocol CreateKey: CreatingMutationKey where Parameter == Draft, Result == Draft {}

extension CreateKey {
  var retryLimit: Int { 1 }
  var retryDelay: Duration { .milliseconds(200) }

  func scope(for draft: Draft) -> MutationScope {
    switch draft.order {
    case .unordered: .unordered
    case .first: "drafts"
    case .second: "under \(draft.parent ?? 0)"
    case .latest: .latest("under \(draft.parent ?? 0)")
    }
  }

  func optimisticUpdate(for draft: Draft, in cache: inout OptimisticEdits) {
    World.touchClient()
    cache.insertRow(draft, into: .key(DraftList()), at: .start)
    cache.edit(DraftDetail(id: draft.id), default: draft) { _ in World.touchClient() }
  }

  func run(parameter draft: Draft) async throws -> Draft {
    try await Drafts.verify(draft.parent, in: "a create")
    // The copy goes with a discard or a wipe, but is never seen in part.
    if let file = draft.file, let data = try? Data(contentsOf: file.url), data != Drafts.contents {
      Report.fail("a file has other bytes than were submitted")
    }
    try await Server.delay()
    Report.add(.creates)
    return Draft(id: Drafts.nextServerID(), parent: nil, file: nil, order: draft.order)
  }
}

struct Create: CreateKey {}

struct DurableCreate: CreateKey, DurableMutationKey {
  static let persistentName: String = "create"
}
