import QueryTesting

/// Plays one scenario through the public API, and notes what can be seen after each step.
@MainActor package final class Replay {
  private struct ScriptedMutation: MutationKey {
    let id: String
    let retryLimit: Int
    let scopeName: String?
    let invalidatedPrefix: String?

    struct Parameter {
      let server: ScriptedServer
      let replies: [Scenario.Reply]
    }

    func run(parameter: Parameter) async throws -> String {
      try await parameter.server.answer(id, from: parameter.replies)
    }
    func scope(for parameter: Parameter) -> MutationScope { scopeName.map { MutationScope($0) } ?? .unordered }
    func invalidates(for parameter: Parameter) -> [QueryFilter] { invalidatedPrefix.map { [.key($0.path)] } ?? [] }
    func onSuccess(_ result: String, parameter: Parameter) async {
      await parameter.server.note("\(id) onSuccess \(result)")
    }
    func onError(_ error: any Error, parameter: Parameter) async {
      await parameter.server.note("\(id) onError \(error)")
    }
  }

  private let test: TestQueryClient
  private let requests: Watcher.Requests
  private var watchers: [String: Watcher] = [:]

  private var client: QueryClient { test.client }
  private var server: ScriptedServer { requests.server }

  /// The lines seen after each step.
  package static func run(_ scenario: Scenario) async throws -> [[String]] {
    let replay = try Replay(scenario)
    var seen: [[String]] = []
    for step in scenario.steps {
      try await replay.perform(step)
      await replay.test.settle()
      seen.append(await replay.lines().sorted())
    }
    // Lets go of the callers that still wait.
    replay.client.clear()
    await replay.test.settle()
    return seen
  }

  private init(_ scenario: Scenario) throws {
    let modes: [String: NetworkMode] = ["online": .online, "always": .always, "offlineFirst": .offlineFirst]
    test = TestQueryClient(
      defaultOptions: QueryOptions(
        gcTime: scenario.client.gcTime.duration, retry: .fixed(count: scenario.client.retry),
        networkMode: try required(modes[scenario.client.networkMode], "networkMode")))
    requests = Watcher.Requests(scenario: scenario, server: ScriptedServer(clock: test.clock), clock: test.clock)
  }

  private func perform(_ step: Scenario.Step) async throws {
    var watcher: Watcher { get throws { try required(step.id.flatMap { watchers[$0] }, "observer") } }
    var key: String { get throws { try required(step.key, "key") } }
    let filter: QueryFilter? = step.key.map { .key($0.path, exact: true) } ?? step.prefix.map { .key($0.path) }

    switch step.do {
    case "wait": await test.advance(by: .milliseconds(try required(step.ms, "ms")))
    case "subscribe":
      watchers[try required(step.id, "id")] = try Watcher(
        client: client, requests: requests, key: key, options: step.options ?? Scenario.Options())
    case "unsubscribe":
      try watcher.setSubscribed(false)
      watchers[try required(step.id, "id")] = nil
    case "setKey", "setEnabled": try watcher.change(key: step.key, enabled: step.enabled)
    case "refetch": test.start { [watcher = try watcher] in await watcher.refetch() }
    case "fetchNextPage": test.start { [list = try watcher.paged] in try await list?.fetchNextPage() }
    case "fetchPreviousPage": test.start { [list = try watcher.paged] in try await list?.fetchPreviousPage() }
    case "fetchQuery": try fetch(key, staleTime: step.staleTime, caller: required(step.id, "id"))
    case "setData": client.setQueryData(key: try key.path, data: try required(step.data, "data") as String)
    case "invalidate":
      let types: [String: RefetchType] = ["active": .active, "all": .all, "none": RefetchType.none]
      let type = try required(types[step.refetch ?? "active"], "refetch")
      test.start { [client] in await client.invalidateQueries(filter: filter, refetchType: type) }
    case "refetchQueries": test.start { [client] in await client.refetchQueries(filter: filter) }
    case "cancel": client.cancelQueries(filter: filter)
    case "reset": client.resetQueries(filter: filter)
    case "remove": client.removeQueries(filter: filter)
    case "background", "foreground": test.isAppActive = step.do == "foreground"
    case "offline", "online": test.isConnected = step.do == "online"
    case "mutate":
      let mutation = ScriptedMutation(
        id: try required(step.id, "id"), retryLimit: step.retry ?? 0, scopeName: step.scope,
        invalidatedPrefix: step.invalidates)
      MutationObserver(client: client, key: mutation)
        .mutate(parameter: ScriptedMutation.Parameter(server: server, replies: try required(step.server, "server")))
    default: throw ScenarioError(description: "unknown action \(step.do)")
    }
  }

  private func fetch(_ key: String, staleTime: Scenario.Time?, caller: String) throws {
    let options = Scenario.Options(staleTime: staleTime)
    test.start { [client, requests] in
      do {
        let data =
          requests.scenario.pages == nil
          ? try await client.fetchQuery(requests.plain(key, options))
          : try await client.fetchInfiniteQuery(requests.paged(key, options)).pages.joined(separator: ",")
        await requests.server.note("\(caller) returns \(data)")
      } catch {
        await requests.server.note("\(caller) throws \(QueryError.cancelled ~= error ? "cancelled" : "\(error)")")
      }
    }
  }

  private func lines() async -> [String] {
    let mutations = client.mutationCache.pending().map { mutation in
      let failures = mutation.failureCount > 0 ? " failures=\(mutation.failureCount)" : ""
      return "\((mutation.key as? ScriptedMutation)?.id ?? "?") \(mutation.isPaused ? "paused" : "running")\(failures)"
    }
    let entries = client.queryCache.queries().map { query in
      let pages = query.data(as: InfiniteData<String, Int>.self)?.pages.joined(separator: ",")
      return "cache \(query.key)=\(query.data(as: String.self) ?? pages ?? "-")"
    }
    return await server.takeLog() + watchers.map { "\($0.key) \($0.value.summary)" } + mutations + entries
  }
}
