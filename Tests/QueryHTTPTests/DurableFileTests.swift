import Foundation
import LoopbackServer
import QueryHTTP
import QueryPersistence
import QueryTesting
import Testing

/// A key that reads its files itself.
private struct ReadFiles: DurableMutationKey {
  static let persistentName = "read-files"
  func run(parameter files: [QueryFile]) throws -> [String] {
    try files.map { "\($0.url.lastPathComponent) \(try String(contentsOf: $0.url, encoding: .utf8))" }
  }
}

/// Its file appears only in its body.
private struct PutPath: HttpMutationKey, DurableMutationKey {
  typealias Result = NoContent
  static let persistentName = "put-path"
  var url: String { "/file" }
  func bodyData(for url: URL) -> QueryFile { QueryFile(url) }
}

private struct SetAvatar: HttpMutationKey, DurableMutationKey {
  typealias Result = NoContent
  static let persistentName = "set-avatar"
  var url: String { "/avatar" }
  func scope(for file: QueryFile) -> MutationScope { .latest("avatar") }
  func bodyData(for file: QueryFile) -> QueryFile { file }
}

@MainActor @Suite(.timeLimit(.minutes(5))) struct DurableFileTests {
  private let test = TestQueryClient()
  private let folder = Folder()

  @discardableResult
  private func open(_ test: TestQueryClient, in directory: URL? = nil, sends: Bool = true) -> QueryStore {
    test.client.persist(
      in: directory ?? folder.store,
      mutations: [PostPhoto.self, PutFile.self, ReadFiles.self, PutPath.self, SetAvatar.self],
      options: QueryStore.Options(sendsOutbox: sends), onProblem: { _ in })
  }

  private func submit<Key: MutationKey>(_ key: Key, _ parameter: Key.Parameter) {
    MutationObserver(client: test.client, key: key).mutate(parameter: parameter)
  }

  @Test(arguments: fileSizes)
  func theOriginalMayGoAtOnce(size: Int) async throws {
    let stub = test.serve { _ in HTTPResponse(status: 204) }
    test.isConnected = false
    open(test)
    let url = try folder.write(sampleBytes(size))
    submit(PostPhoto(), QueryFile(url))
    try FileManager.default.removeItem(at: url)
    await test.settle()
    #expect(folder.copies == ["photo.jpg"])
    test.isConnected = true
    await test.settle()
    #expect(stub.requests.map { $0.posts(sampleBytes(size)) } == [true] && folder.copies.isEmpty)
  }

  @Test func manyFilesMayGoAtOnce() async throws {
    let stub = test.serve { _ in HTTPResponse(status: 204) }
    open(test)
    for number in 0..<100 { submit(PutFile(), QueryFile(try folder.write(Data("\(number)".utf8)))) }
    await test.settle()
    #expect(stub.bodies == (0..<100).map { "\($0)" } && folder.copies.isEmpty)
  }

  @Test func everyTrySendsTheSameBytesAlsoFromAStoreThatHasMoved() async throws {
    let site = try Site(client: test.client, replies: Reply(status: 500), Reply(status: 500), Reply(status: 204))
    let store = open(test)
    let photo = sampleBytes(3_000_000)
    let file = QueryFile(try folder.write(photo))
    _ = try await failure { try await test.client.mutate(PostPhoto(retryLimit: 0), parameter: file) }
    try await store.close()
    _ = try folder.write(Data("changed".utf8))
    let moved = folder.url.appending(path: "moved")
    try FileManager.default.moveItem(at: folder.store, to: moved)

    let next = TestQueryClient()
    next.client.http = HTTPConfiguration(baseURL: site.server.url)
    let reopened = open(next, in: moved)
    let item = try #require(reopened.outbox.first)
    let saved = try #require(item.parameter(of: PostPhoto.self))
    #expect(try saved == file && Data(contentsOf: saved.url) == photo)
    for _ in 1...2 {
      reopened.retry(item.id)
      await next.settle()
    }
    #expect(site.server.requests.map { $0.posts(photo) } == [true, true, true])
    #expect(Set(site.sent("Content-Type")).count == 1 && reopened.outbox.isEmpty)
    #expect(folder.files(under: moved.appending(path: "default/files")).isEmpty)
  }

  @Test func aKeyWithRunReadsTheCopies() async throws {
    test.isConnected = false
    open(test)
    let urls = try ["a", "b"].map { try folder.write(Data($0.utf8), to: "\($0)/note.txt") }
    let reader = MutationObserver(client: test.client, key: ReadFiles())
    reader.mutate(parameter: (urls + urls).map(QueryFile.init))
    try urls.forEach(FileManager.default.removeItem)
    await test.settle()
    #expect(folder.copies.count == 2)
    test.isConnected = true
    await test.settle()
    #expect(reader.data == ["note.txt a", "note.txt b", "note.txt a", "note.txt b"])
  }

  @Test func aFileThatOnlyTheBodyNamesIsCopiedToo() async throws {
    let stub = test.serve { _ in HTTPResponse(status: 204) }
    test.isConnected = false
    let store = open(test)
    submit(PutPath(), try folder.write(Data("first".utf8)))
    try await store.flush()
    _ = try folder.write(Data("second".utf8))
    test.isConnected = true
    await test.settle()
    #expect(stub.bodies == ["first"] && folder.copies.isEmpty)
  }

  @Test func filesGoWithADiscardASuccessorAndAWipe() async throws {
    test.isConnected = false
    let store = open(test)
    submit(PostPhoto(), QueryFile(try folder.write(Data(), to: "post")))
    submit(SetAvatar(), QueryFile(try folder.write(Data(), to: "old")))
    await test.settle()
    submit(SetAvatar(), QueryFile(try folder.write(Data(), to: "new")))
    await test.settle()
    #expect(folder.copies.sorted() == ["new", "post"])
    store.discard(store.outbox[0].id)
    await test.settle()
    #expect(folder.copies == ["new"])
    try await store.wipe()
    #expect(folder.files(under: folder.store).isEmpty && folder.files(under: folder.url).count == 3)
  }

  @Test func aFailedMutationsFileCanBeSubmittedAgain() async throws {
    let stub = test.serve { HTTPResponse(status: $0.url.path == "/photos" ? 422 : 204) }
    let store = open(test)
    let url = try folder.write(sampleBytes(3_000_000))
    submit(PostPhoto(), QueryFile(url))
    try FileManager.default.removeItem(at: url)
    await test.settle()
    let failed = try #require(store.outbox.first)
    submit(PutFile(), try #require(failed.parameter(of: PostPhoto.self)))
    store.discard(failed.id)
    await test.settle()
    #expect(stub.requests.last?.body == sampleBytes(3_000_000) && folder.copies.isEmpty && store.problems.isEmpty)
  }

  @Test func filesWithoutARowGoAtTheNextLaunch() async throws {
    test.isConnected = false
    let store = open(test)
    submit(PutFile(), QueryFile(try folder.write(Data())))
    try await store.close()
    _ = try folder.write(Data(), to: "store/default/files/\(UUID())/draft")
    let next = TestQueryClient()
    next.isConnected = false
    open(next)
    #expect(folder.copies == ["photo.jpg"])
  }

  @Test func anotherProcessSendsTheFile() async throws {
    let widget = open(test, sends: false)
    let url = try folder.write(sampleBytes(1000))
    submit(PostPhoto(), QueryFile(url))
    try FileManager.default.removeItem(at: url)
    try await widget.flush()
    let app = TestQueryClient()
    let stub = app.serve { _ in HTTPResponse(status: 204) }
    open(app)
    await app.settle()
    #expect(stub.requests.map { $0.posts(sampleBytes(1000)) } == [true] && folder.copies.isEmpty)
  }

  @Test func aMissingFileQueuesNothingAndSupersedesNothing() async throws {
    test.isConnected = false
    let store = open(test)
    submit(SetAvatar(), QueryFile(try folder.write(Data())))
    let gone = QueryFile(folder.url.appending(path: "gone.jpg"))
    let error = try await fileFailure { try await test.client.mutate(SetAvatar(), parameter: gone) }
    await test.settle()
    #expect(error?.kind == .notReadable && error?.description.contains("gone.jpg") == true)
    #expect(store.outbox.count == 1 && folder.copies == ["photo.jpg"])
  }

  @Test func aFileTooBigForTheDiskQueuesNothing() async throws {
    test.isConnected = false
    let store = open(test)
    let (small, huge) = (try folder.write(Data()), try folder.write(Data(), to: "huge.mov"))
    // It has only a hole, and takes no room.
    try FileHandle(forWritingTo: huge).truncate(atOffset: 15_000_000_000_000)
    let error = try await fileFailure {
      try await test.client.mutate(ReadFiles(), parameter: [QueryFile(small), QueryFile(huge)])
    }
    #expect(error?.kind == .diskFull && error?.description.contains("huge.mov") == true)
    #expect(store.outbox.isEmpty && folder.copies.isEmpty)
  }

  @Test func aDamagedCopyIsNotSent() async throws {
    let stub = test.serve { _ in HTTPResponse(status: 204) }
    test.isConnected = false
    let store = open(test)
    submit(PutFile(), QueryFile(try folder.write(sampleBytes(1000))))
    await test.settle()
    try sampleBytes(10).write(to: #require(store.outbox.first?.parameter(of: PutFile.self)).url)
    test.isConnected = true
    await test.settle()
    #expect(stub.requests.isEmpty && store.outbox.first?.reason?.contains("photo.jpg") == true)
  }
}
