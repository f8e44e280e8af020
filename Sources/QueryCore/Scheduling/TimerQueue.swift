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
  private var heap: Heap = Heap()

  /// Stored, as every transition asks.
  private(set) var earliest: Instant = .never

  /// Replaces the item's deadline. `.never` takes it out.
  func schedule(_ item: Timed, at deadline: Instant) {
    LockRule.assertLocked()
    guard deadline != item.deadline else { return }
    let isPostponed = item.deadline < deadline && deadline != .never
    item.deadline = deadline
    if !isPostponed { earliest = heap.update(item) }
  }

  func cancel(_ item: Timed) { schedule(item, at: .never) }

  /// Takes out the earliest item if it is due. After nil, `earliest` is a true deadline.
  func popDue(at now: Instant) -> Timed? {
    let next = heap.settleTop()
    earliest = next?.deadline ?? .never
    guard let next, next.deadline <= now else { return nil }
    cancel(next)
    return next
  }
}

/// Holds exactly the items that have a deadline, each in the place of that deadline or of an earlier one.
private struct Heap {
  private struct Slot {
    var due: Instant
    let item: Timed
  }

  private var slots: ContiguousArray<Slot> = []

  /// Adds, raises or removes an item as its deadline says, and returns when the top is due.
  mutating func update(_ item: Timed) -> Instant {
    let position = Int(item.position)
    if item.deadline == .never {
      remove(at: position)
    } else if position < 0 {
      item.position = Int32(slots.count)
      slots.append(Slot(due: item.deadline, item: item))
      rise(from: slots.count - 1)
    } else if item.deadline < slots[position].due {
      slots[position].due = item.deadline
      rise(from: position)
    }
    return slots.first?.due ?? .never
  }

  /// Lets postponed items sink, until the one with the earliest deadline is on top.
  mutating func settleTop() -> Timed? {
    while let top = slots.first, top.due < top.item.deadline {
      slots[0].due = top.item.deadline
      sink(from: 0)
    }
    return slots.first?.item
  }

  private mutating func remove(at position: Int) {
    swap(position, slots.count - 1)
    slots.removeLast().item.position = -1
    guard position < slots.count else { return }
    sink(from: position)
    rise(from: position)
  }

  private mutating func rise(from start: Int) {
    var child = start
    while child > 0 && slots[child].due < slots[(child - 1) / 2].due {
      swap(child, (child - 1) / 2)
      child = (child - 1) / 2
    }
  }

  private mutating func sink(from start: Int) {
    var parent = start
    while 2 * parent + 1 < slots.count {
      var child = 2 * parent + 1
      if child + 1 < slots.count && slots[child + 1].due < slots[child].due { child += 1 }
      guard slots[child].due < slots[parent].due else { return }
      swap(parent, child)
      parent = child
    }
  }

  private mutating func swap(_ first: Int, _ second: Int) {
    slots.swapAt(first, second)
    slots[first].item.position = Int32(first)
    slots[second].item.position = Int32(second)
  }
}
