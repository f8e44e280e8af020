import HeadlessHost
import QueryTesting
import SwiftUI
import SwiftUIQuery
import Testing

@MainActor @Suite struct MonitorTests {
  @Test func aViewCanObserveAMonitorWithoutObservation() {
    struct Banner: View {
      @ObservedObject var network: NetworkMonitor
      var body: some View { Text(network.isConnected ? "online" : "offline") }
    }
    let network = NetworkMonitor(isConnected: true)
    let host = ViewHost(usesObservation: false) { Banner(network: network) }
    network.isConnected = false
    #expect(host.text == "offline")
  }

  @Test(arguments: System.allCases) func notificationsDriveTheLifecycleMonitor(system: System) async {
    let (stage, center) = (Stage(system), NotificationCenter())
    let names = ["front", "back", "memory"].map { Notification.Name($0) }
    LifecycleNotifications(foreground: [names[0]], background: [names[1]], memoryWarning: [names[2]])
      .drive(stage.client.lifecycle, from: center)
    stage.client.setQueryData(stage.key("unobserved"), data: "x")
    stage.show { Probe(Query(stage.key("a"))) }
    await stage.wait()
    for name in [names[1], names[0], names[2]] { center.post(name: name, object: nil) }
    await stage.wait()
    #expect(stage.text == "a2")
    #expect(stage.client.queryCache.queries().count == 1)
  }

  @Test(arguments: System.allCases) func aLaunchInTheBackgroundWaitsForTheFirstForeground(system: System) async {
    let (stage, center, front) = (Stage(system), NotificationCenter(), Notification.Name("front"))
    LifecycleNotifications(foreground: [front], background: [], memoryWarning: [])
      .drive(stage.client.lifecycle, from: center, isInBackground: true)
    stage.show { Probe(Query(stage.key("a"), options: QueryOptions(refetchInterval: .seconds(10)))) }
    await stage.wait(35, step: 5)
    #expect(stage.text == "a1" && !stage.client.lifecycle.isAppActive)
    // The system posts both `willEnterForeground` and `didBecomeActive`.
    for _ in 1...2 {
      center.post(name: front, object: nil)
      await stage.wait()
    }
    #expect(stage.text == "a2" && stage.requests.count == 2)
  }
}
