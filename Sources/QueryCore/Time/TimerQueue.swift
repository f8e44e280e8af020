/// Something with one deadline in a ``TimerQueue``: an entry, a subscription or a job.
class Timed: Hashable, @unchecked Sendable {  // Guarded by the engine's lock, as its subclasses are.
  @exclusivity(unchecked) fileprivate(set) final var deadline: Instant = .never
  @exclusivity(unchecked) fileprivate final var position: Int32 = -1

  /// Acts on the deadline.
  func fire(in state: inout EngineState) {}

  static func == (lhs: Timed, rhs: Timed) -> Bool { lhs === rhs }
  final func hash(into hasher: inout Hasher) { hasher.combine(ObjectIdentifier(self)) }
}

/// Every deadline of a client, in a binary heap behind its one alarm.
///
/// Postponing, which each write does, only notes the later deadline. The item sinks when it reaches the top.
struct TimerQueue {
  private struct Slot {
    var due: Instant
    let item: Timed
  }

  private var heap: ContiguousArray<Slot> = []

  var earliest: Instant { heap.isEmpty ? .never : heap[0].due }

  /// Replaces the item's deadline. `.never` takes it out.
  mutating func schedule(_ item: Timed, at deadline: Instant) {
    let isLater: Bool = deadline >= item.deadline
    item.deadline = deadline
    let position: Int = Int(item.position)
    if deadline == .never {
      if position >= 0 { remove(at: position) }
    } else if position < 0 {
      item.position = Int32(heap.count)
      heap.append(Slot(due: deadline, item: item))
      rise(from: heap.count - 1)
    } else if !isLater && deadline < heap[position].due {
      heap[position].due = deadline
      rise(from: position)
    }
  }

  mutating func cancel(_ item: Timed) { schedule(item, at: .never) }

  /// Takes out the earliest item if it is due. After nil, `earliest` is a true deadline.
  mutating func popDue(at now: Instant) -> Timed? {
    while let top: Slot = heap.first {
      if top.due < top.item.deadline {
        heap[0].due = top.item.deadline
        sink(from: 0)
      } else if top.due <= now {
        cancel(top.item)
        return top.item
      } else {
        break
      }
    }
    return nil
  }

  private mutating func remove(at position: Int) {
    swap(position, heap.count - 1)
    heap.removeLast().item.position = -1
    guard position < heap.count else { return }
    sink(from: position)
    rise(from: position)
  }

  private mutating func rise(from start: Int) {
    var child: Int = start
    while child > 0 && heap[child].due < heap[(child - 1) / 2].due {
      swap(child, (child - 1) / 2)
      child = (child - 1) / 2
    }
  }

  private mutating func sink(from start: Int) {
    var parent: Int = start
    while 2 * parent + 1 < heap.count {
      var child: Int = 2 * parent + 1
      if child + 1 < heap.count && heap[child + 1].due < heap[child].due { child += 1 }
      guard heap[child].due < heap[parent].due else { return }
      swap(parent, child)
      parent = child
    }
  }

  private mutating func swap(_ first: Int, _ second: Int) {
    heap.swapAt(first, second)
    heap[first].item.position = Int32(first)
    heap[second].item.position = Int32(second)
  }
}
