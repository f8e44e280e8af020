import HeadlessHost
import SwiftUI
import Testing

@MainActor final class DoubleLifecycleTests {
  var events: [String] = []

  func logged(_ name: String, @ViewBuilder _ content: () -> some View) -> some View {
    content().onAppear { self.events.append("+\(name)") }.onDisappear { self.events.append("-\(name)") }
  }

  @Test(arguments: [
    (ViewHost.Appearance.merged, ["+x", "-x"]), (.incomingFirst, ["+x", "+x", "-x", "-x"]),
    (.outgoingFirst, ["+x", "-x", "+x", "-x"]),
  ])
  func emptyContentNeverAppears(appearance: ViewHost.Appearance, expected: [String]) {
    func screen(_ step: Int) -> some View {
      logged("x") { if step == 1 { ProgressView() } else if step == 2 { Text("done") } }
    }
    let host = ViewHost(appearance: appearance) { screen(0) }
    #expect(events.isEmpty)
    for step in 1...3 { host.show { screen(step) } }
    #expect(events == expected)
  }

  @Test func coveredScreensAndHiddenTabsDisappear() throws {
    let host = ViewHost {
      TabView {
        NavigationStack {
          logged("list") { NavigationLink("Seven", value: 7) }.navigationTitle("Numbers")
            .navigationDestination(for: Int.self) { number in self.logged("detail") { Text("\(number)") } }
        }
        .tabItem { Text("One") }
        logged("other") { Text("other") }.tabItem { Label("Two", systemImage: "gear") }
      }
    }
    #expect(host.lines == ["# Numbers", "Seven >", "*One* | Two"])
    try host.tap("Seven")
    try host.tap("Two")
    try host.tap("One")
    #expect(host.lines == ["7", "*One* | Two"])
    try host.goBack()
    #expect(events == ["+list", "+detail", "-list", "+other", "-detail", "+detail", "-other", "+list", "-detail"])
    #expect(throws: MissingControl.self) { try host.goBack() }
  }

  @Test func rowsAreBuiltWhenScrolledTo() {
    var built: [Int] = []
    let host = ViewHost(visibleRows: 0..<2) {
      List(0..<100, id: \.self) { row in
        let _ = built.append(row)
        self.logged("\(row)") { Text("\(row)") }
      }
    }
    host.scroll(to: 1..<3)
    #expect(host.lines == ["1", "2"])
    #expect(built == [0, 1, 2])
    #expect(events == ["+0", "+1", "+2", "-0"])
  }

  @Test func aTaskRestartsWithItsIDAndEndsWithItsView() async {
    func screen(_ id: Int) -> some View {
      Text("x").task(id: id) {
        self.events.append("start \(id)")
        await withTaskCancellationHandler {
          for await _ in AsyncStream<Void>(Void.self, bufferingPolicy: .unbounded, { _ in }) {}
        } onCancel: {
          MainActor.assumeIsolated { self.events.append("end \(id)") }
        }
      }
    }
    let host = ViewHost { screen(1) }
    await host.settle()
    host.show { screen(2) }
    await host.settle()
    host.close()
    await host.settle()
    #expect(events == ["start 1", "end 1", "start 2", "end 2"])
  }

  @Test func controlsWriteTheirBindings() throws {
    struct Editor: View {
      @Environment(\.dismiss) var dismiss
      @Binding var name: String
      var body: some View {
        TextField("Name", text: $name).toolbar { ToolbarItem { Button("Done") { dismiss() } } }
      }
    }
    struct Screen: View {
      @State var name = ""
      @State var size = 1
      @State var isEditing = false
      var body: some View {
        Form {
          Section("Profile") { LabeledContent("Name", value: name) }
          Picker("Size", selection: Binding(get: { size }, set: { size = $0 })) { ForEach(1..<3) { Text("S\($0)") } }
          Toggle("Edit", isOn: $isEditing)
        }
        .sheet(isPresented: $isEditing) { Editor(name: $name) }
      }
    }
    struct Sample: App {
      var body: some Scene { WindowGroup { Screen() } }
    }
    let host = ViewHost(app: Sample())
    try host.tap("S2")
    try host.tap("Edit")
    try host.type("Ada", into: "Name")
    #expect(host.lines == ["Name: <Ada>", "[Done]"])
    try host.tap("Done")
    #expect(host.lines == ["## Profile", "Name Ada", "Size: S1 | *S2*", "[ ] Edit"])
  }
}
