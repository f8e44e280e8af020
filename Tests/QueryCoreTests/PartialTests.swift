import QueryTesting
import Testing

@MainActor struct PartialTests {
  private let world = World(QueryOptions(retry: 1))

  /// Reports "1" and a quarter, then "12" and a half, a second apart, and a second later ends with "123".
  private var stream: @Sendable () async throws -> String {
    { [world] in
      for (text, fraction) in [("1", 0.25), ("12", 0.5)] {
        QueryContext.current?.reportPartial(text)
        QueryContext.current?.reportProgress(fraction)
        await world.sleepStubbornly(1)
      }
      if let error = world.failure.value { throw error }
      return "123"
    }
  }

  @Test func aQueryShowsItUntilItSucceeds() async {
    let observer = world.observe(QueryRequest(key: "a", fetch: stream))
    await world.wait()
    #expect(observer.partialData == "1" && observer.progress == 0.25 && observer.isLoading)
    await world.wait(1)
    #expect(observer.partialData == "12" && observer.progress == 0.5)
    #expect(observer.data == nil && world.client.getQueryData(key: "a", as: String.self) == nil)
    await world.wait(1)
    #expect(observer.data == "123" && observer.partialData == nil && observer.progress == nil)
  }

  @Test func aRetryClearsItAndAFinalFailureLeavesIt() async {
    world.failure.value = Outage()
    let query = world.observe(QueryRequest(key: "a", fetch: stream))
    let request = MutationRequest<Void, String>(options: MutationOptions(retry: 1)) { [stream] in try await stream() }
    let mutation = MutationObserver(client: world.client, request: request)
    mutation.mutate()
    await world.wait(1.5)
    #expect([query.partialData, mutation.partialData] == ["12", "12"])
    await world.wait(1)
    #expect([query.partialData, mutation.partialData] == [nil, nil])
    await world.wait(10)
    #expect([query.partialData, mutation.partialData] == ["12", "12"] && query.isError && mutation.isError)

    world.failure.value = nil
    mutation.mutate()
    world.client.setQueryData(key: "a", data: "set")
    await world.wait()
    #expect([query.partialData, mutation.partialData] == [nil, "1"])
    await world.wait(2)
    #expect(mutation.data == "123" && mutation.partialData == nil)
  }

  @Test func aCancelledOrRestartedTryReportsNothing() async {
    let observer = world.observe(QueryRequest(key: "a", fetch: stream))
    await world.wait(0.5)
    world.client.resetQueries()
    await world.wait(0.7)
    #expect(observer.partialData == "1")
    world.client.cancelQueries()
    await world.wait(0.5)
    #expect(observer.partialData == nil && observer.progress == nil)
  }

  @Test func selectAppliesToIt() async {
    let observer = world.observe(QueryRequest(key: "a", fetch: stream).select { $0.count })
    await world.wait(1)
    #expect(observer.partialData == 2)
  }

  @Test func aValueOfAnotherTypeIsLeftOutWithAWarning() async {
    let observer = world.observe(QueryRequest(key: "a") { [stream] in try await stream().count })
    await world.wait()
    #expect(observer.partialData == nil && world.test.warnings.count == 1)
  }

  @Test func aBurstOnTheMainActorIsOneChange() async {
    let observer = world.observe(
      QueryRequest(key: "a") { @MainActor [world] in
        for count in 1...1000 { QueryContext.current?.reportPartial(count) }
        try await world.clock.sleep(for: .seconds(1))
        return 0
      })
    let seen = Shared<[Int?]>([])
    observer.onChange { snapshot in seen.update { $0.append(snapshot.partialData) } }
    await world.wait()
    #expect(seen.value == [1000])
  }
}
