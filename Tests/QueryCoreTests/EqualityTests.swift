import QueryTesting
import Testing

/// Compares only its id, as many apps' models do.
private struct Survey: Identifiable, Equatable {
  var id = 1
  var answers: Int

  static func == (lhs: Survey, rhs: Survey) -> Bool { lhs.id == rhs.id }
}

@MainActor struct EqualityTests {
  let world = World()
  let answers = Shared(1)

  private func request(_ options: QueryOptions = .default) -> QueryRequest<[Survey]> {
    QueryRequest(key: "surveys", fetch: { [answers] in [Survey(answers: answers.value)] }, options: options)
  }

  private func loaded<Value>(_ request: QueryRequest<Value>) async -> QueryObserver<Value> {
    let screen = world.observe(request)
    await world.wait()
    return screen
  }

  @Test func anEqualAnswerKeepsTheOldDataAndNamesTheHiddenField() async {
    let screen = await loaded(request())
    await screen.refetch()
    #expect(world.test.warnings.isEmpty)
    answers.value = 2
    await screen.refetch()
    #expect(screen.data?[0].answers == 1)
    #if DEBUG
      #expect(world.test.warnings.count == 1)
      #expect(world.test.warnings.allSatisfy { $0.contains("data[0].answers") && $0.contains("keepingEqualData") })
    #endif
  }

  @Test(arguments: [false, true])
  func theOptionLetsEveryAnswerIn(isSetOnClient: Bool) async {
    let options = QueryOptions().keepingEqualData(false)
    if isSetOnClient { world.client.defaultOptions = options }
    let screen = await loaded(request(isSetOnClient ? .default : options))
    answers.value = 2
    await screen.refetch()
    #expect(screen.data?[0].answers == 2)
    #expect(world.test.warnings.isEmpty)
  }

  @Test func theAppsOwnWritesShowThroughASelection() async {
    let screen = await loaded(request().select { $0[0] })
    world.client.setQueryData(key: "surveys", data: [Survey(answers: 2)])
    #expect(screen.data?.answers == 2)
    world.client.setQueryData(key: "surveys") { (_: [Survey]?) in [Survey(answers: 3)] }
    #expect(screen.data?.answers == 3)
  }

  @Test(arguments: [false, true])
  func anEditShowsAndSoDoesItsOutcome(fails: Bool) async {
    let screen = await loaded(request())
    let answer = MutationRequest<Void, Survey>(
      optimisticUpdate: { _, cache in cache.editRow(Survey.self, id: 1) { $0.answers += 1 } },
      write: { survey, _, cache in cache.replaceRow(survey) },
      perform: { [world] _ in
        _ = try await world.answer("answer")
        return Survey(answers: 5)
      })
    if fails { world.failure.value = Outage() }
    MutationObserver(client: world.client, request: answer).mutate()
    #expect(screen.data?[0].answers == 2)
    await world.wait(1)
    #expect(screen.data?[0].answers == (fails ? 1 : 5))
  }

  @Test func theRefetchAfterAnEditDoesNotBringBackTheValueBeneathIt() async throws {
    let screen = await loaded(request())
    let answer = MutationRequest<Void, Void>(
      optimisticUpdate: { _, cache in cache.editRow(Survey.self, id: 1) { $0.answers += 1 } },
      perform: { [answers] _ in answers.value = 5 })
    try await world.client.mutate(answer, parameter: ())
    await world.wait()
    #expect(screen.data?[0].answers == 5)
  }

  @Test func writingTheVerySameValueTellsNoOne() async throws {
    let screen = await loaded(request(QueryOptions(staleTime: .forever)))
    let calls = Shared(0)
    screen.onChange { _ in calls.update { $0 += 1 } }
    world.client.setQueryData(key: "surveys", data: try #require(screen.data))
    #expect(calls.value == 0)
    world.client.setQueryData(key: "surveys", data: [Survey(answers: 2)])
    #expect(calls.value == 1)
  }
}
