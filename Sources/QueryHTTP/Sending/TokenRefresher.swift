import Foundation
import QueryCore

#if canImport(FoundationNetworking)
  import FoundationNetworking
#endif

/// Runs one refresh for all the requests that one account's token failed.
final class TokenRefresher: Sendable {
  /// The token that a request goes out with, and how many refreshes of its account had ended by then.
  struct Ticket {
    let token: String?
    let account: String?
    let generation: Int
  }

  enum Outcome {
    case refreshed
    /// The refresh did not get through, which says nothing about the token.
    case failed(any Error)
    case refused
  }

  private struct Refresh {
    let outcome: Promise<Outcome> = Promise()
    let session: Session
    /// The hash of the token that it is for. The token itself is not kept.
    let token: Int?
  }

  private struct State {
    var generation: Int = 0
    var lastOutcome: Outcome = .refreshed
    /// The hash of the token that the last outcome was for.
    var lastToken: Int?
    var running: Refresh?

    /// What a rejection comes to without another refresh, where `current` is the app's token now.
    func knownOutcome(for ticket: Ticket, current: String?) -> Outcome? {
      if current != nil, current != ticket.token { return .refreshed }
      if ticket.generation != generation { return lastOutcome }
      if case .refused = lastOutcome, current == nil || current?.hashValue == lastToken { return .refused }
      return nil
    }
  }

  private let token: @Sendable () async throws -> String?
  private let refresh: @Sendable () async throws -> Void
  private let onRefused: @MainActor @Sendable (any Error) -> Void
  private let accounts: Locked<[String?: State]> = Locked([:])

  init(
    token: @escaping @Sendable () async throws -> String?, refresh: @escaping @Sendable () async throws -> Void,
    onRefused: @escaping @MainActor @Sendable (any Error) -> Void
  ) {
    self.token = token
    self.refresh = refresh
    self.onRefused = onRefused
  }

  var isRefreshing: Bool { accounts.withLock { $0.values.contains { $0.running != nil } } }

  func ticket(for caller: Caller) async throws -> Ticket {
    let account = caller.session.account
    let generation = generation(of: account)
    return Ticket(token: try await token(), account: account, generation: generation)
  }

  func hasRefreshed(since ticket: Ticket) -> Bool { generation(of: ticket.account) != ticket.generation }

  /// Deals with a rejection. Cancelling a caller ends its wait, not the refresh: the old refresh token may be spent.
  func recover(from ticket: Ticket, for caller: Caller, within timeout: Duration) async throws -> Outcome {
    let current = try await token()
    try await caller.confirmAccount()
    let outcome = try outcome(for: ticket, current: current, in: caller.session)
    // Without a limit, a refresh whose own request is authenticated and rejected would wait for itself for ever.
    return try await caller.time.run(
      until: caller.time.now + Interval(timeout),
      reason: "Refreshing the token timed out. If the refresh sends a key, its usesAuthentication must be false."
    ) { try await outcome.value() }
  }

  private func generation(of account: String?) -> Int { accounts.withLock { $0[account]?.generation ?? 0 } }

  /// Joins the running refresh, or answers from the last one, or starts one.
  private func outcome(for ticket: Ticket, current: String?, in session: Session) throws -> Promise<Outcome> {
    let client = try QueryClient.requireRunning()
    let fresh = Refresh(session: session, token: current?.hashValue)
    let (outcome, starts) = accounts.withLock { accounts in
      var state = accounts[ticket.account] ?? State()
      if let running = state.running, running.session.isCurrent { return (running.outcome, false) }
      if let known = state.knownOutcome(for: ticket, current: current) {
        fresh.outcome.resolve(.success(known))
        return (fresh.outcome, false)
      }
      state.running = fresh
      accounts[ticket.account] = state
      return (fresh.outcome, true)
    }
    guard starts else { return outcome }
    // A task of its own, because the refresh is no part of the query that happened to need it first.
    let task = client.spawn {
      let outcome = await client.withContext(session: session) { await self.runRefresh(of: current, in: session) }
      self.finish(fresh, of: ticket.account, with: outcome)
    }
    session.attachment(orAdopt: RefreshTasks()).byRefresher.withLock { $0[ObjectIdentifier(self)] = task }
    if !session.isCurrent { task.cancel() }
    return outcome
  }

  private func runRefresh(of expired: String?, in session: Session) async -> Outcome {
    do {
      try await refresh()
      return .refreshed
    } catch {
      guard Self.isRefusal(error) else {
        return .failed((error as? URLError).map { HTTPError.connection($0) } ?? error)
      }
      // Whoever has signed in meanwhile must not be signed out.
      if let current = try? await token(), current != expired { return .refreshed }
      return await MainActor.run {
        guard session.isCurrent else { return .failed(QueryError.cancelled) }
        onRefused(error)
        return .refused
      }
    }
  }

  private func finish(_ refresh: Refresh, of account: String?, with outcome: Outcome) {
    accounts.withLock { accounts in
      guard var state = accounts[account], state.running?.outcome === refresh.outcome else { return }
      state.running = nil
      if refresh.session.isCurrent {
        (state.generation, state.lastOutcome, state.lastToken) = (state.generation + 1, outcome, refresh.token)
      }
      accounts[account] = state
    }
    refresh.outcome.resolve(.success(outcome))
  }

  /// A tunnel, a hotel's sign-in page or a rate limit must not sign the user out.
  private static func isRefusal(_ error: any Error) -> Bool {
    let causes = error.unwrapped
    guard let error = causes.lazy.compactMap({ $0 as? HTTPError }).first else {
      return !causes.contains { $0 is URLError || $0 is CancellationError || $0 is QueryError }
    }
    guard error.kind == .status, let status = error.status else { return false }
    return error.isPermanent && error.retryAfter == nil && !HTTPConfiguration.passingFaults.contains(status)
  }
}

/// Cancels a session's refreshes as it ends, or they would store their token over the next account's.
private struct RefreshTasks: SessionAttachment {
  let byRefresher: Locked<[ObjectIdentifier: Task<Void, Never>]> = Locked([:])

  func sessionDidEnd(account: String?, wasWiped: Bool) {
    for task in byRefresher.withLock({ $0.values }) { task.cancel() }
  }
}
