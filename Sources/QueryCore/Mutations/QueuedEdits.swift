import Foundation

/// The edits of mutations that wait in the outbox for another process to send them.
///
/// A widget shows these as the app would, although it runs none of their tries or callbacks.
final class QueuedEdits {
  private let settler: Settler
  private var sets: [UUID: EditSet] = [:]

  init(settler: Settler) { self.settler = settler }

  /// Entries made from now on get the edits. Nil if they are shown already.
  func register(_ edits: [Edit], of id: UUID) -> EditSet? {
    guard sets[id] == nil else { return nil }
    let set = EditSet(edits, order: settler.transition.stamp())
    sets[id] = set
    settler.cache.layers.register(set)
    return set
  }

  /// Keeps the edits of a mutation that was submitted here on screen after it has ended.
  func adopt(from mutation: Mutation) {
    sets[mutation.id] = mutation.edits
    mutation.edits = EditSet([], order: mutation.edits.order)
  }

  /// Takes a mutation's edits off the screen, and returns the entries that had them.
  @discardableResult
  func withdraw(_ id: UUID) -> Set<Entry> {
    guard let set = sets.removeValue(forKey: id) else { return [] }
    settler.transition.retire(set)
    settler.previousData.didWithdraw(set)
    return settler.cache.layers.settle(set, as: .withdrawn)
  }

  func withdrawAll() {
    for id in sets.keys { withdraw(id) }
  }

  /// The other process has finished with a mutation, and only the disk or the server knows with what outcome.
  func didEnd(_ id: UUID) {
    for entry in withdraw(id) where entry.isCached {
      if entry.isArchived && !entry.isInUse {
        settler.cache.evict(entry)
      } else {
        settler.cache.invalidateAfterMutation(entry)
        settler.fetches.reconsider(entry, cause: .mutation)
      }
    }
  }
}
