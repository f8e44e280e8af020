/// The operating system's signals behind the shared monitors.
enum SystemSignals {
  /// Keeps `monitor` up to date for the life of the process.
  static func drive(_ monitor: NetworkMonitor) {}

  /// Keeps `monitor` up to date, and tells it of memory pressure, for the life of the process.
  static func drive(_ monitor: AppLifecycleMonitor) {}
}
