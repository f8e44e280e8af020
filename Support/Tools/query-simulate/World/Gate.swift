import QueryTesting

/// Holds a task of the client until a step lets it go. It sleeps on the test's clock, so `settle()` does not wait for it.
@MainActor final class Gate {
  private var sleeper: Task<Void, any Error>?

  /// Whether it has been opened, or its task cancelled.
  var isPassed: Bool { sleeper?.isCancelled == true }

  func wait(on clock: TestClock) async {
    let sleeper = Task { try await clock.sleep(for: .hours(1_000_000)) }
    self.sleeper = sleeper
    _ = await withTaskCancellationHandler {
      await sleeper.result
    } onCancel: {
      sleeper.cancel()
    }
  }

  func open() { sleeper?.cancel() }
}
