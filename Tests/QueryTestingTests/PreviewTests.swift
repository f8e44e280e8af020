import QueryTesting
import Testing

@Suite(.timeLimit(.minutes(5))) struct PreviewTests {
  @Test func showsDataAfterADelayOnRealTime() async throws {
    let client = QueryClient.preview { $0.reply(to: Title.self, with: .value("stub").after(.milliseconds(1))) }
    #expect(try await client.fetchQuery(Title(id: 1)) == "stub")
  }

  @Test func showsAnErrorAtOnceWhateverTheKeysRetries() async {
    let failed = await QueryClient.preview(.failure(Outage())).updates(of: Stubborn()).first { $0.failureCount > 0 }
    #expect(failed?.error is Outage)
  }

  @Test func loadsForEverWhatIsNotStubbed() async throws {
    let client = QueryClient.preview(.loading) { $0.reply(to: Title(id: 2), with: .value("stub")) }
    let observer = await client.observe(Title(id: 1))
    #expect(try await client.fetchQuery(Title(id: 2)) == "stub")
    #expect(await observer.isLoading)
  }

  @Test func neverRunsTheAppsOwnCodeUnlessToldTo() async throws {
    await #expect(throws: StubError.self) { try await QueryClient.preview().fetchQuery(Title(id: 1)) }
    #expect(try await QueryClient.preview(.original).fetchQuery(Title(id: 1)) == "real 1")
  }
}
