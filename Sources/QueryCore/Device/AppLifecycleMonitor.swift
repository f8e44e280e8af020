/// Whether the app is in the foreground, for the clients that follow it. Views can observe it.
public final class AppLifecycleMonitor: Sendable {
  /// Follows the system, and so is inactive after a launch in the background. On Linux it stays active unless set.
  public static let shared: AppLifecycleMonitor = {
    let monitor = AppLifecycleMonitor(isAppActive: true)
    SystemSignals.drive(monitor)
    return monitor
  }()

  package let signal: Signal
  let memoryPressure: Broadcast<Void> = Broadcast()

  /// A monitor that changes only when you set it.
  public init(isAppActive: Bool) { signal = Signal(isAppActive) }

  /// Turning it off stops polling; turning it on refetches stale data.
  public var isAppActive: Bool {
    get { signal.value }
    set { signal.value = newValue }
  }

  /// Makes the clients drop every entry that is not observed, being fetched or being edited. Saved rows stay.
  public func reportMemoryPressure() {
    memoryPressure.post(())
    memoryPressure.drain()
  }
}
