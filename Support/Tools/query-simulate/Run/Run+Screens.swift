// What must hold of an open screen after every step.
extension Run {
  func check(_ state: Screen.State, of route: Route) throws {
    if case .note(let note) = route, ledger.draft(of: note, by: account)?.status == .pending,
      state.content == nil && !state.showsDraft
    {
      throw Violation(.missingEdit, "\(route) shows \(state), without its draft.")
    }
    guard let account, let content = state.content else { return }
    if let owner = content.owners.first(where: { $0 != account }) {
      throw Violation(.crossedAccounts, "\(route) shows data of \(owner).")
    }
    let records = ledger.records.filter { $0.write.author == account }
    let pending = records.filter { $0.status == .pending }.map(\.write)
    // Until a lost reply is made up for, no client can know that the server's row is its draft.
    let doubted = records.filter { $0.status == .pending && $0.wasInDoubt }.map(\.write.noteID)
    let rows = content.notes.filter { $0.id.isLocal || !doubted.contains($0.number) }
    if Set(rows.map(\.number)).count < rows.count { throw Violation(.wrongScreen, "\(route) shows a note twice.") }
    for write in pending where !isCovered(write, among: records) {
      let known = Content(notes: rows.filter { !liesOver(write, $0, among: records) }, profile: content.profile)
      guard !known.shows(write, on: route) else { continue }
      throw Violation(.missingEdit, "\(route) shows \(state), without the edit of \(write).")
    }

    // A screen need not wait for the end of the run to be quiet.
    guard pending.isEmpty, state.isIdle, !state.hasError, server.running.isEmpty, !uninformed.contains(account),
      !behind.contains(account), !missedPushes.contains(account)
    else { return }
    // A gap says that rows are missing. The end of the run fills it, and compares then.
    guard route != .feed || app.feed?.hasGap() != true else { return }
    var truth = self.truth(of: route, for: account)
    if route == .feed, app.feed?.hasMore() == true, let notes = truth?.notes {
      truth?.notes = Array(notes.prefix(content.notes.count))
    }
    guard content == truth else {
      throw Violation(.wrongScreen, "\(route) rests on \(state), and the server has \(truth?.description ?? "none").")
    }
  }

  /// What a screen should show. One whose local id was never resolved cannot know its note, even if the server has that.
  func truth(of route: Route, for account: Account) -> Content? {
    if case .note(let note) = route, let draft = ledger.draft(of: note, by: account), draft.status != .succeeded {
      return nil
    }
    return server.content(of: route, for: account)
  }

  /// Screens may be behind the server, but with entities not behind each other.
  func checkCopies(on screens: [Screen.State]) throws {
    guard setup.hasEntities, screens.allSatisfy(\.isIdle),
      !ledger.unfinished(of: account).contains(where: { $0.status == .pending })
    else { return }
    let contents = screens.compactMap(\.content)
    let (notes, profiles) = (contents.flatMap(\.notes), contents.flatMap(\.profiles))
    let differing = notes.first { note in
      notes.contains { $0.number == note.number && ($0.title, $0.likes) != (note.title, note.likes) }
    }
    if let differing { throw Violation(.copiesDiffer, "The copies of note \(differing.number) differ.") }
    if Set(profiles.map(\.status)).count > 1 { throw Violation(.copiesDiffer, "The copies of the profile differ.") }
  }

  /// Edits show in the order of their submission, so a note that was inserted later has none of an earlier one's. It
  /// becomes part of the list once no insertion is pending.
  private func liesOver(_ write: Write, _ note: Note, among records: [Ledger.Record]) -> Bool {
    let creates = records.filter(\.write.isCreate)
    guard !write.isCreate, let create = creates.first(where: { $0.write.noteID == note.number }) else { return false }
    return (create.write.number > write.number || create.wasRetried) && creates.contains { $0.status == .pending }
  }

  /// Whether another write of its scope may lie over it.
  private func isCovered(_ write: Write, among records: [Ledger.Record]) -> Bool {
    records.contains { other in
      other.write.number != write.number && other.write.scope == write.scope && other.status != .failed
        && (other.write.number > write.number || other.wasRetried)
    }
  }
}

extension Content {
  fileprivate func shows(_ write: Write, on route: Route) -> Bool {
    let note = notes.first { $0.number == write.noteID }
    return switch write.change {
    case .like: note?.likes != 0
    case .retitle: note == nil || note?.title == write.number
    case .create: route != .list || note != nil
    case .delete(let id): route == .note(id) || note == nil
    case .setStatus: profiles.allSatisfy { $0.status == write.number }
    }
  }
}
