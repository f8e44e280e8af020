import Foundation

/// Where an archive has put the files of one durable mutation.
package protocol FileCopies: Sendable {
  /// Nil if it has no copy of that file.
  func copy(of original: URL) -> URL?
}

/// The files of a durable mutation that the client holds.
package protocol MutationFiles: FileCopies {
  /// False if one could not be opened, for which the archive is going to reject the mutation.
  var areReadable: Bool { get }

  /// Returns once the files of its key and parameter have been copied, or that has failed. Call it after the mutation has
  /// been recorded.
  func waitForCopies() async

  /// Copies a further file, unless it has a copy, and returns the copy.
  func keep(_ file: QueryFile) async throws -> URL

  /// An address for the body of one try. What is left there goes with the next try, or with the mutation.
  func makeBodyURL() -> URL
}

extension QueryFile {
  /// The files of the durable mutation that the current task is sending or encoding.
  package static var mutationFiles: (any MutationFiles)? { copies as? any MutationFiles }
}
