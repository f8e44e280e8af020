import HeadlessHost
import QueryTesting
import SwiftUI
import SwiftUIQuery
import Testing

/// Telling SwiftUI of a change can make it render an animated one at once, which may give the view other inputs.
@MainActor struct TransactionTests {
  final class Inputs<Value>: ObservableObject {
    @Published var value: Value

    init(_ value: Value) { self.value = value }
  }

  struct Following<Value, Content: View>: View {
    @ObservedObject var inputs: Inputs<Value>
    @ViewBuilder let content: (Value) -> Content

    var body: some View { content(inputs.value) }
  }

  @Test(arguments: System.allCases) func anErrorOfThePreviousAccountStaysOutOfTheBoundary(system: System) async throws {
    struct Form: View {
      @Environment(\.reportError) var reportError
      let leave: () -> Void

      var body: some View {
        Button("Leave") {
          withAnimation { leave() }
          reportError(Outage(description: "first"))
        }
      }
    }
    let (stage, other) = (Stage(system), TestQueryClient())
    let account = Inputs(stage.client)
    stage.show { Following(inputs: account) { Form { account.value = other.client }.errorBoundary().queryClient($0) } }
    try await stage.tap("Leave")
    #expect(stage.text == "[Leave]")
  }

  @Test(arguments: System.allCases) func contentThatAWriteEmptiesMeanwhileGoesOnPolling(system: System) async {
    let (stage, title) = (Stage(system), Inputs("old"))
    stage.show {
      Following(inputs: title) { title in
        UseQuery(stage.key("a"), options: QueryOptions(refetchInterval: .seconds(10))) { banner in
          if let news = banner.data, !news.isEmpty { Text("\(title) \(news)") }
        }
      }
    }
    await stage.wait()
    withAnimation { title.value = "new" }
    stage.client.setQueryData(stage.key("a"), data: "")
    await stage.wait(12)
    #expect(stage.text == "new a2")
  }
}
