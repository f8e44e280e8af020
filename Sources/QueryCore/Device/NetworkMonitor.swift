/// Whether the device is online, for the clients that follow it. Views can observe it.
public final class NetworkMonitor: Sendable {
  /// Follows the system. On watchOS and Linux, where that gives no usable signal, it stays online unless set.
  public static let shared: NetworkMonitor = {
    let monitor = NetworkMonitor(isConnected: true)
    SystemSignals.drive(monitor)
    return monitor
  }()

  package let signal: Signal

  /// A monitor that changes only when you set it.
  public init(isConnected: Bool) { signal = Signal(isConnected) }

  /// Turning it on resumes paused work and refetches stale data.
  public var isConnected: Bool {
    get { signal.value }
    set { signal.value = newValue }
  }
}
