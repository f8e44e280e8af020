import Foundation
import QueryCore

#if canImport(FoundationNetworking)
  import FoundationNetworking
#endif

/// Runs one refresh for all the requests that one token failed.
actor TokenRefresher {
  /// The token that a request goes out with, and how many refreshes had ended by then.
  struct Ticket {
    let token: String?
    let generation: Int
  }

  enum Outcome {
    case refreshed
    /// The refresh did not get through, which says nothing about the session.
    case failed(any Error)
    case refused
  }

  private let token: @Sendable () async throws -> String?
  private let refresh: @Sendable () async throws -> Void
  private let onRefused: @MainActor @Sendable (any Error) -> Void

  private var generation: Int = 0
  private var lastOutcome: Outcome = .refreshed
  /// The hash of the token that the last refresh was for. The token itself is not kept.
  private var lastToken: Int?
  private var running: Promise<Outcome>?

  init(
    token: @escaping @Sendable () async throws -> String?, refresh: @escaping @Sendable () async throws -> Void,
    onRefused: @escaping @MainActor @Sendable (any Error) -> Void
  ) {
    self.token = token
    self.refresh = refresh
    self.onRefused = onRefused
  }

  func ticket() async throws -> Ticket {
    let generation = generation
    return Ticket(token: try await token(), generation: generation)
  }

  /// Deals with a 401. Cancelling a caller ends its wait, not the refresh: the old refresh token may be spent.
  func recover(from ticket: Ticket, within timeout: Duration) async throws -> Outcome {
    let current = try await token()
    if let running { return try await Self.outcome(of: running, within: timeout) }
    if current != nil, current != ticket.token { return .refreshed }
    if ticket.generation != generation { return lastOutcome }
    if case .refused = lastOutcome, current == nil || current?.hashValue == lastToken { return .refused }
    return try await Self.outcome(of: startRefresh(replacing: current), within: timeout)
  }

  private func startRefresh(replacing token: String?) throws -> Promise<Outcome> {
    let outcome: Promise<Outcome> = Promise()
    // A task of its own, because the refresh is no part of the query that happened to need it first.
    try QueryClient.requireRunning().spawn { await self.finish(with: self.runRefresh()) }
    running = outcome
    lastToken = token?.hashValue
    return outcome
  }

  /// Without a limit, a refresh whose own request is authenticated and rejected would wait for itself for ever.
  private static func outcome(of refresh: Promise<Outcome>, within timeout: Duration) async throws -> Outcome {
    try await withThrowingTaskGroup(of: Outcome.self) { group in
      group.addTask {
        try await Task.sleep(for: timeout)
        throw HTTPError.connection(
          URLError(.timedOut),
          reason: "Refreshing the token timed out. If the refresh sends a key, its usesAuthentication must be false.")
      }
      group.addTask { try await refresh.value() }
      defer { group.cancelAll() }
      guard let first = try await group.next() else { throw CancellationError() }
      return first
    }
  }

  private func runRefresh() async -> Outcome {
    do {
      try await refresh()
      return .refreshed
    } catch {
      guard Self.isRefusal(error) else {
        return .failed((error as? URLError).map { HTTPError.connection($0) } ?? error)
      }
      await onRefused(error)
      return .refused
    }
  }

  private func finish(with outcome: Outcome) {
    generation += 1
    lastOutcome = outcome
    running?.resolve(.success(outcome))
    running = nil
  }

  /// A tunnel or a hotel's sign-in page must not sign the user out.
  private static func isRefusal(_ error: any Error) -> Bool {
    if let error = error as? HTTPError { return error.kind == .status && error.isPermanent }
    return !(error is URLError || error is CancellationError)
  }
}
