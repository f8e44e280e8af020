/// The recent changes to rows, kept for the fetches that were running when they were made.
///
/// An answer that was asked for before a change may lack it, and an entry that did not hold the row has no trace of it.
/// So the answer is checked against this log as it lands. The log is empty while nothing fetches.
struct RowLog {
  struct Change {
    enum Effect: Equatable {
      /// Making it twice equals making it once, so it is made again over the answer.
      case repeated
      /// A pushed closure, which could count twice.
      case edited
      /// A mutation's edit, which the server has applied or may have.
      case mutated
      /// An entity in a reply, which the server may have read at any time after `since`. If an answer that was asked for
      /// after `since` disagrees, either may be the later, so a refetch follows.
      case undated(since: Stamp)
    }

    let edit: Edit
    let effect: Effect
    let stamp: Stamp
    /// It comes from a mutation's reply.
    var isReply: Bool = false
  }

  private static let capacity: Int = 20_000

  private(set) var changes: [Change] = []
  /// How many have ever been added, by which a reader can tell that it has seen them all.
  private(set) var addedCount: Int = 0
  /// Changes up to this stamp have been forgotten for want of room, so an older answer cannot be trusted.
  private(set) var horizon: Stamp = 0

  /// When it prunes, it returns the old list, so that the app's values in it can be released outside the lock.
  mutating func append(_ change: Change, oldestFetch: () -> Stamp) -> [Change] {
    changes.append(change)
    addedCount += 1
    // Now and then, so that finding the oldest fetch costs each change next to nothing.
    guard addedCount.isMultiple(of: 1_024) else { return [] }
    let (before, oldest) = (changes, oldestFetch())
    changes.removeAll { $0.stamp < oldest }
    if changes.count > Self.capacity {
      horizon = changes.map(\.stamp).max() ?? horizon
      changes = []
    }
    return before
  }

  mutating func removeAll() -> [Change] {
    defer { changes = [] }
    return changes
  }
}
