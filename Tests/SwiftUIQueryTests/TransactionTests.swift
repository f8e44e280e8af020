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

  let fresh = QueryOptions(staleTime: .forever)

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

  @Test(arguments: System.allCases) func thePreviousAccountsDataNeverShows(system: System) async {
    let (stage, other) = (Stage(system, options: fresh), TestQueryClient(defaultOptions: fresh))
    other.client.setQueryData(stage.key("a"), data: "theirs")
    let account = Inputs(stage.client)
    stage.show { Following(inputs: account) { Probe(Query(stage.key("a"))).queryClient($0) } }
    await stage.wait()
    withAnimation { account.value = other.client }
    stage.client.setQueryData(stage.key("a"), data: "the previous account's")
    #expect(stage.text == "theirs")
    await stage.settle()
    #expect(stage.text == "theirs")
  }

  @Test(arguments: System.allCases, [nil, "b"])
  func thePreviousKeysDataNeverShows(system: System, next: String?) async {
    let (stage, name) = (Stage(system), Inputs<String?>("a"))
    stage.show { Following(inputs: name) { Probe(Query($0.map(stage.key))) } }
    await stage.wait()
    withAnimation { name.value = next }
    stage.client.setQueryData(stage.key("a"), data: "the previous key's")
    await stage.settle()
    #expect(stage.text == (next == nil ? "idle" : "loading"))
  }

  @Test(arguments: System.allCases) func thePreviousAccountsMutationDoesNotStayPending(system: System) async throws {
    let (stage, other) = (Stage(system), TestQueryClient())
    let account = Inputs(stage.client)
    stage.show {
      Following(inputs: account) { client in
        UseMutation(MutationViewTests.Rename(item: stage.key("a"))) { rename in
          Button(rename.isPending ? "Sending" : "Send") {
            withAnimation { account.value = other.client }
            rename.mutate(parameter: "new")
          }
        }
        .queryClient(client)
      }
    }
    try await stage.tap("Send")
    await stage.wait(2)
    #expect(stage.text == "[Send]")
  }

  @Test(arguments: System.allCases) func aCountThatChangedBeforeAnUnrelatedUpdateIsDrawn(system: System) async {
    struct Spinner: View {
      @FetchingCount var count
      var body: some View { Text("\(count)") }
    }
    let (stage, spinner) = (Stage(system), Spinner())
    for isLoading in [false, true] {
      stage.show {
        if isLoading { Probe(Query(stage.key("a"))) }
        spinner.disabled(isLoading)
      }
      await stage.settle()
    }
    #expect(stage.lines == ["loading", "1"])
  }
}
