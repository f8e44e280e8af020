import Foundation
import HeadlessHost
import QueryHTTP
import QueryPersistence
import QueryTesting
import Testing

/// The example's screens against a real Gitea. `make test-gitea` runs them.
@MainActor @Suite(.enabled(if: !Gitea.url.isEmpty), .serialized, .timeLimit(.minutes(5))) struct IssuesTests {
  @Test func signingInShowsGiteasRefusalAndThenTheIssues() async throws {
    let app = try await RunningApp(Gitea(name: "sign-in").create(issues: ["Dust"]))
    try await app.signIn(password: "wrong")
    #expect(app.lines.last?.contains("password") == true)
    try await app.signIn()
    #expect(app.lines.contains("#1 Dust ada >"))
    try await app.relaunch(isConnected: false)
    #expect(app.lines.contains("#1 Dust ada >"))
  }

  @Test func whatOneUserLeavesUnsentWaitsForThatUser() async throws {
    let gitea = try await Gitea(name: "accounts").create(issues: ["Dust"])
    let app = try await RunningApp.signedIn(to: gitea)
    app.test.isConnected = false
    try await app.create("Rust")
    for name in ["Done", "Profile"] { try await app.tap(name) }
    try await app.signOut()
    app.test.isConnected = true
    #expect(await app.settle().isEmpty)

    try await app.signIn(as: "cy")
    #expect(app.rows == ["#1 Dust ada >"])
    try await app.tap("Profile")
    #expect(app.lines.first == "# cy")
    try await app.signOut()
    try await app.signIn()
    #expect(app.rows == ["#2 Rust ada >", "#1 Dust ada >"])
  }

  @Test func listsFollowTheLinkHeaderToTheirEnd() async throws {
    let gitea = try await Gitea(name: "paging").create(issues: (1...23).map { "Bug \($0)" })
    try await gitea.send(.patch, "/repos/\(gitea.repository)/issues/5", ["state": "closed"])
    let app = try RunningApp(gitea)
    app.host.scroll(to: 0..<5)
    try await app.signIn()
    app.host.scroll(to: 0..<30)
    #expect(await app.settle() == ["GET /issues 200", "GET /issues 200"])
    #expect(app.rows == (1...23).reversed().filter { $0 != 5 }.map { "#\($0) Bug \($0) ada >" })
    try await app.tap("Closed")
    #expect(app.rows == ["#5 Bug 5 ada >"])
  }

  @Test func theDetailIsSeededFromTheList() async throws {
    let app = try await RunningApp.signedIn(to: Gitea(name: "detail").create(issues: ["Dust"]))
    try app.host.tap("#1 Dust")
    #expect(app.lines.starts(with: ["# Dust"]) && app.lines.contains("On Dust"))
    #expect(await app.settle().sorted() == ["GET /issues/1 200", "GET /issues/1/comments 200"])
  }

  @Test func aSeededDetailShowsEachOfflineEditOnce() async throws {
    let app = try await RunningApp.signedIn(to: Gitea(name: "seeded").create(issues: ["Dust"]))
    try Data("Achoo".utf8).write(to: app.documents.appending(path: "crash.log"))
    for name in ["Closed", "Open"] { try await app.tap(name) }
    app.test.isConnected = false
    for name in ["#1 Dust", "Attach a file", "crash.log", "Close issue"] { try await app.tap(name) }
    #expect(app.lines.contains("#1 by ada, closed") && app.files == ["crash.log Not sent yet"], "\(app.host.text)")
    try await app.relaunch(isConnected: false)
    for name in ["Closed", "#1 Dust"] { try await app.tap(name) }
    #expect(app.lines.contains("#1 by ada, closed") && app.files == ["crash.log Not sent yet"], "\(app.host.text)")
    app.test.isConnected = true
    await app.settle()
    #expect(app.lines.contains("#1 by ada, closed") && app.files == ["crash.log 5 bytes"], "\(app.host.text)")
  }

  @Test func aClosedIssueMovesBetweenTheListsAtOnce() async throws {
    let gitea = try await Gitea(name: "closing").create(issues: ["Dust", "Rust"])
    let app = try await RunningApp.signedIn(to: gitea)
    for name in ["Closed", "Open", "#1 Dust"] { try await app.tap(name) }
    try app.host.tap("Close issue")
    #expect(app.lines.contains("#1 by ada, closed"))
    try app.host.goBack()
    for _ in ["before Gitea's reply", "after it"] {
      try app.host.tap("Open")
      #expect(app.rows == ["#2 Rust ada >"])
      try app.host.tap("Closed")
      #expect(app.rows == ["#1 Dust ada >"])
      await app.settle()
    }
    #expect(try await gitea.issues().map(\.state) == ["open", "closed"])
  }

  @Test func aRenamedUserIsRenamedEverywhere() async throws {
    let app = try await RunningApp.signedIn(to: Gitea(owner: "bob", name: "renaming").create(issues: ["Dust"]))
    try await app.tap("#1 Dust")
    try await app.post("Mine")
    try await app.tap("Profile")
    try app.host.type(String(repeating: "B", count: 300), into: "Full name")
    try await app.tap("Save")
    #expect(app.lines.first == "# bob" && app.lines.contains("[FullName]: MaxSize"))

    try app.host.type("Bob B", into: "Full name")
    #expect(try await app.tap("Save") == ["PATCH /api/v1/user/settings 200"])
    #expect(app.lines.first == "# Bob B")
    app.test.isConnected = false
    try await app.tap("Open")
    #expect(app.lines.contains("#1 by Bob B, open") && app.lines.contains("Mine Bob B"))
    try app.host.goBack()
    #expect(app.rows == ["#1 Dust Bob B >"])
  }

  @Test func theFormShowsGiteasValidationMessage() async throws {
    let gitea = try await Gitea(name: "validation").create()
    let app = try await RunningApp.signedIn(to: gitea)
    try await app.create("")
    #expect(app.lines.contains("[Title]: Required") && app.lines.contains("Description: <On >"))
    try app.host.type("Dust", into: "Title")
    try await app.tap("Create")
    #expect(app.lines.contains("#1 by ada, open"))
    try await app.tap("Done")
    #expect(app.rows == ["#1 Dust ada >"] && app.test.client.store?.outbox.isEmpty == true)
  }

  @Test(arguments: [false, true])
  func anIssueIsCreatedCommentedGivenAFileAndClosedOffline(relaunches: Bool) async throws {
    let gitea = try await Gitea(name: "offline-\(relaunches)").create(issues: ["Dust"])
    let app = try await RunningApp.signedIn(to: gitea)
    for name in ["Closed", "Open"] { try await app.tap(name) }
    let (file, bytes) = (app.documents.appending(path: "crash.log"), Data(repeating: 65, count: 2_000_000))
    try bytes.write(to: file)

    app.test.isConnected = false
    try await app.create("Rust")
    try await app.post("Again")
    for name in ["Attach a file", "crash.log", "Close issue"] { #expect(try await app.tap(name).isEmpty) }
    try FileManager.default.removeItem(at: file)
    if relaunches {
      try await app.relaunch(isConnected: false)
      #expect(app.rows == ["#1 Dust ada >"])
      for name in ["Closed", "New Rust"] { try await app.tap(name) }
    }
    let waiting: Set = ["New by ada, closed", "On Rust", "crash.log Not sent yet", "Again Not sent yet"]
    #expect(waiting.isSubset(of: app.lines) && app.files.count == 1, "\(app.host.text)")

    app.test.isConnected = true
    let requests = await app.settle()
    #expect(
      requests.filter { !$0.hasPrefix("GET") || !$0.hasSuffix("200") } == [
        "POST /issues 201", "POST /issues/2/comments 201", "POST /issues/2/assets 201", "PATCH /issues/2 201",
      ])
    let sent: Set = ["#2 by ada, closed", "On Rust", "crash.log 2000000 bytes", "Again ada"]
    #expect(sent.isSubset(of: app.lines) && !app.host.text.contains("Not sent"), "\(app.host.text)")
    try app.host.goBack()
    try await app.tap("Closed")
    #expect(app.rows == ["#2 Rust ada >"])

    let issue = try #require(try await gitea.issues().first)
    #expect(issue.state == "closed" && issue.comments == 1 && issue.assets.map(\.name) == ["crash.log"])
    #expect(try await gitea.send(.get, issue.assets[0].browserDownloadUrl).body == bytes)
  }

  @Test func whatWaitsForARefusedIssueIsNotSent() async throws {
    let app = try await RunningApp.signedIn(to: Gitea(name: "refused").create())
    app.test.isConnected = false
    try await app.create("")
    try await app.post("Again")
    try await app.tap("Done")
    app.test.isConnected = true
    #expect(await app.settle().filter { !$0.hasPrefix("GET /issues 200") } == ["POST /issues 422"])
    try await app.tap("Outbox")
    #expect(app.lines.count { $0 == "[Discard]" } == 2)
    #expect(app.host.text.contains("[Title]: Required") && app.host.text.contains("Comment: Again"))
    try await app.tap("Discard")
    #expect(app.lines.contains("Everything has been sent."))
  }

  // Earlier compilers cannot run a part of a test in a process of its own.
  #if compiler(>=6.2)
    @Test func aKillBetweenThe201AndTheReplyLeavesOneIssue() async throws {
      let gitea = try await Gitea(name: "killed").create()
      await #expect(processExitsWith: .signal(SIGKILL)) { try await createAndBeKilled() }
      #expect(try await gitea.issues().map(\.title) == ["Rust"])

      let app = try RunningApp(gitea)
      #expect(app.test.client.store?.outbox.map(\.name) == ["create-issue", "add-comment"])
      #expect(await app.settle().filter { !$0.hasPrefix("GET") } == ["POST /issues/1/comments 201"])
      #expect(app.rows == ["#1 Rust ada >"] && app.test.client.store?.outbox.isEmpty == true)
      #expect(try await gitea.issues().map(\.comments) == [1])
    }
  #endif
}

@MainActor private func createAndBeKilled() async throws {
  let app = try await RunningApp.signedIn(to: Gitea(name: "killed"))
  app.test.isConnected = false
  try await app.create("Rust")
  try await app.post("Again")
  app.test.client.http.middleware = [
    HTTPMiddleware { request, next in
      let response = try await next(request)
      if response.status == 201 { kill(getpid(), SIGKILL) }
      return response
    }
  ]
  app.test.isConnected = true
  await app.settle()
}

extension RunningApp {
  fileprivate var files: [String] { lines.filter { $0.hasPrefix("crash.log") } }
  fileprivate var rows: [String] { lines.filter { $0.hasSuffix(" >") && !$0.contains(": <") } }
}
