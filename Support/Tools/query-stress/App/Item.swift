import QueryCore

/// Data that says where it came from, so that whoever sees it can tell whether they should.
protocol Traceable: Sendable {
  var items: [Item] { get }
  /// The item that stands for the whole in the order of versions.
  var newest: Item? { get }
}

struct Item: Traceable, Identifiable, Equatable, Codable {
  private static let lastLineage: Locked<Int> = Locked(0)

  let id: Int
  /// Rises with each item made, and stays through updaters and edits. Zero for initial data, which may return.
  private(set) var lineage: Int
  let isFetched: Bool
  /// How many updaters have changed it.
  private(set) var bumps: Int = 0
  let origin: Origin
  /// The mutation that last edited it.
  var editor: Origin?

  init(id: Int, origin: Origin, isFetched: Bool = false) {
    self.id = id
    self.origin = origin
    self.isFetched = isFetched
    lineage = Self.lastLineage.withLock { last in
      last += 1
      return last
    }
  }

  static func initial(id: Int) -> Item {
    var item = Item(id: id, origin: Origin())
    item.lineage = 0
    return item
  }

  var items: [Item] { [self] }
  var newest: Item? { self }

  func bumped() -> Item {
    var item = self
    item.bumps += 1
    return item
  }
}

struct Page: RowContainer, Equatable, Codable {
  /// Not a row, so no edit removes it.
  let head: Item
  var rows: [Item]
}

typealias Feed = InfiniteData<Page, Int>

extension Feed: Traceable {
  var items: [Item] { pages.flatMap { [$0.head] + $0.rows } }
  var newest: Item? { pages.map(\.head).max { $0.lineage < $1.lineage } }
}

/// The work that made or edited a value. Its `deinit` calls back into the client, as an app's may.
final class Origin: Equatable, Codable, Sendable {
  private let knownEra: Locked<Int>
  private let tag: LeakCheck.Tag = LeakCheck.Tag(.value)

  /// Work that the client may not have heard of yet.
  init() { knownEra = Locked(.max) }

  init(from decoder: any Decoder) throws { knownEra = Locked(try Int(from: decoder)) }

  deinit { World.touchClient() }

  /// Work that the client has started.
  static func now() -> Origin {
    let origin = Origin()
    origin.seal()
    return origin
  }

  /// Every `clear` with a higher number began after the client had this work.
  var era: Int { knownEra.withLock { $0 } }

  /// Call once the client has the work.
  func seal() {
    let era = ClearCheck.era
    knownEra.withLock { $0 = min($0, era) }
  }

  func encode(to encoder: any Encoder) throws { try era.encode(to: encoder) }

  static func == (lhs: Origin, rhs: Origin) -> Bool { lhs === rhs }
}
