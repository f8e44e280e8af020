import Foundation
import QueryHTTP
import QueryPersistence

/// One submission. Those of a scope must be applied in the order of their launches and numbers.
struct Note: Codable, Hashable {
  let launch: Int
  let number: Int

  var scope: Int { number % 3 }
}

struct AddNote: HttpJsonMutationKey, DurableMutationKey {
  typealias Result = NoContent
  static let persistentName: String = "add-note"

  var url: String { "/notes" }
  var retryLimit: Int { 100 }
  var retryDelay: Duration { .milliseconds(2) }

  func scope(for note: Note) -> MutationScope { "scope-\(note.scope)" }
  func bodyData(for note: Note) -> Note { note }
}

/// A cached value that spans several pages of the file, and shows whether it is whole.
struct Sheet: Codable, Equatable {
  let note: Note
  let text: String

  init(_ note: Note) {
    self.note = note
    text = String(repeating: "\(note.launch).\(note.number) ", count: 500 + note.number % 7 * 300)
  }
}

struct SheetKey: PersistentQueryKey {
  static let persistentName: String = "sheet"
  static let count: Int = 8

  let slot: Int

  var persistentDataType: (any Codable.Type)? { Sheet.self }
}

/// What the victim tells the killer, one line of JSON each.
enum Report: Codable {
  /// What it found on opening the store.
  case opened(sheets: [Int: Note], outboxCount: Int)
  /// A flush has returned, so the mutation and the sheet of this note are on disk.
  case saved(Note)
  case problem(String)
}

/// The app that is killed. It writes without end, or in its last launch only sends what is left.
@MainActor struct Victim {
  let directory: URL
  let server: String
  let launch: Int
  let isLast: Bool

  nonisolated var arguments: [String] { [isLast ? "--drain" : "--write", directory.path, server, "\(launch)"] }

  func run() async throws {
    AddItem.launch.withLock { $0 = launch }
    let client = QueryClient()
    client.http = HTTPConfiguration(baseURL: server)
    let store = client.persist(in: directory, mutations: [AddNote.self, AddPhoto.self, AddItem.self]) {
      send(.problem($0.description))
    }
    send(.opened(sheets: sheets(in: client), outboxCount: store.outbox.count))
    if isLast {
      for await items in store.outboxUpdates where !items.contains(where: { $0.status == .pending }) { break }
      for item in store.outbox { send(.problem("\(item.name) failed: \(item.reason ?? "")")) }
      return try await store.close()
    }

    let addNote = MutationObserver(client: client, key: AddNote())
    var unflushed: [Note] = []
    for number in 0... {
      let note = Note(launch: launch, number: number)
      if note.hasPhoto {
        try AddPhoto.submit(note, to: client, writingIn: directory)
      } else if note.isItem {
        AddItem.submit(note, to: client)
      } else {
        addNote.mutate(parameter: note)
      }
      client.setQueryData(key: SheetKey(slot: number % SheetKey.count), data: Sheet(note))
      unflushed.append(note)
      guard number % 4 == 3 else { continue }
      try await store.flush()
      for note in unflushed { send(.saved(note)) }
      unflushed = []
      for await items in store.outboxUpdates where items.count < 12 { break }
    }
  }

  private func sheets(in client: QueryClient) -> [Int: Note] {
    var notes: [Int: Note] = [:]
    for slot in 0..<SheetKey.count {
      guard let sheet = client.getQueryData(key: SheetKey(slot: slot), as: Sheet.self) else { continue }
      if sheet != Sheet(sheet.note) { send(.problem("sheet \(slot) is torn")) }
      notes[slot] = sheet.note
    }
    return notes
  }

  private func send(_ report: Report) {
    FileHandle.standardOutput.write(((try? JSONEncoder().encode(report)) ?? Data()) + [UInt8(ascii: "\n")])
  }
}

extension Victim {
  init?(arguments: [String]) {
    guard arguments.count == 4, ["--write", "--drain"].contains(arguments[0]), let launch = Int(arguments[3])
    else { return nil }
    self.init(
      directory: URL(fileURLWithPath: arguments[1]), server: arguments[2], launch: launch,
      isLast: arguments[0] == "--drain")
  }
}

extension Note: Comparable {
  static func < (lhs: Note, rhs: Note) -> Bool { (lhs.launch, lhs.number) < (rhs.launch, rhs.number) }
}
