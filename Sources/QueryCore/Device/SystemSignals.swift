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
      // In a later turn, because every launch of an app with scenes begins in the background.
      MainQueue.enqueue {
        notifications.drive(monitor, from: .default, isInBackground: isInBackground)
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

    /// An extension has no application to ask. A Mac app that is never activated, like one in the menu bar, must poll.
    @MainActor private static var isInBackground: Bool {
      #if os(macOS)
        return false
      #else
        guard !Bundle.main.bundlePath.hasSuffix(".appex") else { return false }
        #if os(watchOS)
          return WKApplication.shared().applicationState == .background
        #else
          // By name, because code that extensions link may not mention `UIApplication.shared`.
          let application = UIApplication.value(forKeyPath: "sharedApplication") as? UIApplication
          return application?.applicationState == .background
        #endif
      #endif
    }

    /// Resigning active is left out on iOS, where Control Center causes it. An extension hears of its host instead.
    /// Becoming active counts, because a launch need not post `willEnterForeground` after its state has been read.
    @MainActor private static var notifications: LifecycleNotifications {
      #if os(macOS)
        LifecycleNotifications(
          foreground: [NSApplication.didBecomeActiveNotification],
          background: [NSApplication.didResignActiveNotification], memoryWarning: [])
      #elseif os(watchOS)
        LifecycleNotifications(
          foreground: [WKApplication.willEnterForegroundNotification, WKApplication.didBecomeActiveNotification],
          background: [WKApplication.didEnterBackgroundNotification], memoryWarning: [])
      #else
        LifecycleNotifications(
          foreground: [
            UIApplication.willEnterForegroundNotification, UIApplication.didBecomeActiveNotification,
            .NSExtensionHostWillEnterForeground,
          ],
          background: [UIApplication.didEnterBackgroundNotification, .NSExtensionHostDidEnterBackground],
          memoryWarning: [UIApplication.didReceiveMemoryWarningNotification])
      #endif
    }
  #endif
}
