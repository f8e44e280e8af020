/// Something with one deadline in a ``TimerQueue``: an entry, a subscription, a job or a connection.
class Timed: Hashable, @unchecked Sendable {  // Guarded by the engine's lock, as its subclasses are.
  fileprivate(set) final var deadline: Instant = .never
  fileprivate final var position: Int32 = -1

  static func == (lhs: Timed, rhs: Timed) -> Bool { lhs === rhs }
  final func hash(into hasher: inout Hasher) { hasher.combine(ObjectIdentifier(self)) }
}

/// Every deadline of a client, in a binary heap behind its one alarm.
///
/// An idle entry so owns no task and no timer of its own. Postponing, which each write does, only notes the later
/// deadline, and the item sinks to its place once it reaches the top.
final class TimerQueue {
  private struct Slot {
    var due: Instant
    let item: Timed
  }

  private var heap: ContiguousArray<Slot> = []

  /// Stored, as every transition asks.
  private(set) var earliest: Instant = .never

  /// Replaces the item's deadline. `.never` takes it out.
  func schedule(_ item: Timed, at deadline: Instant) {
    LockRule.assertLocked()
    let isLater = deadline >= item.deadline
    item.deadline = deadline
    let position = Int(item.position)
    if deadline == .never {
      guard position >= 0 else { return }
      remove(at: position)
    } else if position < 0 {
      item.position = Int32(heap.count)
      heap.append(Slot(due: deadline, item: item))
      rise(from: heap.count - 1)
    } else if !isLater && deadline < heap[position].due {
      heap[position].due = deadline
      rise(from: position)
    } else {
      return
    }
    earliest = heap.first?.due ?? .never
  }

  func cancel(_ item: Timed) { schedule(item, at: .never) }

  /// Takes out the earliest item if it is due. After nil, `earliest` is a true deadline.
  func popDue(at now: Instant) -> Timed? {
    while let top = heap.first {
      if top.due < top.item.deadline {
        heap[0].due = top.item.deadline
        sink(from: 0)
        earliest = heap[0].due
      } else if top.due <= now {
        cancel(top.item)
        return top.item
      } else {
        break
      }
    }
    return nil
  }

  private func remove(at position: Int) {
    swap(position, heap.count - 1)
    heap.removeLast().item.position = -1
    guard position < heap.count else { return }
    sink(from: position)
    rise(from: position)
  }

  private func rise(from start: Int) {
    var child = start
    while child > 0 && heap[child].due < heap[(child - 1) / 2].due {
      swap(child, (child - 1) / 2)
      child = (child - 1) / 2
    }
  }

  private func sink(from start: Int) {
    var parent = start
    while 2 * parent + 1 < heap.count {
      var child: Int = 2 * parent + 1
      if child + 1 < heap.count && heap[child + 1].due < heap[child].due { child += 1 }
      guard heap[child].due < heap[parent].due else { return }
      swap(parent, child)
      parent = child
    }
  }

  private func swap(_ first: Int, _ second: Int) {
    heap.swapAt(first, second)
    heap[first].item.position = Int32(first)
    heap[second].item.position = Int32(second)
  }
}
