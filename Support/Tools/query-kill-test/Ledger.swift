import Foundation
import LoopbackServer
import QueryCore

struct Tally {
  var kills: Int = 0
  /// Mutations that were saved and never applied, and saved values that a relaunch did not find.
  var lost: Int = 0
  /// Mutations that were applied again, having come with another idempotency key or with one that is ignored.
  var duplicated: Int = 0
  /// Failed checks of the file, problems that the store reported, mutations applied out of order or with other
  /// bytes or ids, and files left behind.
  var corrupt: Int = 0
  var applied: Int = 0
  /// Those among them that were created under a local id.
  var created: Int = 0
  var replayed: Int = 0
  /// Creates that `alreadyApplied` found.
  var found: Int = 0
  var restored: Int = 0
}

/// The server, which applies each idempotency key once or ignores it, and the record of what the victim was told is safe.
actor Ledger {
  private(set) var tally: Tally = Tally()
  private var random: SplitMix
  private var keys: Set<String> = []
  private var applied: Set<Note> = []
  private var lastOfScope: [Int: Note] = [:]
  /// What must be applied in the end: all that was flushed, and all that was ever sent.
  private var owed: Set<Note> = []
  private var itemIDs: [Note: Int] = [:]
  private var launch: Int = 0
  private var savedSheets: [Int: Note] = [:]

  init(seed: UInt64) { random = SplitMix(state: seed) }

  /// Now and then it fails before applying, or drops the connection after.
  func respond(to request: LoopbackServer.Request) -> LoopbackServer.Response {
    if (request.target + String(decoding: request.body.prefix(1000), as: UTF8.self)).contains("local-id-") {
      fail(\.corrupt, "\(request.target) came with a local id")
    }
    // A kill can cut a request short.
    guard let note = Note(request) else { return LoopbackServer.Response(status: 400) }
    if request.method == "GET" {
      if itemIDs[note] != nil { tally.found += 1 }
      return item(of: note)
    }
    // No app can know of a create that lands after `alreadyApplied` has said no, so a dead launch's comes too late.
    if let sender = request.query["sender"], sender != "\(launch)" { return LoopbackServer.Response(status: 400) }
    checkIDs(in: request, of: note)
    if note.hasPhoto, request.body != note.form(idempotencyKey: request.header("Idempotency-Key") ?? "") {
      fail(\.corrupt, "\(note) came with other bytes than were submitted")
    }
    owed.insert(note)
    let luck = Int.random(in: 0..<20, using: &random)
    if luck == 0 { return LoopbackServer.Response(status: 503) }
    if keys.insert(request.header("Idempotency-Key") ?? UUID().uuidString).inserted || note.hasKeyIgnored {
      apply(note)
    } else {
      tally.replayed += 1
    }
    if luck == 1 { return .dropped }
    return note.isItem ? item(of: note) : LoopbackServer.Response(status: 204)
  }

  func willStart(launch: Int) { self.launch = launch }

  func hear(_ report: Report) {
    switch report {
    case .opened(let sheets, let outboxCount):
      tally.restored += outboxCount
      for (slot, saved) in savedSheets where sheets[slot].map({ $0 < saved }) ?? true {
        fail(\.lost, "the value of \(saved) was flushed, and is gone")
      }
      savedSheets = sheets
    case .saved(let note):
      owed.insert(note)
      savedSheets[note.number % SheetKey.count] = note
    case .problem(let problem):
      fail(\.corrupt, problem)
    }
  }

  func countKill() { tally.kills += 1 }

  /// Call when a store has sent all that it has.
  func closeBooks() {
    for note in owed.subtracting(applied).sorted() { fail(\.lost, "\(note) was never applied") }
    (owed, savedSheets) = ([], [:])
  }

  func fail(_ count: WritableKeyPath<Tally, Int> & Sendable, _ reason: String) {
    tally[keyPath: count] += 1
    print("after \(tally.kills) kills: \(reason)")
  }

  private func item(of note: Note) -> LoopbackServer.Response {
    let item = itemIDs[note].map { Item(id: ServerID($0), note: note, parent: nil) }
    return (try? .encoding(item)) ?? LoopbackServer.Response(status: 500)
  }

  private func checkIDs(in request: LoopbackServer.Request, of note: Note) {
    var isRight = true
    if note.hasPhoto {
      let item = itemIDs[Note(launch: note.launch, number: note.number - 1)]
      isRight = item != nil && request.query["item"].flatMap(Int.init) == item
    } else if let sent: SentItem = try? request.decode() {
      isRight = sent.id == nil && sent.parent.map { itemIDs[$0.note] == $0.id } != false
    }
    if !isRight { fail(\.corrupt, "\(note) came with another id than the server gave") }
  }

  private func apply(_ note: Note) {
    tally.applied += 1
    guard applied.insert(note).inserted else { return fail(\.duplicated, "\(note) was applied twice") }
    if note.isItem {
      tally.created += 1
      itemIDs[note] = tally.created
    }
    if let last = lastOfScope[note.scope], note < last { fail(\.corrupt, "\(note) was applied after \(last)") }
    lastOfScope[note.scope] = note
  }
}

struct SplitMix: RandomNumberGenerator {
  var state: UInt64

  mutating func next() -> UInt64 {
    state &+= 0x9E37_79B9_7F4A_7C15
    var mixed = (state ^ (state >> 30)) &* 0xBF58_476D_1CE4_E5B9
    mixed = (mixed ^ (mixed >> 27)) &* 0x94D0_49BB_1331_11EB
    return mixed ^ (mixed >> 31)
  }
}
