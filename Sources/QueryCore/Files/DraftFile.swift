import Foundation

/// A file that is being written. Releasing it deletes it, unless it has been moved to a place of its own.
package final class DraftFile: Sendable {
  package let url: URL

  /// The app's file, which errors name.
  private let subject: URL
  private let descriptor: Int32

  /// Makes an empty file at `url`, by default among the temporary files, which the system deletes if the app is killed.
  package init(at url: URL? = nil, for subject: URL) throws {
    let url = url ?? FileManager.default.temporaryDirectory.appendingPathComponent("SwiftUIQuery-\(UUID())")
    let descriptor = open(url.path, O_WRONLY | O_CREAT | O_EXCL | O_CLOEXEC, 0o600)
    guard descriptor >= 0 else { throw QueryFileError(writing: subject) }
    (self.url, self.subject, self.descriptor) = (url, subject, descriptor)
  }

  deinit {
    close(descriptor)
    unlink(url.path)
  }

  /// Throws at once if the disk has no room for `size` bytes, rather than after filling it.
  package func requireRoom(for size: Int64) throws {
    let attributes = try? FileManager.default.attributesOfFileSystem(forPath: url.path)
    guard let free = (attributes?[.systemFreeSize] as? NSNumber)?.int64Value, free < size else { return }
    throw QueryFileError(.diskFull, subject, "the disk has no room for \(size) bytes")
  }

  package func append(_ data: Data) throws {
    var rest = data
    while !rest.isEmpty {
      let count = rest.withUnsafeBytes { write(descriptor, $0.baseAddress, $0.count) }
      guard count >= 0 else { throw QueryFileError(writing: subject) }
      rest = rest.dropFirst(count)
    }
  }

  /// Returns once what has been written would survive a power cut.
  package func synchronize() throws {
    guard fsync(descriptor) == 0 else { throw QueryFileError(writing: subject) }
  }

  /// Puts the file in the place of `destination` in one step, so that this is never seen in part.
  package func move(to destination: URL) throws {
    // Only a move within one volume is a single step, so the file first comes to the destination's folder.
    let neighbour = destination.deletingLastPathComponent().appendingPathComponent(".\(UUID())")
    defer { unlink(neighbour.path) }
    do { try FileManager.default.moveItem(atPath: url.path, toPath: neighbour.path) } catch {
      throw QueryFileError(writing: subject, error)
    }
    guard rename(neighbour.path, destination.path) == 0 else { throw QueryFileError(writing: subject) }
  }

  /// Makes the folder that `url` is to be in.
  package static func makeFolder(of url: URL, for subject: URL) throws {
    let folder = url.deletingLastPathComponent().path
    do { try FileManager.default.createDirectory(atPath: folder, withIntermediateDirectories: true) } catch {
      throw QueryFileError(writing: subject, error)
    }
  }
}
