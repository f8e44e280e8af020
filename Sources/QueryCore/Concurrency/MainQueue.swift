import Foundation

/// Reaches the main actor from synchronous code.
enum MainQueue {
  // On Linux the main queue need not run on the main thread, so the queue is marked as well.
  private static let marker: DispatchSpecificKey<Bool> = {
    let key: DispatchSpecificKey<Bool> = DispatchSpecificKey()
    DispatchQueue.main.setSpecific(key: key, value: true)
    return key
  }()

  static var isCurrent: Bool { DispatchQueue.getSpecific(key: marker) == true || Thread.isMainThread }

  /// Runs `body` now if this is the main actor, and otherwise soon.
  static func run(_ body: @escaping @MainActor () -> Void) {
    if isCurrent { MainActor.assumeIsolated(body) } else { enqueue(body) }
  }

  /// Runs `body` in a later turn, ahead of whatever is sent to the main actor after it.
  static func enqueue(_ body: @escaping @MainActor () -> Void) {
    DispatchQueue.main.async { MainActor.assumeIsolated(body) }
  }
}
