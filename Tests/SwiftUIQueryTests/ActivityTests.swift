import Combine
import HeadlessHost
import QueryTesting
import SwiftUI
import SwiftUIQuery
import Testing

/// What views and Combine are told of work that is under way, or has been done.
@MainActor struct ActivityTests {
  private struct Failure: Error {}

  private struct Send: MutationKey {
    var retryLimit: Int { 1 }
    func run(parameter text: String) async throws {}
  }

  @Test(arguments: System.allCases) func pendingMutationsFollowEachStep(system: System) async {
    struct Sending: View {
      @PendingMutations(filter: .type(Send.self) { $0 != "hidden" }) var sending
      let tally: Tally

      var body: some View {
        tally.mark()
        Text(sending.map { "\($0.parameter) \($0.isPaused) \($0.failureCount)" }.joined(separator: ", ") + ".")
      }
    }
    let (stage, tally) = (Stage(system), Tally())
    stage.test.stubs.reply(to: Send(), with: .failure(Failure()).after(.seconds(1)))
    stage.test.isConnected = false
    stage.show { Sending(tally: tally) }
    let send = MutationObserver(client: stage.client, key: Send())
    send.mutate(parameter: "a")
    send.mutate(parameter: "b")
    await stage.settle()
    #expect(stage.text == "a true 0, b true 0.")

    let evaluations = tally.count
    send.mutate(parameter: "hidden")
    await stage.settle()
    #expect(tally.count == evaluations)

    stage.test.isConnected = true
    await stage.settle()
    #expect(stage.text == "a false 0, b false 0.")
    await stage.wait(1)
    #expect(stage.text == "a false 1, b false 1.")
    await stage.wait(2)
    #expect(stage.text == ".")
  }

  @Test func pendingMutationsShowWhatTheyStillWaitFor() async {
    struct Draft: Identifiable { let id: ServerID<Int> }
    struct Create: CreatingMutationKey {
      func run(parameter: Draft) async throws -> Draft { Draft(id: 7) }
    }
    struct Link: MutationKey {
      func run(parameter: [ServerID<Int>]) async throws {}
    }
    struct Waiting: View {
      @PendingMutations(filter: .type(Link.self)) var links
      var body: some View { Text("\(links.map(\.waitingFor.count))") }
    }
    let (stage, drafts) = (Stage(System(usesObservation: true)), [Draft(id: .local()), Draft(id: .local())])
    stage.show { Waiting() }
    for (draft, seconds) in zip(drafts, [1, 5]) {
      stage.test.stubs.reply(to: Create(), with: .value(Draft(id: ServerID(seconds))).after(.seconds(seconds)))
      MutationObserver(client: stage.client, key: Create()).mutate(parameter: draft)
      await stage.settle()
    }
    MutationObserver(client: stage.client, key: Link()).mutate(parameter: drafts.map(\.id))
    await stage.settle()
    #expect(stage.text == "[2]")
    await stage.wait(1)
    #expect(stage.text == "[1]")
  }

  @Test func pendingMutationsAreNotListedAgainForFetchesOrProgress() async {
    struct Sending: View {
      @PendingMutations private var sending: [PendingMutation]
      init(filter: MutationFilter) { _sending = PendingMutations(filter: filter) }
      var body: some View { Text("\(sending.count)") }
    }
    let (stage, looks) = (Stage(System(usesObservation: true)), Locked(0))
    let filter = MutationFilter.where { _ in
      looks.withLock { $0 += 1 }
      return true
    }
    stage.show { Sending(filter: filter) }
    let upload = MutationObserver(
      client: stage.client,
      request: MutationRequest<Void, Void> { [clock = stage.test.clock] in
        for step in 1...9 {
          try await clock.sleep(for: .seconds(1))
          QueryContext.current?.reportProgress(Double(step) / 10)
        }
      })
    upload.mutate()
    await stage.settle()
    let before = looks.withLock { $0 }
    let item = QueryObserver(client: stage.client, key: stage.key("a"))
    item.subscribe()
    await stage.wait(5)
    #expect(stage.text == "1" && upload.progress == 0.5 && item.isSuccess)
    #expect(looks.withLock { $0 } == before)
  }

  @Test(arguments: System.allCases) func rowsThatEachAskForTheirAuthorShareRequests(system: System) async {
    struct Author: BatchedQueryKey {
      typealias Output = String
      let id: Int

      static func run(batch: [Author]) async throws -> [Author: String] {
        Dictionary(uniqueKeysWithValues: batch.map { ($0, "one of \(batch.count)") })
      }
    }
    let stage = Stage(system)
    stage.show { VStack { ForEach(0..<150, id: \.self) { Probe(Query(Author(id: $0))) } } }
    await stage.settle()
    #expect(stage.lines == Array(repeating: "one of 100", count: 100) + Array(repeating: "one of 50", count: 50))
  }

  @Test func isFetchedAfterAppearCountsOnlyLaterFetchesOfThisKey() async {
    let stage = Stage(System(usesObservation: true))
    stage.client.setQueryData(stage.key("a"), data: "cached")
    let observer = QueryObserver(client: stage.client, key: stage.key("a"))
    observer.subscribe()
    stage.client.setQueryData(stage.key("a"), data: "set")
    #expect(!observer.isFetchedAfterAppear)
    await stage.wait()
    #expect(observer.isFetchedAfterAppear)

    let newcomer = QueryObserver(client: stage.client, key: stage.key("a"))
    #expect(!newcomer.isFetchedAfterAppear)
    newcomer.subscribe()
    stage.client.cancelQueries()
    #expect(!newcomer.isFetchedAfterAppear && observer.isFetchedAfterAppear)

    observer.setRequest(QueryRequest(key: "b", fetch: { throw Failure() }))
    #expect(!observer.isFetchedAfterAppear)
    await stage.settle()
    #expect(observer.isFetchedAfterAppear)
    stage.client.clear()
    #expect(!observer.isFetchedAfterAppear)
  }

  @Test(arguments: System.allCases) func isFetchedAfterAppearStartsAgainWhenTheViewComesBack(system: System) async {
    struct Form: View {
      @Query<String> var item
      var body: some View { Text("\(item.isFetchedAfterAppear)").attach(_item) }
    }
    let stage = Stage(system)
    let query = Query(stage.key("a"))
    func show(tab: Int) async {
      stage.show {
        TabView(selection: .constant(tab)) {
          Form(item: query).tabItem { Text("form") }.tag(0)
          Text("other").tabItem { Text("more") }.tag(1)
        }
      }
      await stage.settle()
    }

    await show(tab: 0)
    #expect(stage.lines.first == "false")
    await stage.wait()
    #expect(stage.lines.first == "true")
    await show(tab: 1)
    await show(tab: 0)
    #expect(stage.lines.first == "false")
    await stage.wait()
    #expect(stage.lines.first == "true")
  }

  @Test func publisherSendsTheCurrentStateThenEachChange() async {
    let stage = Stage(System(usesObservation: true))
    var observer: QueryObserver? = QueryObserver(client: stage.client, key: stage.key("a"))
    observer?.subscribe()
    var (first, second): ([String?], [String?]) = ([], [])
    let early = observer?.publisher.sink { first.append($0.data) }
    await stage.wait()
    let late = observer?.publisher.sink { second.append($0.data) }
    early?.cancel()
    stage.client.setQueryData(stage.key("a"), data: "set")
    #expect(first == [nil, "a1"] && second == ["a1", "set"])
    observer = nil
    #expect(stage.observerCount("a") == 0)
    late?.cancel()
  }

  @Test func mutationsHaveAPublisherToo() async {
    let stage = Stage(System(usesObservation: true))
    let send = MutationObserver(client: stage.client, key: Send())
    var successes: [Bool] = []
    let subscription = send.publisher.sink { successes.append($0.isSuccess) }
    send.mutate(parameter: "a")
    await stage.settle()
    #expect(successes.first == false && successes.last == true)
    subscription.cancel()
  }
}
