import Foundation
import QueryCore

/// Threads of their own, because the cooperative pool is no wider than the machine.
final class Crew: Sendable {
  typealias Shift = @Sendable (inout Dice) -> Void

  let size: Int
  private let bells: [DispatchSemaphore]
  private let shift: Locked<Shift?> = Locked(nil)
  private let working: DispatchGroup = DispatchGroup()

  init(size: Int, seed: Int) {
    self.size = size
    bells = (0..<size).map { _ in DispatchSemaphore(value: 0) }
    for (index, bell) in bells.enumerated() {
      Thread.detachNewThread { [self] in
        var dice = Dice(seed: seed, stream: index + 1)
        while true {
          bell.wait()
          work(&dice)
          working.leave()
        }
      }
    }
  }

  /// Has every thread run `shift` once.
  func start(_ shift: @escaping Shift) {
    self.shift.exchange(\.self, with: shift)
    for bell in bells {
      working.enter()
      bell.signal()
    }
  }

  func finish() async {
    await withCheckedContinuation { done in working.notify(queue: .global()) { done.resume() } }
    shift.exchange(\.self, with: nil)
  }

  private func work(_ dice: inout Dice) { shift.withLock { $0 }?(&dice) }
}
