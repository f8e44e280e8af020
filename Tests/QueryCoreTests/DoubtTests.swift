import Foundation
import QueryTesting
import Testing

private struct Clash: SendFailure {
  var sendOutcome: SendOutcome { .conflict }
}

/// Fails with each of `errors` in turn and then succeeds, noting each step.
private final class Till: Sendable {
  let errors = Shared<[any Error]>([])
  let lookUps = Shared<[Result<String?, any Error>]>([])
  let steps = Shared<[String]>([])
  let keys = Shared<Set<UUID?>>([])

  func note(_ step: String) {
    steps.update { $0.append(step) }
    keys.update { _ = $0.insert(QueryContext.current?.idempotencyKey) }
  }
}

private struct Pay: MutationKey {
  let till: Till
  let retryLimit: Int

  func run(parameter: Void) async throws -> String {
    till.note("send")
    if let error = till.errors.update({ $0.isEmpty ? nil : $0.removeFirst() }) { throw error }
    return "sent"
  }

  func alreadyApplied(_ parameter: Void) async throws -> String? {
    till.note("ask")
    return try till.lookUps.update { $0.isEmpty ? .success(nil) : $0.removeFirst() }.get()
  }

  func optimisticUpdate(for parameter: Void, in cache: inout OptimisticEdits) {
    cache.edit(.key("edited"), as: String.self) { $0 += " paid" }
  }

  func invalidates(for parameter: Void) -> [QueryFilter] { [.key("named")] }

  static func == (lhs: Pay, rhs: Pay) -> Bool { lhs.till === rhs.till }
  func hash(into hasher: inout Hasher) {}
}

/// What a failed try means for a mutation that is not durable.
@MainActor struct DoubtTests {
  let world = World()
  private let till = Till()
  private let timeout = URLError(.timedOut)

  private func pay(retries: Int, failingWith errors: [any Error]) -> MutationObserver<Void, String> {
    till.errors.value = errors
    let observer = MutationObserver(client: world.client, key: Pay(till: till, retryLimit: retries))
    observer.mutate()
    return observer
  }

  @Test(arguments: [
    (URLError.Code.timedOut, true), (.networkConnectionLost, true), (.cannotFindHost, false),
    (.notConnectedToInternet, false),
  ])
  func aFinalFailureRefetchesOnlyIfTheServerMayHaveAppliedIt(code: URLError.Code, isInDoubt: Bool) async {
    let screens = ["edited", "named", "other"].map { world.observe($0) }
    await world.wait(1)
    let payment = pay(retries: 0, failingWith: [URLError(code)])
    #expect(screens[0].data == "edited#1 paid")
    await world.wait()
    #expect((payment.error as? URLError)?.code == code)
    #expect(screens[0].data == "edited#1")
    await world.wait(1)
    let load = isInDoubt ? 2 : 1
    #expect(screens.map(\.data) == ["edited#\(load)", "named#\(load)", "other#1"])
  }

  @Test func aRefusalDoesNotEndAnEarlierDoubt() async {
    let screen = world.observe("named")
    await world.wait(1)
    let payment = pay(retries: 1, failingWith: [timeout, Outage()])
    await world.wait(10)
    #expect(payment.error is Outage)
    #expect(screen.data == "named#2")
  }

  @Test func cancellingAMutationInDoubtRefetchesWhatItConcerns() async {
    let screens = ["edited", "named"].map { world.observe($0) }
    await world.wait(1)
    let payment = pay(retries: 1, failingWith: [timeout])
    await world.wait()
    #expect(payment.cancel())
    await world.wait(10)
    #expect(screens.map(\.data) == ["edited#2", "named#2"])
    #expect(till.steps.value == ["send"])
  }

  @Test func onlyATryAfterADoubtAsksFirst() async {
    let payment = pay(retries: 3, failingWith: [Outage(), URLError(.cannotFindHost), timeout])
    await world.wait(60)
    #expect(till.steps.value == ["send", "send", "send", "ask", "send"])
    #expect(payment.data == "sent")
    #expect(payment.failureCount == 3)
  }

  @Test func aResultOfAlreadyAppliedIsASuccess() async {
    till.lookUps.value = [.success("found")]
    let payment = pay(retries: 1, failingWith: [timeout])
    await world.wait(60)
    #expect(till.steps.value == ["send", "ask"])
    #expect(payment.data == "found")
  }

  @Test func anErrorOfAlreadyAppliedFailsThatTry() async {
    till.lookUps.value = [.failure(Outage()), .failure(Outage())]
    let payment = pay(retries: 2, failingWith: [timeout])
    await world.wait(60)
    #expect(till.steps.value == ["send", "ask", "ask"])
    #expect(payment.error is Outage)
  }

  @Test func aConflictAfterADoubtUsesNoRetry() async {
    let payment = pay(retries: 1, failingWith: [timeout, Clash(), Clash()])
    await world.wait(60)
    #expect(payment.data == "sent")
    #expect(payment.failureCount == 1)
  }

  @Test func aConflictThatLastsIsAFailure() async {
    let payment = pay(retries: 1, failingWith: [timeout] + Array(repeating: Clash(), count: 100))
    await world.wait(100)
    #expect(payment.isPending)
    await world.wait(100)
    #expect(payment.error is Clash)
  }

  @Test func aConflictWithoutADoubtIsAFailure() async {
    let payment = pay(retries: 0, failingWith: [Clash()])
    await world.wait()
    #expect(payment.error is Clash)
  }

  @Test func theMutationIDIsTheIdempotencyKeyOfEveryTry() async throws {
    let payment = pay(retries: 1, failingWith: [timeout])
    let id = try #require(payment.mutationID)
    #expect(world.client.mutationCache.pending().map(\.id) == [id])
    await world.wait(60)
    #expect(till.keys.value == [id])
    #expect(payment.mutationID == id)
    payment.mutate()
    #expect(payment.mutationID != nil && payment.mutationID != id)
    payment.reset()
    #expect(payment.mutationID == nil)
  }
}
