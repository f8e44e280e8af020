/// How the app and the server of one run are built.
struct Setup: Codable, Hashable, CustomStringConvertible {
  enum FeedPolicy: Codable { case all, firstPage, merge }

  let hasEntities: Bool
  /// If not, pushes are given to `client.write`.
  let isLive: Bool
  let feedPolicy: FeedPolicy
  /// If not, the app has `alreadyApplied`.
  let honoursIdempotencyKeys: Bool
  /// If not, `token` returns that of whoever is signed in.
  let looksUpTokenByAccount: Bool
  /// Closed screens leave memory after a second, so that changes have to reach their saved rows.
  let collectsEagerly: Bool
  let hasDeadlines: Bool
  let retryLimit: Int

  init(_ dice: inout Dice) {
    hasEntities = dice.oneIn(2)
    isLive = dice.oneIn(3)
    feedPolicy = dice.pick([.all, .firstPage, .merge, .merge])
    honoursIdempotencyKeys = !dice.oneIn(3)
    looksUpTokenByAccount = dice.oneIn(2)
    collectsEagerly = dice.oneIn(2)
    hasDeadlines = dice.oneIn(4)
    retryLimit = dice.pick([0, 1, 4])
  }

  var description: String {
    [
      hasEntities ? "entities" : "plain rows", isLive ? "a live source" : "no live source",
      "pageRefresh .\(feedPolicy)",
      honoursIdempotencyKeys ? "idempotency keys" : "alreadyApplied",
      looksUpTokenByAccount ? "a token for each account" : "one token", "gcTime \(collectsEagerly ? 1 : 300) s",
      hasDeadlines ? "deadlines" : "no deadlines", "retryLimit \(retryLimit)",
    ].joined(separator: ", ")
  }
}

/// One thing that happens. It names what it acts on, so a run can be played again with some of its steps left out.
enum Step {
  // The user.
  case open(Route)
  case close(Route)
  case refresh(Route)
  case loadMore
  case fillGap
  case submit(Write)
  case retry(write: Int)
  case discard(write: Int)
  case signIn(Account, tokenFirst: Bool)
  case signOut

  // The device.
  case wait(milliseconds: Int)
  case setForeground(Bool)
  case setNetwork(isUp: Bool, monitorSaysUp: Bool)
  case killAndRelaunch

  // The network and the server.
  case request(String, Network.Fate)
  case connect
  /// Without `waits`, the app reconnects at once.
  case dropConnection(waits: Bool)
  case finishSlowWrites
  case expireToken
  case endSession
  /// The same user changes something on another device.
  case changeElsewhere(Write, News)

  /// How the app hears of a change that it did not make.
  enum News: CaseIterable {
    /// It invalidates all that it has.
    case notification
    case push
    case none
  }
}

extension Step: CustomStringConvertible {
  var description: String {
    switch self {
    case .open(let route): "open \(route)"
    case .close(let route): "close \(route)"
    case .refresh(let route): "refresh \(route)"
    case .loadMore: "load more"
    case .fillGap: "fill a gap"
    case .submit(let write): "submit \(write)"
    case .retry(let number): "retry #\(number)"
    case .discard(let number): "discard #\(number)"
    case .signIn(let account, let tokenFirst): "sign in as \(account), \(tokenFirst ? "token" : "store") first"
    case .signOut: "sign out and wipe"
    case .wait(let milliseconds): "wait \(milliseconds) ms"
    case .setForeground(let isActive): isActive ? "to the foreground" : "to the background"
    case .setNetwork(let isUp, let saysUp): "network \(isUp ? "up" : "down")\(isUp == saysUp ? "" : ", unnoticed")"
    case .killAndRelaunch: "kill and relaunch"
    case .request(let label, let fate): "\(label): \(fate)"
    case .connect: "the live source connects"
    case .dropConnection(let waits): "the live source drops, and \(waits ? "backs off" : "is reconnected")"
    case .finishSlowWrites: "the server finishes its slow writes"
    case .expireToken: "the token expires"
    case .endSession: "the server ends the session"
    case .changeElsewhere(let write, let news):
      "another device does #\(write.number) \(write.change), news: \(news)\(write.writesReply ? ", whole" : "")"
    }
  }
}
