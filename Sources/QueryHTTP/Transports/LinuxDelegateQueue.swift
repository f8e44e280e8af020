#if canImport(FoundationNetworking)
  import Foundation

  /// A session's delegate queue that slows the session down while the delegate is behind.
  ///
  /// On Linux a session reads as fast as the server sends, and a download would pile up in its queue.
  final class LinuxDelegateQueue: OperationQueue, @unchecked Sendable {  // Guarded by `OperationQueue`'s own lock.
    private let places: DispatchSemaphore = DispatchSemaphore(value: 64)

    override init() {
      super.init()
      maxConcurrentOperationCount = 1
    }

    override func addOperation(_ block: @escaping @Sendable () -> Void) {
      // The wait is short, as it holds up every other transfer too.
      let hasPlace = places.wait(timeout: .now() + .milliseconds(2)) == .success
      super.addOperation { [places] in
        block()
        if hasPlace { places.signal() }
      }
    }
  }
#endif
