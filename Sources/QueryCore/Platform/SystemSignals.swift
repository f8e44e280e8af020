import Foundation

#if os(iOS) || os(tvOS) || os(visionOS)
  import Network
  import UIKit
#elseif os(macOS)
  import AppKit
  import Network
#elseif os(watchOS)
  import WatchKit
#endif

/// The operating system's signals behind the shared monitors. This is all of the core that is Apple-only.
enum SystemSignals {
  /// Keeps `monitor` up to date for the life of the process.
  ///
  /// Not on a watch, whose path stays unsatisfied in ordinary apps although URLSession works.
  static func drive(_ monitor: NetworkMonitor) {
    #if os(iOS) || os(tvOS) || os(visionOS) || os(macOS)
      // The monitor starts online, so a first path that is usable changes nothing. One that requires a connection
      // comes up when a request is made.
      paths.pathUpdateHandler = { monitor.isConnected = $0.status != .unsatisfied }
      paths.start(queue: DispatchQueue(label: "SwiftUIQuery.network"))
    #endif
  }

  /// Keeps `monitor` up to date, and tells it of memory pressure, for the life of the process.
  static func drive(_ monitor: AppLifecycleMonitor) {
    #if os(iOS) || os(tvOS) || os(visionOS) || os(macOS) || os(watchOS)
      MainQueue.enqueue {
        notifications.drive(monitor, from: .default)
        memoryPressure.setEventHandler { monitor.reportMemoryPressure() }
        memoryPressure.activate()
      }
    #endif
  }

  #if os(iOS) || os(tvOS) || os(visionOS) || os(macOS)
    private static let paths: NWPathMonitor = NWPathMonitor()
  #endif

  #if os(iOS) || os(tvOS) || os(visionOS) || os(macOS) || os(watchOS)
    @MainActor private static let memoryPressure: any DispatchSourceMemoryPressure =
      DispatchSource.makeMemoryPressureSource(eventMask: [.warning, .critical], queue: .main)

    /// Resigning active is left out on iOS, where Control Center causes it. An extension hears of its host instead.
    @MainActor private static var notifications: LifecycleNotifications {
      #if os(macOS)
        LifecycleNotifications(
          foreground: [NSApplication.didBecomeActiveNotification],
          background: [NSApplication.didResignActiveNotification], memoryWarning: [])
      #elseif os(watchOS)
        LifecycleNotifications(
          foreground: [WKApplication.willEnterForegroundNotification],
          background: [WKApplication.didEnterBackgroundNotification], memoryWarning: [])
      #else
        LifecycleNotifications(
          foreground: [UIApplication.willEnterForegroundNotification, .NSExtensionHostWillEnterForeground],
          background: [UIApplication.didEnterBackgroundNotification, .NSExtensionHostDidEnterBackground],
          memoryWarning: [UIApplication.didReceiveMemoryWarningNotification])
      #endif
    }
  #endif
}
