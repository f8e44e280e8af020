import QueryTesting
import Testing

@MainActor struct MutationDefaultTests {
  private struct Save: MutationKey {
    var retryLimit: Int { 1 }
    func run(parameter world: World) async throws -> String { try await world.answer("save") }
  }

  private let world = World(QueryOptions(retry: 9))

  private func submit(_ options: MutationOptions = .default) -> MutationObserver<Void, String> {
    let request = MutationRequest<Void, String>(options: options) { [world] in try await world.answer("save") }
    let observer = MutationObserver(client: world.client, request: request)
    observer.mutate()
    return observer
  }

  @Test func unsetOptionsComeFromTheClient() async {
    world.client.defaultMutationOptions = MutationOptions(
      retry: 2, retryDelay: { _, _ in 10 }, networkMode: .always, meta: ["message": "Not saved"])
    (world.test.isConnected, world.failure.value) = (false, Outage())
    let save = submit()
    #expect(world.client.mutationCache.pending().first?.meta?["message"] as? String == "Not saved")
    await world.wait(100)
    #expect(world.callTimes.value == [0, 11, 22] && save.isError)
  }

  @Test func ownOptionsComeFirst() async {
    world.client.defaultMutationOptions = MutationOptions(retry: 5, retryDelay: { _, _ in 10 })
    world.failure.value = Outage()
    _ = submit(MutationOptions(retry: .exponentialBackoff(maxAttempts: 2, initialInterval: 3, maxInterval: 3)))
    await world.wait(100)
    MutationObserver(client: world.client, key: Save()).mutate(parameter: world)
    await world.wait(100)
    #expect(world.callTimes.value == [0, 4, 100, 111])
  }

  @Test func changeLeavesSubmittedMutationsAlone() async {
    world.failure.value = Outage()
    let save = submit()
    world.client.defaultMutationOptions.retry = 5
    await world.wait(100)
    #expect(save.failureCount == 1)
  }

  @Test func initializerTakesThem() {
    #expect(
      QueryClient(defaultMutationOptions: MutationOptions(networkMode: .always)).defaultMutationOptions.networkMode
        == .always)
  }
}
