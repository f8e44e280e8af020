import Foundation
import QueryTesting
import Testing

@testable import QueryPersistence

@MainActor struct FolderTests {
  let scratch = Scratch()

  @Test(arguments: [true, false]) func outboxOfADeletedFolderIsSavedAgain(submitsMore: Bool) async throws {
    let app = Launch(scratch, isConnected: false)
    for text in ["a", "b"] { app.post(text) }
    await app.test.settle()
    try FileManager.default.removeItem(at: scratch.directory)
    if submitsMore { app.post("c") }
    try await app.quit()
    #expect(app.problems == [.damaged])
    #expect(Launch(scratch, isConnected: false).queuedTexts == (submitsMore ? ["a", "b", "c"] : ["a", "b"]))
  }

  @Test func wipeByAnotherProcessIsReportedAndNotUndone() async throws {
    let sender = Launch(scratch, isConnected: false)
    sender.post("secret")
    try await sender.store.flush()
    try await Launch(scratch).store.wipe()
    try await sender.quit()
    #expect(scratch.files == [] && sender.problems == [.damaged])
  }

  @Test(arguments: ["file", "folder", "link"]) func straySenderIsReplaced(kind: String) async throws {
    let (files, sender) = (FileManager.default, scratch.folder + "/sender")
    try files.createDirectory(atPath: kind == "folder" ? sender : scratch.folder, withIntermediateDirectories: true)
    if kind == "file" { try Data().write(to: URL(fileURLWithPath: sender)) }
    if kind == "link" { try files.createSymbolicLink(atPath: sender, withDestinationPath: scratch.database) }

    let app = Launch(scratch, isConnected: false)
    app.post("a")
    await app.test.settle()
    let other = Launch(scratch)
    await other.test.settle()
    app.test.isConnected = true
    await app.test.settle()
    #expect(app.server.texts == ["a"] && other.server.texts == [])
  }

  @Test(arguments: [nil, 1]) nonisolated func firstOpensAtOnceAllSucceed(fixture: Int?) throws {
    for _ in 0..<10 {
      let scratch = Scratch()
      if let fixture { try scratch.installFixture(version: fixture) }
      let (errors, group) = (Locked([String]()), DispatchGroup())
      for _ in 0..<4 {
        group.enter()
        Thread.detachNewThread {
          defer { group.leave() }
          let storage = SQLiteStorage(account: nil, directory: scratch.directory, busyTimeout: 60_000)
          let row = StoredMutation(id: UUID(), name: "new", key: Data(), parameter: Data(), queuedAt: Date())
          do {
            try storage.write([.enqueue(row)], limits: .unlimited)
          } catch {
            errors.withLock { $0.append("\(error)") }
          }
        }
      }
      group.wait()
      #expect(errors.withLock { $0 } == [])
      #expect(try scratch.sql("SELECT count(*) FROM outbox WHERE name = 'new'") == ["4"])
    }
  }

  @Test(arguments: [
    ("Ann@x", "account-_41nn_40x"),
    (String(repeating: "a", count: 247), "account-" + String(repeating: "a", count: 247)),
    (String(repeating: "a", count: 248), "account.fdff3ab023a901d4e6d47d39905cc6a4d394b9297d2605ac17efbf10da969fd2"),
    (String(repeating: "a", count: 311), "account.405917f9905fa6a436429b115728eab061c624f26f97667e928b3b8ca9b47698"),
    (String(repeating: "Ж", count: 42), "account.e9d32f34e7389a2d7e1a518844361fb891aece63e3370ed98c9b446e717e4310"),
    (String(repeating: "界", count: 6400), "account.86dcd9d13a1184cd43cca11717ef27cd6d8617bb99387aa22b3aad15c66eb712"),
  ])
  func accountsFolderIsNamedAsDocumented(account: String, folder: String) async throws {
    let first = Launch(scratch, account: account, isConnected: false)
    first.post("a")
    try await first.quit()
    #expect(try FileManager.default.contentsOfDirectory(atPath: scratch.directory.path) == [folder])
    let app = Launch(scratch, account: account)
    await app.test.settle()
    #expect(app.server.texts == ["a"])
  }
}
