import HeadlessHost
import SwiftUI
import Testing

/// When SwiftUI evaluates a view, and when it does not.
@MainActor struct DoubleEvaluationTests {
  final class Model: ObservableObject {
    @Published var value = 0
  }

  @Observable final class Tracked {
    var value = 0
  }

  /// Counts its updates.
  @MainActor struct Updated: @preconcurrency DynamicProperty {
    @Environment(\.isEnabled) private var isEnabled
    let tally: Tally

    init(_ tally: Tally) { self.tally = tally }

    func update() { _ = tally.mark() }
  }

  struct Holder<Content: View>: View {
    let property: Updated
    @ViewBuilder let content: Content

    var body: some View { content }
  }

  struct Holding: ViewModifier {
    let property: Updated

    func body(content: Content) -> some View { content.onAppear() }
  }

  @Test(arguments: [true, false], [true, false])
  func aChangeUnderAnotherTransactionRendersThePendingOne(isAnimated: Bool, isObservation: Bool) {
    struct Screen: View {
      @ObservedObject var first: Model
      @ObservedObject var second: Model
      let third: Tracked
      let draw: ([Int]) -> Void

      var body: some View {
        draw([first.value, second.value + third.value])
        return Text("")
      }
    }
    let (first, second, third) = (Model(), Model(), Tracked())
    var frames: [[Int]] = []
    let host = ViewHost { Screen(first: first, second: second, third: third) { frames.append($0) } }
    withAnimation(isAnimated ? .default : nil) { first.value = 1 }
    if isObservation { third.value = 2 } else { second.value = 2 }
    host.render()
    #expect(frames == (isAnimated ? [[0, 0], [1, 0], [1, 2]] : [[0, 0], [1, 2]]))
  }

  @Test func anUnrelatedChangeOfEnvironmentUpdatesPropertiesAndSkipsTheBody() {
    let updates = Tally()
    let holder = Holder(property: Updated(updates)) { Spacer() }
    let host = ViewHost {}
    for phase in [ScenePhase.active, .active, .inactive] { host.show { holder.environment(\.scenePhase, phase) } }
    #expect(updates.count == 2 && host.bodyCount(of: Holder<Spacer>.self) == 1)
  }

  @Test func aModifierAndItsPropertiesAreEvaluatedOnlyOverContent() {
    let (updates, background) = (Tally(), Tally())
    let host = ViewHost {}
    for isShown in [false, true] {
      host.show {
        let content = Group { if isShown { Text("") } }
        content.modifier(Holding(property: Updated(updates)))
        content.background { Holder(property: Updated(background)) { Spacer() } }
      }
      #expect(updates.count == (isShown ? 1 : 0) && background.count == updates.count)
    }
  }

  @Test func aBodyThatIsEmptyByItsTypeIsNeverEvaluated() {
    let (always, sometimes) = (Tally(), Tally())
    _ = ViewHost {
      Holder(property: Updated(always)) { Group {}.onAppear() }
      Holder(property: Updated(sometimes)) { Text?.none }
    }
    #expect(always.count == 0 && sometimes.count == 1)
  }

  @Test(arguments: [true, false]) func aHiddenTabMayWaitUntilItReturns(isSkipped: Bool) throws {
    let updates = Tally()
    let host = ViewHost(modes: isSkipped ? [.skipsHiddenViews] : []) {}
    func show(_ text: String) {
      host.show {
        TabView {
          Holder(property: Updated(updates)) { Text(text) }.tabItem { Text("One") }
          Text("").tabItem { Text("Two") }
        }
      }
    }
    show("old")
    try host.tap("Two")
    show("new")
    #expect(host.bodyCount(of: Holder<Text>.self) == (isSkipped ? 1 : 2))
    try host.tap("One")
    #expect(host.lines.first == "new")
  }

  @Test func aListEvaluatesEveryRowThatBranches() {
    let (branching, stacked) = (Tally(), Tally())
    _ = ViewHost(visibleRows: 0..<3) {
      List(0..<50, id: \.self) { row in
        Holder(property: Updated(branching)) { if row < 9 { Text("") } else { Divider() } }
      }
      List(0..<50, id: \.self) { row in
        Holder(property: Updated(stacked)) { VStack { if row < 9 { Text("") } else { Divider() } } }
      }
    }
    #expect(branching.count == 50 && stacked.count == 3)
  }

  @Test(arguments: [true, false]) func aLazyStackMayBuildItsRowsOnAnotherThread(isOffMain: Bool) {
    let (model, thread) = (Tracked(), Thread.current)
    let host = ViewHost(modes: isOffMain ? [.buildsRowsOffMain] : []) {
      LazyVStack { ForEach(0..<1) { _ in Text(verbatim: "\(Thread.current !== thread) \(model.value)") } }
    }
    model.value = 1
    #expect(host.text == "\(isOffMain) 1")
  }

  @Test(arguments: [true, false]) func aViewDisappearsWhenItsAnimationEnds(isImplicit: Bool) async {
    let disappearances = Tally()
    func screen(isShown: Bool) -> some View {
      Group { if isShown { Text("") } }.animation(isImplicit ? .default : nil, value: isShown)
        .onDisappear { _ = disappearances.mark() }
    }
    let host = ViewHost { screen(isShown: true) }
    withAnimation(isImplicit ? nil : .default) { host.show { screen(isShown: false) } }
    #expect(disappearances.count == 0)
    await host.settle()
    #expect(disappearances.count == 1)
  }
}
