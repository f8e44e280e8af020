enum MainThread {
  // On Linux the main queue need not run on the main thread, so the queue is marked.
  private static let marker: DispatchSpecificKey<Void> = {
    let key = DispatchSpecificKey<Void>()
    DispatchQueue.main.setSpecific(key: key, value: ())
    return key
  }()

  static var isCurrent: Bool { Thread.isMainThread || DispatchQueue.getSpecific(key: marker) != nil }

  /// Runs `work` on another thread while this one waits, as SwiftUI's asynchronous renderer does.
  @MainActor static func wait<Result>(for work: @escaping () -> Result) -> Result? {
    let (work, result, done) = (Handoff(work), Handoff(Memo<Result?>(nil)), DispatchSemaphore(value: 0))
    Thread.detachNewThread {
      result.value.value = work.value()
      done.signal()
    }
    done.wait()
    return result.value.value
  }
}
