import Foundation
import QueryCore

#if canImport(FoundationNetworking)
  import FoundationNetworking
#endif

/// Runs one refresh for all the requests that one token failed.
final class TokenRefresher: Sendable {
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

  private struct State {
    var generation: Int = 0
    var lastOutcome: Outcome = .refreshed
    /// The hash of the token that the last refresh was for. The token itself is not kept.
    var lastToken: Int?
    var running: Promise<Outcome>?

    /// What a rejection comes to without another refresh, where `current` is the app's token now.
    func knownOutcome(for ticket: Ticket, current: String?) -> Outcome? {
      if current != nil, current != ticket.token { return .refreshed }
      if ticket.generation != generation { return lastOutcome }
      if case .refused = lastOutcome, current == nil || current?.hashValue == lastToken { return .refused }
      return nil
    }
  }

  private enum Step {
    case known(Outcome)
    case join(Promise<Outcome>)
    case start(Promise<Outcome>)
  }

  private let token: @Sendable () async throws -> String?
  private let refresh: @Sendable () async throws -> Void
  private let onRefused: @MainActor @Sendable (any Error) -> Void
  private let state: Locked<State> = Locked(State())

  init(
    token: @escaping @Sendable () async throws -> String?, refresh: @escaping @Sendable () async throws -> Void,
    onRefused: @escaping @MainActor @Sendable (any Error) -> Void
  ) {
    self.token = token
    self.refresh = refresh
    self.onRefused = onRefused
  }

  var isRefreshing: Bool { state.withLock { $0.running != nil } }

  func ticket(for caller: Caller) async throws -> Ticket {
    let generation = state.withLock { $0.generation }
    return Ticket(token: try await token(), generation: generation)
  }

  /// Deals with a rejection. Cancelling a caller ends its wait, not the refresh: the old refresh token may be spent.
  func recover(from ticket: Ticket, for caller: Caller, within timeout: Duration) async throws -> Outcome {
    let current = try await token()
    let step: Step
    do {
      let client = try QueryClient.requireRunning()
      step = state.withLock { state in
        if let running = state.running { return .join(running) }
        if let outcome = state.knownOutcome(for: ticket, current: current) { return .known(outcome) }
        let refresh = Promise<Outcome>()
        state.running = refresh
        state.lastToken = current?.hashValue
        return .start(refresh)
      }
      // A task of its own, because the refresh is no part of the query that happened to need it first.
      if case .start = step { client.spawn { self.finish(with: await self.runRefresh()) } }
    }
    switch step {
    case .known(let outcome):
      return outcome
    case .join(let refresh), .start(let refresh):
      // Without a limit, a refresh whose own request is authenticated and rejected would wait for itself for ever.
      return try await caller.time.run(
        until: caller.time.now + Interval(timeout),
        reason: "Refreshing the token timed out. If the refresh sends a key, its usesAuthentication must be false."
      ) { try await refresh.value() }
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
    let running = state.withLock { state in
      state.generation += 1
      state.lastOutcome = outcome
      return state.running.take()
    }
    running?.resolve(.success(outcome))
  }

  /// A tunnel, a hotel's sign-in page or a rate limit must not sign the user out.
  private static func isRefusal(_ error: any Error) -> Bool {
    guard let error = error as? HTTPError else {
      return !(error is URLError || error is CancellationError || error is QueryError)
    }
    guard error.kind == .status, let status = error.status else { return false }
    return error.isPermanent && error.retryAfter == nil && !HTTPConfiguration.passingFaults.contains(status)
  }
}
