import QueryCore

// The end of every run: the trouble stops, and what is left must be what the server has.
extension Run {
  /// Far more steps than any backlog of a run needs.
  private static let patience: Int = 300

  func comeToRest() async throws {
    trace.begin("— the trouble stops —")
    try await perform(.setNetwork(isUp: true, monitorSaysUp: true))
    try await perform(.setForeground(true))
    try await perform(.finishSlowWrites)
    let first = account ?? .ann
    let others = Account.allCases.filter { other in
      other != first && ledger.records.contains { $0.write.author == other }
    }
    for account in [first] + others {
      try await perform(.signIn(account, tokenFirst: true))
      try await checkAtRest(as: account)
    }
    // A relaunch compares its first frame with what was on screen.
    try await perform(.setForeground(false))
    try await perform(.setNetwork(isUp: false, monitorSaysUp: false))
    try await perform(.killAndRelaunch)
  }

  private func checkAtRest(as account: Account) async throws {
    try await drain()
    if uninformed.remove(account) != nil {
      trace.begin("the app invalidates everything, for a change that it could not note")
      invalidateAll()
      try await settle()
      try await drain()
    }
    let notes = ledger.records.filter { $0.write.author == account }.compactMap(\.write.noteID)
    for route in [.list, .feed, .profile] + notes.map(Route.note) { try await perform(.open(route)) }
    try await drain()
    // No other screen is refreshed, so what changed must reach the others through its entities.
    for route in [.list, .feed] as [Route] where behind.contains(account) {
      try await perform(.refresh(route))
      try await drain()
    }
    // A screen that shows an error has a button for trying again, and the feed has some for more.
    for _ in 0..<Self.patience {
      if let route = app.routes.first(where: { showsError($0, as: account) }) {
        try await perform(.refresh(route))
      } else if app.feed?.hasGap() == true {
        try await perform(.fillGap)
      } else if app.feed?.hasMore() == true {
        try await perform(.loadMore)
      } else {
        break
      }
      try await drain()
    }

    behind.remove(account)
    for route in app.routes {
      guard let state = app.screens[route]?.state else { continue }
      let truth = self.truth(of: route, for: account)
      guard truth == nil ? state.isNotFound : state.content == truth && !state.hasError else {
        throw Violation(.wrongScreen, "\(route) shows \(state), and the server has \(truth?.description ?? "none").")
      }
    }
  }

  /// "Not found" for a note that is gone is no error.
  private func showsError(_ route: Route, as account: Account) -> Bool {
    guard let state = app.screens[route]?.state, state.hasError else { return false }
    return !state.isNotFound || truth(of: route, for: account) != nil
  }

  /// Answers every request and lets time pass, until nothing is loading or pending.
  private func drain() async throws {
    for _ in 0..<Self.patience {
      if let account, keychain.tokens[account] == nil {
        try await perform(.signIn(account, tokenFirst: true))
      } else if app.socket.isConnecting {
        try await perform(.connect)
      } else if let flight = network.flights.first {
        try await perform(.request(flight.label, .answer))
      } else if !server.running.isEmpty {
        try await perform(.finishSlowWrites)
      } else if busy.isEmpty {
        return
      } else {
        try await perform(.wait(milliseconds: 10_000))
      }
    }
    throw Violation(.neverQuiet, "Still busy: \((busy + network.flights.map(\.label)).joined(separator: ", ")).")
  }

  private var busy: [String] {
    app.routes.filter { app.screens[$0]?.state.isIdle == false }.map { "\($0)" }
      + ledger.unfinished(of: account).filter { $0.status == .pending }.map(\.write.description)
  }
}
