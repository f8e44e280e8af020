import Foundation

/// What a platform's notifications mean for an ``AppLifecycleMonitor``.
package struct LifecycleNotifications {
  private let foreground: [Notification.Name]
  private let background: [Notification.Name]
  private let memoryWarning: [Notification.Name]

  package init(foreground: [Notification.Name], background: [Notification.Name], memoryWarning: [Notification.Name]) {
    self.foreground = foreground
    self.background = background
    self.memoryWarning = memoryWarning
  }

  /// Applies each notification as it is posted, so that work for the background starts before the app is suspended.
  ///
  /// A launch in the background posts nothing, so `isInBackground` says where the app is now.
  package func drive(_ monitor: AppLifecycleMonitor, from center: NotificationCenter, isInBackground: Bool = false) {
    func on(_ names: [Notification.Name], perform action: @escaping @Sendable () -> Void) {
      for name in names { _ = center.addObserver(forName: name, object: nil, queue: nil) { _ in action() } }
    }
    on(foreground) { monitor.isAppActive = true }
    on(background) { monitor.isAppActive = false }
    on(memoryWarning) { monitor.reportMemoryPressure() }
    if isInBackground { monitor.isAppActive = false }
  }
}
