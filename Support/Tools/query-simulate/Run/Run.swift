import Foundation
import QueryPersistence
import QueryTesting

/// One life of the app, the network and the server. Steps happen one at a time, and the client settles after each.
@MainActor final class Run {
  /// How long the store may put off saving what is not in the outbox.
  private static let saveDelay: Duration = .milliseconds(250)
  private static let longestBackoff: Duration = .seconds(31)

  let setup: Setup
  let trace: Trace = Trace()
  let ledger: Ledger = Ledger()
  let keychain: Keychain = Keychain()
  let server: Server
  let network: Network
  private(set) var app: App
  private(set) var stepCount: Int = 0

  /// The accounts whose data changed on the server without the library having a chance to note it.
  var uninformed: Set<Account> = []
  /// The accounts with a change that only a refresh will show.
  var behind: Set<Account> = []
  /// The accounts with a change that the live source must make up for when it next connects.
  private(set) var missedPushes: Set<Account> = []
  /// The accounts whose merged feed was only on disk when one of its rows changed. A merge does not reach such a row.
  private var unloadedFeeds: Set<Account> = []

  private let folder: URL
  private var lastOutbox: [Int: OutboxItem] = [:]
  private var launchCount: Int = 0
  private var shown: [Route: Screen.State] = [:]
  /// When anything last happened, and when the app last learned of a change that only its memory may know of.
  private var lastActivity: Date = .distantPast
  private var lastUnsavedNews: Date = .distantPast
  private var lastCatchUp: Date = .distantPast
  private var lastOutboxChange: Date = .distantPast
  /// Whether a fetch has no request on its way, and when the outbox last changed while that was so.
  private var mayHoldAnswer: Bool = false
  private var lastHeldAnswer: Date = .distantPast

  init(_ setup: Setup, in folder: URL) {
    self.setup = setup
    self.folder = folder
    server = Server(setup: setup, ledger: ledger)
    network = Network(server: server, trace: trace)
    app = App(
      setup: setup, launch: 0, date: Date(timeIntervalSinceReferenceDate: 800_000_000),
      folder: folder.appendingPathComponent("0"),
      keychain: keychain, network: network)
  }

  func begin() throws {
    trace.begin("— \(setup) —")
    try FileManager.default.createDirectory(at: app.folder, withIntermediateDirectories: true)
    _ = signIn(.ann, tokenFirst: true)
  }

  var account: Account? { keychain.current }
  private var now: Date { app.test.clock.date }

  /// Does nothing if the step does not apply, as after the one that led to it was left out.
  func perform(_ step: Step) async throws {
    trace.begin(step.description)
    let spared = durableWrite(keptFromServerBy: step)
    guard try await start(step) else { return trace.retract() }
    stepCount += 1
    if case .wait = step {} else { lastActivity = now }
    try await settle()
    if let spared, app.outbox[spared.number]?.status == .failed {
      throw Violation(.gaveUp, "\(spared) failed, although its try never left the device.")
    }
  }

  private func durableWrite(keptFromServerBy step: Step) -> Write? {
    guard case .request(let label, let fate) = step, fate == .unreachable || !network.isUp,
      network.flights.contains(where: { $0.label == label && $0.reply == nil })
    else { return nil }
    return ledger.unfinished(of: account).map(\.write).first { $0.isDurable && label == "POST /writes/\($0.number)" }
  }

  private func start(_ step: Step) async throws -> Bool {
    let (test, client) = (app.test, app.client)
    switch (step, account) {
    case (.open(let route), _?) where app.screens[route] == nil:
      open(route)
    case (.close(let route), _) where app.screens[route] != nil:
      app.close(route)
      shown[route] = nil
    case (.refresh(let route), _):
      guard let refresh = app.screens[route]?.refresh else { return false }
      test.start { await refresh() }
    case (.loadMore, _):
      guard let feed = app.feed, feed.hasMore() else { return false }
      test.start { try await feed.loadMore() }
    case (.fillGap, _):
      guard let feed = app.feed, feed.hasGap() else { return false }
      test.start { try await feed.fillGap() }
      trace.count(.gap)
    case (.submit(let write), let account) where write.author == account:
      submit(write)
    case (.retry(let number), _):
      guard let (write, item) = queued(number), item.status == .failed else { return false }
      ledger.didRetry(write)
      client.store?.retry(item.id)
      trace.count(.retriedWrite)
    case (.discard(let number), _):
      guard let (write, item) = queued(number) else { return false }
      ledger.didDiscard(write)
      client.store?.discard(item.id)
      trace.count(.discardedWrite)
    case (.signIn(let account, let tokenFirst), _):
      return signIn(account, tokenFirst: tokenFirst)
    case (.signOut, let account?):
      try await signOut(account)

    case (.wait(let milliseconds), _):
      await test.advance(by: .milliseconds(milliseconds))
    case (.setForeground(let isActive), _) where isActive != test.isAppActive:
      test.isAppActive = isActive
      if !isActive { trace.count(.background) }
    case (.setNetwork(let isUp, let saysUp), _) where (isUp, saysUp) != (network.isUp, test.isConnected):
      (network.isUp, test.isConnected) = (isUp, saysUp)
      if !isUp { trace.count(saysUp ? .unnoticedOffline : .offline) }
    case (.killAndRelaunch, _):
      try await killAndRelaunch()

    case (.request(let label, let fate), _):
      return try network.decide(fate, for: label)
    case (.connect, let account?) where app.socket.isConnecting && network.isUp:
      app.socket.connect()
      if missedPushes.remove(account) != nil { lastCatchUp = now }
    case (.dropConnection(let waits), _) where app.socket.channel != nil:
      app.socket.drop()
      // The backoff is jittered, so either way it is over before anything else can happen.
      await test.advance(by: waits ? Self.longestBackoff : .zero)
      if !waits { app.live?.reconnect() }
      trace.count(.droppedConnection)
    case (.finishSlowWrites, _) where !server.running.isEmpty:
      try server.finishRunning { _ in true }
    case (.expireToken, let account?):
      server.expireToken(of: account)
    case (.endSession, let account?):
      server.endSession(of: account)
    case (.changeElsewhere(let write, let news), let account?):
      try server.finishForgotten()
      // A merged feed makes up only for new rows.
      let isMissed = news == .push && setup.isLive && app.socket.channel == nil
      if isMissed && setup.feedPolicy == .merge && !write.isCreate {
        return false
      }
      guard let receipt = server.apply(write, as: account) else { return false }
      tell(news, of: Push(write: write, receipt: receipt), as: account)
    default:
      return false
    }
    return true
  }

  private func open(_ route: Route) {
    let note = if case .note(let note) = route { note } else { 0 }
    app.open(route, id: ledger.id(of: note, for: account, prefersServers: stepCount.isMultiple(of: 2)))
    guard route == .feed, let account, unloadedFeeds.remove(account) != nil, app.screens[.feed]?.state.content != nil
    else {
      return
    }
    app.invalidateFeed()
    lastUnsavedNews = now
  }

  private func noteChange(by write: Write, as account: Account) {
    if setup.feedPolicy == .merge && !write.isCreate && !app.holdsFeed { unloadedFeeds.insert(account) }
  }

  private func submit(_ write: Write) {
    func id(of note: Int) -> NoteID {
      ledger.id(of: note, for: account, prefersServers: write.number.isMultiple(of: 2))
    }

    ledger.add(write)
    app.submit(Submission(id: id(of: write.noteID ?? 0), parent: write.parent.map(id), write: write))
    if write.isDraft && waitsForDraft(write) { trace.count(.chainOfDrafts) }
  }

  private func waitsForDraft(_ write: Write) -> Bool {
    write.prerequisites.contains { ledger.draft(of: $0, by: account)?.status == .pending }
  }

  private func tell(_ news: Step.News, of push: Push, as account: Account) {
    switch news {
    case .notification:
      invalidateAll()
      trace.count(.notification)
    case .push where setup.isLive && app.socket.channel == nil:
      missedPushes.insert(account)
      trace.count(.missedPush)
    case .push:
      app.take(push, through: app.socket.channel)
      noteChange(by: push.write, as: account)
      lastUnsavedNews = now
      trace.count(.push)
    case .none:
      behind.insert(account)
      trace.count(.silentChange)
    }
  }

  func invalidateAll() {
    app.test.start { [client = app.client] in await client.invalidateQueries() }
    lastUnsavedNews = now
  }

  private func queued(_ number: Int) -> (Write, OutboxItem)? {
    guard let record = ledger.unfinished(of: account).first(where: { $0.write.number == number }) else { return nil }
    return app.outbox[number].map { (record.write, $0) }
  }

  // MARK: Accounts and launches

  private func signIn(_ next: Account, tokenFirst: Bool) -> Bool {
    guard next != account || keychain.tokens[next] == nil else { return false }
    if next != account {
      // The next account has no use for this one's local ids.
      for case .note(let note) in app.routes
      where Account.allCases.contains(where: { ledger.draft(of: note, by: $0) != nil }) {
        app.close(.note(note))
        shown[.note(note)] = nil
      }
      dropPlainWrites()
      if account != nil { trace.count(.accountSwitch) }
    }
    if !tokenFirst { app.openStore(of: next) }
    keychain.tokens[next] = keychain.tokens[next] ?? server[next].token
    keychain.current = next
    if tokenFirst { app.openStore(of: next) }
    return true
  }

  private func signOut(_ account: Account) async throws {
    for record in ledger.unfinished(of: account) { ledger.set(.dropped, of: record.write) }
    ledger.forgetDrafts(of: account)
    try await app.signOut()
    (keychain.current, keychain.tokens[account], shown) = (nil, nil, [:])
    uninformed.remove(account)
    behind.remove(account)
    trace.count(.signOut)
    await app.test.settle()
    let left = try FileManager.default.subpathsOfDirectory(atPath: app.folder.path)
    if let file = left.sorted().last(where: { $0.contains(account.rawValue) }) {
      throw Violation(.survivedWipe, "\(file) is still there.")
    }
  }

  private func killAndRelaunch() async throws {
    // Entities' replies, waiting pushes and held answers are written just after a write ends or pauses, and the threads
    // decide whether its commit has them.
    if !isSaved(since: setup.hasEntities || trace.faults[.push] != nil ? lastOutboxChange : lastHeldAnswer) {
      await app.test.advance(by: Self.saveDelay + .milliseconds(10))
      try await settle()
    }
    trace.count(network.flights.contains { $0.request.method == .post } ? .killWhileSending : .kill)
    if ledger.unfinished(of: account).contains(where: { waitsForDraft($0.write) }) { trace.count(.killInChain) }
    let hadPlainWrites = dropPlainWrites()
    if let account, !isSaved(since: lastUnsavedNews) { uninformed.insert(account) }
    if let account, !isSaved(since: lastCatchUp) { missedPushes.insert(account) }
    let expected = isSaved(since: lastActivity) && !hadPlainWrites ? shown : [:]

    let (dead, routes) = (app, app.routes)
    launchCount += 1
    let files = folder.appendingPathComponent("\(launchCount)")
    try dead.copyFiles(to: files)
    try network.abandonAll()
    await dead.dispose()

    app = App(setup: setup, launch: launchCount, date: now + 1, folder: files, keychain: keychain, network: network)
    app.test.isConnected = dead.test.isConnected
    if let account { app.openStore(of: account) }
    for route in routes {
      open(route)
      guard let before = expected[route], let first = app.screens[route]?.state, !isSame(first.content, before.content)
      else { continue }
      throw Violation(.relaunchDiffers, "\(route) showed \(before), and its first frame now shows \(first).")
    }
  }

  /// A pending create goes back on top of the saved list, and so above a later one that has been confirmed.
  private func isSame(_ first: Content?, _ second: Content?) -> Bool {
    var contents = [first, second]
    if ledger.unfinished(of: account).contains(where: { $0.status == .pending && $0.write.isCreate }) {
      for index in contents.indices { contents[index]?.notes.sort { $0.number < $1.number } }
    }
    return contents[0] == contents[1]
  }

  private func isSaved(since date: Date) -> Bool {
    !app.test.isAppActive || .seconds(now.timeIntervalSince(date)) > Self.saveDelay + .milliseconds(5)
  }

  /// Plain writes end with their launch or their account's session, and nothing on disk says that they were sent.
  @discardableResult
  private func dropPlainWrites() -> Bool {
    let pending = ledger.unfinished(of: account).filter { !$0.write.isDurable && $0.status == .pending }
    for record in pending {
      ledger.set(.dropped, of: record.write)
      uninformed.insert(record.write.author)
    }
    return !pending.isEmpty
  }

  // MARK: After each step

  func settle() async throws {
    await app.test.advance(by: .milliseconds(1))
    while network.releaseFailure() { await app.test.settle() }
    try checkWrites()
    // A connection that has ended writes nothing, or else this would show as another account's data.
    if let channel = app.socket.deadChannel, let account {
      let other = Profile(owner: account == .ann ? .bob : .ann)
      app.take(
        Push(write: Write(number: 0, author: other.owner, change: .setStatus), receipt: Receipt(profile: other)),
        through: channel)
    }
    try network.update()
    mayHoldAnswer = app.client.fetchingCount() > network.flights.count { $0.request.method == .get }
    noteLostReplies()
    try checkScreens()
    try checkRefusals()
    if let problem = app.problems.first { throw Violation(.storeProblem, "\(problem.kind)") }
  }

  private func noteLostReplies() {
    for record in ledger.records where record.write.isDraft && record.isApplied && !record.wasInDoubt {
      let isAnswered = network.flights.contains { $0.label == "POST /writes/\(record.write.number)" && $0.reply != nil }
      guard record.status != .succeeded, !isAnswered else { continue }
      ledger.didLoseReply(to: record.write)
      trace.count(.draftInDoubt)
    }
  }

  private func checkWrites() throws {
    var outbox = app.outbox
    // HTTP keys refuse such a request, so the server would never see it.
    if let number = outbox.filter({ $0.value.reason?.contains("local id in its text") == true }).keys.min() {
      throw Violation(.wrongID, "#\(number) was to be sent with a local id.")
    }
    if outbox != lastOutbox {
      (lastOutbox, lastOutboxChange) = (outbox, now)
      if mayHoldAnswer { lastHeldAnswer = now }
    }
    for record in ledger.unfinished(of: account) where record.write.isDurable || record.status == .pending {
      let write = record.write
      let status: Ledger.Status =
        if write.isDurable {
          outbox.removeValue(forKey: write.number).map { $0.status == .pending ? .pending : .failed } ?? .succeeded
        } else {
          app.plainWrites[write.number]?() ?? .pending
        }
      guard status != record.status else { continue }
      trace.note("#\(write.number) is \(status == .succeeded ? "over" : "\(status)")")
      if status == .succeeded { try ledger.didEnd(write) } else { ledger.set(status, of: write) }
      noteChange(by: write, as: write.author)
      lastActivity = now
      if !write.isDurable { lastUnsavedNews = now }
    }
    if let number = outbox.keys.min() {
      throw Violation(.revivedWrite, "#\(number) is in the outbox, although it has ended or is another account's.")
    }
  }

  private func checkScreens() throws {
    for route in app.routes {
      guard let state = app.screens[route]?.state, state != shown[route] else { continue }
      shown[route] = state
      lastActivity = now
      trace.note("\(route) shows \(state)")
    }
    for route in app.routes { if let state = shown[route] { try check(state, of: route) } }
    try checkCopies(on: app.routes.compactMap { shown[$0] })
  }

  private func checkRefusals() throws {
    defer { keychain.refusals = [] }
    for (account, token) in keychain.refusals {
      trace.note("\(account) is signed out")
      trace.count(.refusedRefresh)
      if token?.session == server[account].token.session {
        throw Violation(.crossedAccounts, "\(account) was signed out, although that session is good.")
      }
    }
  }
}
