import HeadlessHost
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

}
