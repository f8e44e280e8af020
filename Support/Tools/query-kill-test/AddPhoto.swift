import Foundation
import LoopbackServer
import QueryHTTP
import QueryPersistence

/// A note that goes as a form, for the item before it, with a file whose original is deleted as soon as it has been submitted.
struct AddPhoto: HttpMutationKey, DurableMutationKey {
  struct Input: Codable {
    let note: Note
    let item: ServerID<Int>
    let photo: QueryFile
  }

  typealias Result = NoContent
  static let persistentName: String = "add-photo"

  var url: String { "/photos" }
  var retryLimit: Int { 100 }
  var retryDelay: Duration { .milliseconds(2) }

  func url(for input: Input) -> String {
    "\(url)?launch=\(input.note.launch)&number=\(input.note.number)&item=\(input.item)"
  }
  func scope(for input: Input) -> MutationScope { AddNote().scope(for: input.note) }
  func bodyData(for input: Input) -> MultipartForm { [.file("photo", input.photo)] }

  @MainActor static func submit(_ note: Note, to client: QueryClient, writingIn directory: URL) throws {
    let url = directory.deletingLastPathComponent().appendingPathComponent("photo.jpg")
    try FileManager.default.createDirectory(at: directory, withIntermediateDirectories: true)
    try note.photo.write(to: url)
    let item = client.getQueryData(key: LastItem(), as: Link.self)?.id ?? 0
    MutationObserver(client: client, key: AddPhoto()).mutate(
      parameter: Input(note: note, item: item, photo: QueryFile(url)))
    try FileManager.default.removeItem(at: url)
  }
}

extension Note {
  var hasPhoto: Bool { number % 5 == 1 }

  /// Every other one is large enough to be sent from disk.
  var photo: Data {
    Data("\(launch).\(number)".utf8) + Data(repeating: UInt8(number % 256), count: number % 2 == 1 ? 1_500_000 : 1000)
  }

  /// The note in a request's query or body.
  init?(_ request: LoopbackServer.Request) {
    if let launch = request.query["launch"].flatMap(Int.init), let number = request.query["number"].flatMap(Int.init) {
      self.init(launch: launch, number: number)
    } else {
      guard let note = (try? request.decode()) ?? (try? request.decode() as SentItem)?.note else { return nil }
      self = note
    }
  }

  /// The form that every try has to send, byte for byte.
  func form(idempotencyKey: String) -> Data {
    let boundary = "--boundary-\(idempotencyKey)"
    let fields = "Content-Disposition: form-data; name=\"photo\"; filename=\"photo.jpg\"\r\nContent-Type: image/jpeg"
    return Data("\(boundary)\r\n\(fields)\r\n\r\n".utf8) + photo + Data("\r\n\(boundary)--\r\n".utf8)
  }
}
