import Foundation
import QueryHTTP
import QueryPersistence
import QueryTesting

/// The user's credentials, which outlive a launch.
@MainActor final class Keychain {
  var tokens: [Account: Token] = [:]
  var current: Account?
  /// The accounts that were signed out because renewing their token was refused, with that token.
  var refusals: [(account: Account, token: Token?)] = []
}

/// One launch of the model app. Its data never goes stale by age, so a screen is right only if the library made it so.
@MainActor final class App {
  let test: TestQueryClient
  let folder: URL
  let socket: Socket
  private let setup: Setup
  private let keychain: Keychain
  private var numbers: [OutboxItem.ID: Int] = [:]

  private(set) var live: LiveConnection?
  private(set) var screens: [Route: Screen] = [:]
  private(set) var problems: [StoreError] = []
  /// What the observer of each plain write says, which is all that shows how it ends.
  private(set) var plainWrites: [Int: () -> Ledger.Status] = [:]

  var client: QueryClient { test.client }
  var feed: Screen.Paging? { screens[.feed]?.paging }
  var routes: [Route] { screens.keys.sorted() }

  init(setup: Setup, launch: Int, date: Date, folder: URL, keychain: Keychain, network: Network) {
    self.setup = setup
    self.folder = folder
    self.keychain = keychain
    let options = QueryOptions(
      staleTime: .forever, gcTime: setup.collectsEagerly ? .seconds(1) : .seconds(300), retry: .fixed(count: 1))
    test = TestQueryClient(defaultOptions: options, date: date, recordsCalls: false)
    socket = Socket(clock: test.clock)
    client.http = HTTPConfiguration(baseURL: Network.origin)
    network.connect(test)
    if setup.hasDeadlines { client.http.deadline = .seconds(30) }
    // As after an update of the app, each launch would encode a queued write differently from the last.
    client.http.encoder.outputFormatting = launch.isMultiple(of: 2) ? [.sortedKeys] : [.sortedKeys, .prettyPrinted]
    client.http.authentication = authentication
  }

  private var authentication: HTTPAuthentication {
    let account: @MainActor () -> Account? = { [keychain, setup] in
      setup.looksUpTokenByAccount ? QueryContext.current?.account.flatMap(Account.init) : keychain.current
    }
    return HTTPAuthentication(
      token: { @MainActor [keychain] in account().flatMap { keychain.tokens[$0]?.text } },
      refresh: { @MainActor [keychain] in
        guard let expired = account().flatMap({ keychain.tokens[$0] }) else { throw SignedOut() }
        let renewed = try await RenewToken().run(parameter: expired)
        // Like most apps, it does not ask whether the account has changed meanwhile.
        if let account = account() { keychain.tokens[account] = renewed }
      },
      onRefused: { [keychain] _ in
        guard let account = keychain.current else { return }
        keychain.refusals.append((account, keychain.tokens.removeValue(forKey: account)))
      })
  }

  // MARK: Accounts

  func openStore(of account: Account) {
    let keys: [any DurableMutationKey.Type] =
      setup.hasEntities
      ? [DurableWrite<AsEntities>.self, DurableDraft<AsEntities>.self]
      : [DurableWrite<AsRows>.self, DurableDraft<AsRows>.self]
    client.persist(account: account.rawValue, in: folder, mutations: keys) { [weak self] in
      self?.problems.append($0)
    }
    if setup.isLive && live == nil { live = client.follow(Socket.Source(socket: socket)) }
  }

  func signOut() async throws {
    routes.forEach(close)
    let store = client.store
    try await store?.wipe()
    try await store?.close()
  }

  // MARK: Screens

  /// `id` is that of its note, if it has one.
  func open(_ route: Route, id: NoteID) {
    screens[route] =
      setup.hasEntities
      ? Screen(route, id: id, of: AsEntities.self, setup: setup, client: client)
      : Screen(route, id: id, of: AsRows.self, setup: setup, client: client)
  }

  func close(_ route: Route) { screens.removeValue(forKey: route)?.close() }

  /// Whether the feed is in memory.
  var holdsFeed: Bool { !client.queryCache.queries(filter: feedFilter).isEmpty }

  func invalidateFeed() { client.write { $0.invalidate(feedFilter) } }

  private var feedFilter: QueryFilter { setup.hasEntities ? .type(Feed<AsEntities>.self) : .type(Feed<AsRows>.self) }

  // MARK: Writes

  func submit(_ submission: Submission) {
    if setup.hasEntities { submit(submission, as: AsEntities.self) } else { submit(submission, as: AsRows.self) }
  }

  private func submit<Kind>(_ submission: Submission, as kind: Kind.Type) {
    switch (submission.write.isDraft, submission.write.isDurable) {
    case (false, false): submit(submission, with: PlainWrite<Kind>(setup: setup))
    case (false, true): submit(submission, with: DurableWrite<Kind>(setup: setup))
    case (true, false): submit(submission, with: PlainDraft<Kind>(setup: setup))
    case (true, true): submit(submission, with: DurableDraft<Kind>(setup: setup))
    }
  }

  private func submit(_ submission: Submission, with key: some WriteKey) {
    let observer = MutationObserver(client: client, key: key)
    observer.mutate(parameter: submission)
    guard !submission.write.isDurable else { return }
    plainWrites[submission.write.number] = { observer.isPending ? .pending : observer.isError ? .failed : .succeeded }
  }

  /// Writes a push through a channel, or else straight to the client.
  func take(_ push: Push, through channel: LiveChannel? = nil) {
    func write(to cache: inout CacheWrites) {
      if setup.hasEntities {
        push.write(as: AsEntities.self, to: &cache)
      } else {
        push.write(as: AsRows.self, to: &cache)
      }
    }
    if let channel { channel.write(write) } else { client.write(write) }
  }

  /// The outbox, by the numbers of its writes.
  var outbox: [Int: OutboxItem] {
    var items: [Int: OutboxItem] = [:]
    for item in client.store?.outbox ?? [] {
      // Decoding each at every step would take most of a run's time.
      numbers[item.id] =
        numbers[item.id]
        ?? (item.parameter(of: DurableWrite<AsRows>.self) ?? item.parameter(of: DurableDraft<AsRows>.self))?.write
        .number
      if let number = numbers[item.id] { items[number] = item }
    }
    return items
  }

  // MARK: Ending

  /// Copies the store's files as they are now, which is what a kill would leave.
  func copyFiles(to destination: URL) throws {
    let files = FileManager.default
    try files.createDirectory(at: destination, withIntermediateDirectories: true)
    for path in try files.subpathsOfDirectory(atPath: folder.path) {
      let (from, to) = ("\(folder.path)/\(path)", "\(destination.path)/\(path)")
      var status = stat()
      lstat(from, &status)
      switch status.st_mode & S_IFMT {
      case S_IFDIR: mkdir(to, 0o700)
      case S_IFIFO: mkfifo(to, 0o600)
      default: try Data(contentsOf: URL(fileURLWithPath: from)).write(to: URL(fileURLWithPath: to))
      }
    }
  }

  /// Ends its work and deletes its files. Nothing that it does from here on is seen.
  func dispose() async {
    routes.forEach(close)
    live = nil
    try? await client.store?.close()
    client.clear()
    await test.settle()
    try? FileManager.default.removeItem(at: folder)
  }
}

private struct SignedOut: Error {}
