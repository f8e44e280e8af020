import QueryPersistence

/// Picks the steps of a run from its seed.
///
/// Each run leaves out about half of the kinds of trouble. With all of them at once, one kind would keep clearing up
/// after another, as a sign-out does with a wrong cache.
@MainActor struct Chooser {
  private enum Kind: CaseIterable {
    case request, navigate, submit, loadMore, wait
    case refresh, outbox, foreground, network, kill, switchAccount, signOut, token, session, changeElsewhere

    var isOptional: Bool { ![.request, .navigate, .submit, .wait].contains(self) }

    var weight: Int {
      switch self {
      case .request: 30
      case .submit: 8
      case .navigate, .wait, .changeElsewhere: 6
      case .outbox, .network, .kill, .loadMore: 3
      case .refresh, .foreground, .switchAccount, .token: 2
      case .signOut, .session: 1
      }
    }
  }

  private static let mishaps: [Network.Fate] = [
    .answerThroughRedirect, .unreachable, .dropRequest, .timeOut, .dropReply, .redirectToSignIn, .reject(status: 429),
    .reject(status: 500), .reject(status: 503), .replaceReply(status: 502), .replaceReply(status: 504),
  ]

  /// The rolls of `write(as:among:)` that create a note. Lower ones change a row, and the highest deletes one.
  private static let creates: Range<Int> = 13..<15

  let setup: Setup
  let length: Int
  private var dice: Dice
  private let kinds: [Kind]
  private let mishaps: [Network.Fate]
  private let fates: [Network.Fate]
  private let news: [Step.News]
  private let hasPlainWrites: Bool
  private let hasDrafts: Bool
  /// The notes that the user deals with. They are few, so that writes meet.
  private var notes: [Int]
  private var planned: [Step] = []
  private var lastNumber: Int = 0

  init(seed: Int) {
    var dice = Dice(seed: seed)
    setup = Setup(&dice)
    length = 20 + dice.roll(60)
    let needed: Kind? = setup.isLive ? .changeElsewhere : nil
    kinds = Kind.allCases.filter { !$0.isOptional || $0 == needed || dice.oneIn(2) }.flatMap {
      Array(repeating: $0, count: $0.weight)
    }
    mishaps = Self.mishaps.filter { _ in dice.oneIn(2) }
    fates =
      mishaps + Array(repeating: .answer, count: dice.pick([4, 10, 20]))
      + Array(repeating: .reachServer, count: 4)
    news = setup.isLive ? [.push] : [dice.pick(Step.News.allCases), dice.pick(Step.News.allCases)]
    hasPlainWrites = dice.oneIn(2)
    hasDrafts = dice.oneIn(2)
    notes = (0...dice.roll(2)).map { _ in dice.pick([2, 4, 5]) }
    self.dice = dice
  }

  mutating func next(in run: Run) -> Step {
    if !planned.isEmpty { return planned.removeFirst() }
    guard let account = run.account else { return .signIn(dice.pick(Account.allCases), tokenFirst: dice.oneIn(2)) }
    if run.keychain.tokens[account] == nil && dice.oneIn(4) { return .signIn(account, tokenFirst: true) }
    // Writes find little to go wrong in an empty cache.
    if run.app.routes.count < 2 && dice.oneIn(2), let step = step(.navigate, in: run, as: account) { return step }
    // A token refresh is short, and chance alone would seldom interrupt one.
    if run.network.flights.contains(where: { $0.label == "POST /token" }), kinds.contains(.switchAccount),
      dice.oneIn(4),
      let step = step(.switchAccount, in: run, as: account)
    {
      return step
    }
    while true {
      if let step = step(dice.pick(kinds), in: run, as: account) { return step }
    }
  }

  private mutating func step(_ kind: Kind, in run: Run, as account: Account) -> Step? {
    switch kind {
    case .request:
      if run.app.socket.isConnecting && dice.oneIn(3) { return .connect }
      if run.app.socket.channel != nil && dice.oneIn(20) { return .dropConnection(waits: dice.oneIn(3)) }
      if !run.server.running.isEmpty {
        if dice.oneIn(8) { return .finishSlowWrites }
        // Time for the write to be tried again, and to meet its first try on the server.
        if dice.oneIn(4) { return .wait(milliseconds: 2100) }
      }
      guard !run.network.flights.isEmpty else { return nil }
      let flight = dice.pick(run.network.flights)
      // Writes have more to go wrong, so they get more of the trouble.
      let isUnlucky = flight.request.method == .post && !mishaps.isEmpty && dice.oneIn(4)
      return .request(flight.label, dice.pick(isUnlucky ? mishaps : fates))
    case .navigate:
      let route = dice.pick([.list, .feed, .profile, .note(dice.pick(notes))] as [Route])
      return run.app.screens[route] == nil ? .open(route) : dice.oneIn(2) ? .close(route) : nil
    case .submit: return hasDrafts && dice.oneIn(3) ? draft(as: account) : .submit(write(as: account))
    case .loadMore: return run.app.feed.map { $0.hasGap() && dice.oneIn(2) ? .fillGap : .loadMore } ?? .open(.feed)
    case .wait: return .wait(milliseconds: dice.pick([100, 300, 1100, 2100, 8000, 31_000]))
    case .refresh: return run.app.routes.isEmpty ? nil : .refresh(dice.pick(run.app.routes))
    case .outbox:
      let items = run.app.outbox
      guard !items.isEmpty else { return nil }
      let number = dice.pick(items.keys.sorted())
      return items[number]?.status == .failed && !dice.oneIn(4) ? .retry(write: number) : .discard(write: number)
    case .foreground: return .setForeground(!run.app.test.isAppActive)
    case .network:
      return .setNetwork(isUp: !run.network.isUp, monitorSaysUp: !run.network.isUp || dice.oneIn(3))
    case .kill: return .killAndRelaunch
    case .switchAccount: return .signIn(account == .ann ? .bob : .ann, tokenFirst: dice.oneIn(2))
    case .signOut: return .signOut
    case .token: return .expireToken
    case .session: return .endSession
    case .changeElsewhere: return changeElsewhere(as: account)
    }
  }

  /// Creates a note under a local id, mostly under the newest note, so that chains form. It is often opened at once.
  private mutating func draft(as account: Account) -> Step {
    let parent = dice.oneIn(4) ? nil : notes.last
    var write = self.write(as: account, among: Self.creates)
    (write.isDraft, write.parent) = (true, parent)
    if let note = write.noteID, dice.oneIn(2) { planned = [.open(.note(note))] }
    return .submit(write)
  }

  private mutating func changeElsewhere(as account: Account) -> Step {
    let news = dice.pick(news)
    if news == .none && setup.feedPolicy == .merge && dice.oneIn(2) {
      // More new rows than a page holds, which leaves a gap.
      let creates: [Step] = (0..<3).map { _ in .changeElsewhere(write(as: account, among: Self.creates), .none) }
      // Few writes should go to them, or writes would seldom meet.
      notes.removeLast(2)
      planned = creates + [.refresh(.feed)]
      return .open(.feed)
    }
    // A refresh finds new rows, and entities spread changed ones. Nothing would tell a merged feed of a deleted row.
    let rolls = news != .none ? 0..<16 : setup.hasEntities && dice.oneIn(2) ? 0..<Self.creates.lowerBound : Self.creates
    return .changeElsewhere(write(as: account, among: rolls), news)
  }

  private mutating func write(as account: Account, among rolls: Range<Int> = 0..<16) -> Write {
    lastNumber += 1
    let (note, new) = (dice.pick(notes), 100 + lastNumber)
    let change: Write.Change =
      switch rolls.lowerBound + dice.roll(rolls.count) {
      case 0..<6: .like(note)
      case 6..<10: .retitle(note)
      case 10..<13: .setStatus
      case Self.creates: .create(new)
      default: .delete(note)
      }
    if change == .create(new) { notes.append(new) }
    return Write(
      number: lastNumber, author: account, change: change, isDurable: !hasPlainWrites || dice.oneIn(2),
      isOrdered: change != .like(note) || dice.oneIn(2), writesReply: dice.oneIn(2), isInvalid: dice.oneIn(12))
  }
}
