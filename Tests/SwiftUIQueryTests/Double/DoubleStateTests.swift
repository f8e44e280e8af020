import HeadlessHost
import SwiftUI
import Testing

/// The library's tests mean something only if the double keeps SwiftUI's rules.
@MainActor struct DoubleStateTests {
  struct Counter: View {
    var name = "n"
    @State private var count = 0
    var body: some View { Button("\(name)=\(count)") { count += 1 } }
  }

  final class Model: ObservableObject {
    @Published var value = 0
  }

  @Observable final class Tracked {
    var read = 0
    var unread = 0
  }

  @Test func stateFollowsIdentity() throws {
    @ViewBuilder func screen(first: Bool, id: Int, name: String) -> some View {
      if first { Counter(name: name).id(id) } else { Counter(name: name).id(id) }
    }
    let host = ViewHost { screen(first: true, id: 1, name: "a") }
    try host.tap("a=0")
    host.show { screen(first: true, id: 1, name: "b") }
    #expect(host.text == "[b=1]")
    host.show { screen(first: true, id: 2, name: "b") }
    try host.tap("b=0")
    host.show { screen(first: false, id: 2, name: "b") }
    #expect(host.text == "[b=0]")
  }

  @Test func rowsKeepTheirStateWhenMovedAndEqualViewsAreNotEvaluated() throws {
    func list(_ names: [String]) -> some View { List(names, id: \.self) { Counter(name: $0) } }
    let host = ViewHost { list(["a", "b"]) }
    try host.tap("b=0")
    host.show { list(["b", "a"]) }
    #expect(host.lines == ["[b=1]", "[a=0]"])
    #expect(host.bodyCount(of: Counter.self) == 3)
  }

  @Test func nestedWrappersAreInstalledAndUpdatedBeforeTheBody() {
    @MainActor @propertyWrapper struct Doubled: @preconcurrency DynamicProperty {
      @EnvironmentObject private var model: Model
      var wrappedValue = -1
      init() {}
      mutating func update() { wrappedValue = model.value * 2 }
    }
    struct Screen: View {
      @Doubled var number
      var body: some View { Text("\(number)") }
    }
    let model = Model()
    let host = ViewHost { Screen().environmentObject(model) }
    #expect(host.text == "0")
    model.value = 21
    #expect(host.text == "42")
  }

  @Test(arguments: [true, false]) func observationRedrawsForWhatWasRead(isOn: Bool) {
    struct Screen: View {
      let model: Tracked
      var body: some View { Text("\(model.read)") }
    }
    let model = Tracked()
    let host = ViewHost(usesObservation: isOn) { Screen(model: model) }
    model.unread = 1
    #expect(host.bodyCount(of: Screen.self) == 1)
    model.read = 1
    #expect(host.text == (isOn ? "1" : "0"))
  }

  @Test func changesDuringAnUpdateAreReported() {
    struct Screen: View {
      @StateObject var model = Model()
      @State var flag = false
      var body: some View {
        if model.value == 0 { (model.value, flag) = (1, true) }
        return Text(verbatim: "\(flag)")
      }
    }
    let host = ViewHost { Screen() }
    #expect(host.text == "false")
    #expect(
      host.problems == ["A change was published during a view update", "State was modified during a view update"])
  }

  @Test func preferencesRiseAndTheEnvironmentFalls() {
    enum Sum: PreferenceKey {
      static let defaultValue = 0
      static func reduce(value: inout Int, nextValue: () -> Int) { value += nextValue() }
    }
    struct Screen: View {
      @State var sum = 0
      var body: some View {
        VStack { ForEach(1..<4) { Button("\($0) of \(sum)") {}.preference(key: Sum.self, value: $0) } }
          .onPreferenceChange(Sum.self) { sum = $0 }.disabled(sum > 0)
      }
    }
    #expect(ViewHost { Screen() }.lines.first == "[1 of 6, disabled]")
  }
}
