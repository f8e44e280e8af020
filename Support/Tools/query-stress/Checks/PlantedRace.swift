import Foundation

/// A data race that the sanitizer must report, or its silence in the real run means nothing.
enum PlantedRace {
  private final class Counter: @unchecked Sendable {  // It has no lock, on purpose.
    var value: Int = 0
  }

  static func run() -> Never {
    let (counter, running): (Counter, DispatchGroup) = (Counter(), DispatchGroup())
    for _ in 0..<2 {
      running.enter()
      Thread.detachNewThread {
        for _ in 0..<100 {
          counter.value += 1
          usleep(1000)
        }
        running.leave()
      }
    }
    running.wait()
    exit(0)
  }
}
