import Foundation
import QueryTesting
import Testing

private struct Narrated: MutationKey {
  struct Call {
    let log: Shared<[String]>
    var fails = false
  }

  var retryLimit: Int { 1 }
  var retryDelay: Duration { .seconds(5) }

  func run(parameter: Call) async throws -> Int {
    parameter.log.update { $0.append("run") }
    if parameter.fails { throw Outage() }
    return 1
  }
  func onMutate(parameter: Call) async throws { parameter.log.update { $0.append("key before") } }
  func onSuccess(_ result: Int, parameter: Call) async { parameter.log.update { $0.append("key success") } }
  func onError(_ error: any Error, parameter: Call) async { parameter.log.update { $0.append("key error") } }
  func onSettled(_ outcome: Swift.Result<Int, any Error>, parameter: Call) async {
    parameter.log.update { $0.append("key settled") }
  }
}

@MainActor @Suite struct MutationTests {
  let world = World()

  private func sender(
    _ scope: MutationScope = .unordered, retry: RetryConfig = .inherited, invalidates: [QueryFilter] = []
  )
    -> MutationObserver<String, String>
  {
    let request = MutationRequest<String, String>(
      scope: scope, invalidates: invalidates, options: MutationOptions(retry: retry)
    ) {
      [world] in try await world.answer($0)
    }
    return MutationObserver(client: world.client, request: request)
  }

  @Test(arguments: [false, true]) func callbacksRunOnceInOrderWhateverBecomesOfTheObserver(fails: Bool) async {
    let log = Shared<[String]>([])
    let note: @Sendable (String) -> Void = { line in log.update { $0.append(line) } }
    world.client.mutationCache.onSuccess = { _, _ in note("cache success") }
    world.client.mutationCache.onError = { _, _ in note("cache error") }
    MutationObserver(client: world.client, key: Narrated()).mutate(
      parameter: Narrated.Call(log: log, fails: fails),
      callbacks: MutationCallbacks(
        onMutate: { note("call before") }, onSuccess: { _ in note("call success") },
        onError: { _ in note("call error") },
        onSettled: { _ in note("call settled") }))
    await world.wait(5)
    let end = fails ? "error" : "success"
    let tries = fails ? ["run", "run"] : ["run"]
    #expect(
      log.value == ["key before", "call before"] + tries + [
        "cache \(end)", "key \(end)", "key settled", "call \(end)", "call settled",
      ])
  }

  @Test func theObserverFollowsItsLatestMutation() async {
    let send = sender()
    send.mutate(parameter: "a")
    #expect(send.isPending && send.parameter == "a")
    await world.wait(0.5)
    send.mutate(parameter: "b")
    await world.wait(0.5)
    #expect(send.isPending && send.data == nil)
    await world.wait(0.5)
    #expect(send.isSuccess && send.data == "b#1")
    send.reset()
    #expect(send.data == nil && !send.isPending && send.parameter == nil)
  }

  @Test func thereAreNoRetriesByDefaultNotEvenTheClients() async {
    world.client.defaultOptions = QueryOptions(retry: 5)
    world.failure.value = Outage()
    let send = sender()
    let outcome = await world.begin { try await send.mutateAsync(parameter: "a") }
    await world.wait(60)
    #expect(outcome.error is Outage && send.isError && world.calls.value == ["a#1"])
  }

  @Test func progressAndAStableIdempotencyKey() async {
    let keys = Shared<Set<UUID?>>([])
    let upload = MutationObserver(
      client: world.client,
      request: MutationRequest<Void, Void>(options: MutationOptions(retry: 1)) { [world] in
        keys.update { _ = $0.insert(QueryContext.current?.idempotencyKey) }
        QueryContext.current?.reportProgress(0.25)
        try await world.clock.sleep(for: .seconds(1))
        if QueryContext.current?.attempt == 1 { throw Outage() }
      })
    upload.mutate()
    await world.wait()
    #expect(upload.progress == 0.25)
    let id = world.client.mutationCache.pending().first?.id
    await world.wait(3)
    #expect(upload.isSuccess && upload.failureCount == 1 && id != nil && keys.value == [id])
  }

  @Test func cancellingTheCallerDoesNotCancelTheMutation() async {
    let send = sender()
    let outcome = await world.begin { try await send.mutateAsync(parameter: "a") }
    outcome.task.cancel()
    await world.wait(1)
    #expect(outcome.error is CancellationError && send.data == "a#1")
  }

  @Test func aQueuedMutationCanBeCancelledAndARunningOneCannot() async {
    let (running, queued) = (sender("s"), sender("s"))
    running.mutate(parameter: "a")
    let outcome = await world.begin { try await queued.mutateAsync(parameter: "b") }
    sender("s").mutate(parameter: "c")
    #expect(queued.isPaused && !running.cancel() && queued.cancel())
    await world.wait(5)
    #expect(outcome.queryError == .cancelled && !queued.isPending && queued.error == nil)
    #expect(world.calls.value == ["a#1", "c#1"])
  }

  @Test(arguments: [true, false]) func theLastIntentWins(isOnline: Bool) async {
    world.test.isConnected = isOnline
    let save = sender(.latest("draft"))
    for text in ["a", "b", "c", "d"] { save.mutate(parameter: text) }
    world.test.isConnected = true
    await world.wait(5)
    #expect(world.calls.value == (isOnline ? ["a#1", "d#1"] : ["d#1"]))
  }

  @Test func pendingMutationsAreFoundByFilterWithTheirParameters() async {
    world.test.isConnected = false
    let events = world.client.mutationCache.events
    MutationObserver(client: world.client, key: Narrated()).mutate(
      parameter: Narrated.Call(log: Shared([]), fails: true))
    sender("s").mutate(parameter: "a")
    let cache = world.client.mutationCache
    #expect(cache.pending(filter: .key(Narrated())).map { $0.parameter(of: Narrated.self)?.fails } == [true])
    #expect(cache.pending(filter: .type(Narrated.self) { !$0.fails }).isEmpty)
    #expect(cache.pending(filter: .scope("s")).map { $0.parameter as? String } == ["a"])
    #expect(cache.cancel(filter: .type(Narrated.self)) == 1)
    world.test.isConnected = true
    await world.wait(1)
    var kinds: [MutationEvent.Kind] = []
    for await event in events.prefix(7) { kinds.append(event.kind) }
    #expect(kinds == [.submitted, .paused, .submitted, .paused, .cancelled, .sent, .succeeded])
  }

  @Test func briefConnectivityThenTheQueueResumesInOrder() async {
    world.test.isConnected = false
    let send = sender("s", retry: 3)
    for name in ["a", "b", "c"] { send.mutate(parameter: name) }
    world.failure.value = Outage()
    world.test.isConnected = true
    await world.wait(0.5)
    world.test.isConnected = false
    await world.wait(60)
    #expect(world.client.mutationCache.pending().map(\.isPaused) == [true, true, true])
    world.failure.value = nil
    world.test.isConnected = true
    await world.wait(3)
    #expect(world.calls.value == ["a#1", "a#2", "b#1", "c#1"] && send.data == "c#1")
  }

  @Test func onReconnectingRefetchesWaitForTheQueueAndFirstLoadsDoNot() async {
    let stale = world.observe("stale")
    let paused = world.observe("paused")
    await world.wait(1)
    world.test.isConnected = false
    paused.invalidate()
    let first = world.observe("first", QueryOptions(staleTime: .forever))
    for name in ["m", "m"] { sender("s").mutate(parameter: name) }
    world.test.isConnected = true
    await world.wait(1.5)
    #expect(first.data == "first#1" && paused.isPaused && !stale.isFetching)
    await world.wait(1.5)
    #expect(stale.data == "stale#2" && paused.data == "paused#2")
  }

  @Test func clearEndsQueuedAndRunningMutations() async {
    let observer = world.observe("list", QueryOptions(staleTime: .forever))
    await world.wait(1)
    let stubborn = MutationRequest<String, String>(
      scope: "s", invalidates: [.all],
      optimisticUpdate: { name, cache in cache.edit(.all, as: String.self) { $0 += name } },
      write: { reply, _, cache in cache.set(key: "reply", to: reply) },
      perform: { [world] name in
        world.calls.update { $0.append(name) }
        await world.sleepStubbornly(1)
        world.client.setQueryData(key: "side", data: name)
        return name
      })
    let heard = Shared(false)
    let callbacks = MutationCallbacks<String>(onSettled: { _ in heard.value = true })
    let running = await world.begin { [world] in
      try await world.client.mutate(stubborn, parameter: "a", callbacks: callbacks)
    }
    let queued = await world.begin { [world] in try await world.client.mutate(stubborn, parameter: "b") }
    world.client.clear()
    world.client.setQueryData(key: "list", data: "new user")
    await world.wait(10)
    #expect(running.queryError == .cancelled && queued.queryError == .cancelled && !heard.value)
    #expect(world.calls.value == ["list#1", "a"] && world.cachedKeys == ["list"])
    #expect(observer.data == "new user" && !observer.isStale)
  }

  @Test func aMutationMayClearFromItsCallback() async {
    world.client.setQueryData(key: "old", data: 1)
    let signIn = MutationCallbacks<String>(onSuccess: { [world] in
      world.client.clear()
      world.client.setQueryData(key: "me", data: $0)
    })
    let send = sender()
    let outcome = await world.begin { try await send.mutateAsync(parameter: "a", callbacks: signIn) }
    await world.wait(1)
    #expect(outcome.value == "a#1" && world.cachedKeys == ["me"])
  }

  @Test func awaitingItsOwnScopeIsAnErrorInRunAndFineInACallback() async {
    struct Chained: MutationKey {
      func scope(for parameter: String) -> MutationScope { "s" }
      func run(parameter: String) async throws -> String {
        if parameter == "in run" { try await QueryContext.current?.client?.mutate(self, parameter: "inner") }
        return parameter
      }
      func onSuccess(_ result: String, parameter: String) async {
        guard parameter == "in callback", let client = QueryContext.current?.client else { return }
        if let inner = try? await client.mutate(self, parameter: "inner") {
          client.setQueryData(key: "inner", data: inner)
        }
      }
    }
    let inRun = await world.begin { [world] in try await world.client.mutate(Chained(), parameter: "in run") }
    let inCallback = await world.begin { [world] in try await world.client.mutate(Chained(), parameter: "in callback") }
    #expect(inRun.queryError == .awaitsItself && inCallback.value == "in callback")
    #expect(world.client.getQueryData(key: "inner") == "inner")
  }
}
