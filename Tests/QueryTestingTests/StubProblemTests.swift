import QueryTesting
import Testing

@MainActor struct StubProblemTests {
  @Test func anUnstubbedQueryIsReportedInTheTestsOwnTaskAndNotRetried() async {
    await confirmation { reported in
      let test = TestQueryClient(onUnstubbed: { [caller = Test.current?.id] problem in
        #expect(Test.current?.id == caller)
        #expect(problem.description == "There is no stub for query Stubborn(). Add one with reply(to:with:).")
        reported()
      })
      let observer = test.client.observe(Stubborn())
      await test.advance(by: .hours(10))
      #expect(observer.error is StubError)
      #expect(test.stubs.calls.count == 1)
    }
  }

  @Test func aProblemIsReportedOnReleaseIfNothingSettles() async {
    await confirmation { reported in
      let test = TestQueryClient(onUnstubbed: { _ in reported() })
      await #expect(throws: StubError.self) { try await test.client.mutate(Rename(id: 1), parameter: "new") }
    }
  }

  @Test func aStubOfTheWrongTypeSaysSo() async {
    await confirmation(expectedCount: 2) { reported in
      let test = TestQueryClient(onUnstubbed: { _ in reported() })
      test.stubs.reply(toKey: Title(id: 1), with: .value(7))
      test.stubs.reply(toPagesOf: Title(id: 2), with: .run { (page: Int?) in "page" })
      let observers = [test.client.observe(Title(id: 1)), test.client.observe(Title(id: 2))]
      await test.settle()
      #expect(
        observers.map { $0.error?.localizedDescription } == [
          "The stub for query Title(id: 1) returns Int, but the call expects String.",
          "The stub for query Title(id: 2) takes Optional<Int>, which the call does not pass.",
        ])
    }
  }
}
