import Foundation
import QueryCore

/// A file as it was when its mutation was submitted. Taking hold of it is quick, and copying it is left for later.
struct SubmittedFile: Sendable {
  private enum Contents {
    case bytes(Data)
    case open(FileReader)
  }

  let original: URL
  private let contents: Contents

  init(_ file: QueryFile) throws {
    let reader = try FileReader(file.url)
    original = file.original
    contents = reader.size <= FileReader.smallSize ? .bytes(try reader.contents()) : .open(reader)
  }

  /// Every file in the key and the parameter of a mutation, once.
  static func all<Key: DurableMutationKey>(in key: Key, parameter: any Sendable) throws -> [SubmittedFile] {
    guard QueryFile.isInUse, let parameter = parameter as? Key.Parameter else { return [] }
    let found = Locked<[QueryFile]>([])
    let note = QueryFile.Visitor { file in found.withLock { $0.append(file) } }
    // What does not encode is refused as its row is made.
    QueryFile.$visitor.withValue(note) { _ = try? (JSON.encode(key), JSON.encode(parameter)) }
    var sources: [QueryFile: URL] = [:]
    return try found.withLock { $0 }.compactMap { file in
      guard let earlier = sources.updateValue(file.url, forKey: file) else { return try SubmittedFile(file) }
      guard earlier.path == file.url.path else {
        throw QueryFileError(.notWritable, file.original, "the mutation has two different files from that address")
      }
      return nil
    }
  }

  func write(to draft: DraftFile) throws {
    switch contents {
    case .bytes(let data):
      try draft.append(data)
    case .open(let reader):
      try draft.requireRoom(for: reader.size)
      for offset in reader.offsets { try draft.append(reader.chunk(at: offset)) }
    }
  }
}

/// The files of one durable mutation, from its submission or restoring until the client is done with it.
final class SubmittedFiles: MutationFiles {
  /// Runs a job on the store's queue after every change so far, and tells it whether the mutation is in the outbox.
  typealias AfterWrite = @Sendable (_ job: @escaping @Sendable (_ isSaved: Bool) throws -> Void) async throws -> Void

  let areReadable: Bool
  /// How many there were to copy.
  let count: Int

  private let folder: MutationFolder
  private let uncopied: Locked<Result<[SubmittedFile], any Error>>
  private let afterWrite: AfterWrite

  init(folder: MutationFolder, files: Result<[SubmittedFile], any Error>, afterWrite: @escaping AfterWrite) {
    let count = try? files.get().count
    self.areReadable = count != nil
    self.count = count ?? 0
    self.folder = folder
    self.uncopied = Locked(files)
    self.afterWrite = afterWrite
  }

  /// Copies the files and lets go of the originals. Call it on the store's queue, before the row is written.
  func save() throws { try uncopied.exchange(\.self, with: .success([])).get().forEach(folder.add) }

  /// Lets go of the originals and deletes the copies, as the row is not going to be written.
  func abandon() {
    uncopied.exchange(\.self, with: .success([]))
    folder.remove()
  }

  func copy(of original: URL) -> URL? { folder.copy(of: original) }

  func makeBodyURL() -> URL { folder.makeBodyURL() }

  func waitForCopies() async {
    if count > 0 { try? await afterWrite { _ in } }
  }

  func keep(_ file: QueryFile) async throws -> URL {
    if copy(of: file.original) == nil {
      let submitted = try SubmittedFile(file)
      try await afterWrite { [folder] isSaved in if isSaved { try folder.add(submitted) } }
    }
    // Without a copy, the mutation has left the outbox.
    guard let copy = copy(of: file.original) else { throw QueryError.cancelled }
    return copy
  }
}

extension PendingMutation {
  var submittedFiles: SubmittedFiles? { files as? SubmittedFiles }
}
