#if os(Linux)
  import Foundation

  /// Runs the main thread a turn at a time, draws at the end of each as SwiftUI does, and adds up its CPU time.
  @MainActor final class MainThread {
    /// Nanoseconds of CPU.
    struct Cost {
      private(set) var total: Double = 0
      private(set) var longestTurn: Double = 0

      mutating func addTurn(_ time: Double) { (total, longestTurn) = (total + time, max(longestTurn, time)) }
    }

    /// What the turns are counted as. Nil for those that are not the app's work.
    var phase: String?
    var draw: () -> Void = {}
    private(set) var costs: [String: Cost] = [:]
    private var waiter: (isReady: () -> Bool, continuation: CheckedContinuation<Void, Never>)?

    private static var cpuTime: Double {
      var time = timespec()
      clock_gettime(CLOCK_THREAD_CPUTIME_ID, &time)
      return Double(time.tv_sec) * 1e9 + Double(time.tv_nsec)
    }

    func run() -> Never {
      while true {
        let start = Self.cpuTime
        // It returns once it has done what was waiting, and takes no CPU while it sleeps.
        if !RunLoop.main.run(mode: .default, before: .distantFuture) {
          Bench.fail(with: WrongResult(description: "the main run loop does not run"))
        }
        draw()
        let time = Self.cpuTime - start
        if let phase { costs[phase, default: Cost()].addTurn(time) }
        guard let waiting = waiter, waiting.isReady() else { continue }
        waiter = nil
        waiting.continuation.resume()
      }
    }

    /// Goes on in a new turn, after one that ends with `isReady` true.
    func frame(where isReady: @escaping () -> Bool = { true }) async {
      await withCheckedContinuation { waiter = (isReady, $0) }
    }
  }
#endif
