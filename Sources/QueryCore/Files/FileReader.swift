import Foundation

/// An open file, which stays readable if it is deleted or replaced meanwhile.
package final class FileReader: Sendable {
  /// Up to this many bytes are as well kept in memory.
  package static let smallSize: Int64 = 1 << 20
  private static let chunkSize: Int64 = 1 << 17

  package let url: URL
  /// Its size when it was opened.
  package let size: Int64
  /// Differs once the file has been written to or replaced.
  package let version: String

  private let descriptor: Int32

  package init(_ url: URL) throws {
    guard url.isFileURL else { throw QueryFileError(.notReadable, url, "its address is not a file URL") }
    // Opening a named pipe would otherwise wait for its writer.
    let descriptor = open(url.path, O_RDONLY | O_NONBLOCK | O_CLOEXEC)
    guard descriptor >= 0 else { throw QueryFileError(reading: url) }
    let status = Self.status(of: descriptor)
    guard status.st_mode & S_IFMT == S_IFREG else {
      close(descriptor)
      throw QueryFileError(.notReadable, url, "it is a folder, or something else than a file")
    }
    (self.url, self.descriptor, size, version) = (url, descriptor, Int64(status.st_size), status.version)
  }

  deinit { close(descriptor) }

  /// Where its chunks begin.
  package var offsets: StrideTo<Int64> { stride(from: 0, to: size, by: Int64.Stride(Self.chunkSize)) }

  /// Throws if the file has changed since it was opened, so that the chunks never mix two versions.
  package func chunk(at offset: Int64) throws -> Data {
    var chunk = Data(count: Int(min(size - offset, Self.chunkSize)))
    let count = chunk.withUnsafeMutableBytes { pread(descriptor, $0.baseAddress, $0.count, off_t(offset)) }
    guard count >= 0 else { throw QueryFileError(reading: url) }
    guard count == chunk.count, Self.status(of: descriptor).version == version else {
      throw QueryFileError(.notReadable, url, "it changed while it was being read")
    }
    return chunk
  }

  package func contents() throws -> Data { try offsets.reduce(into: Data()) { $0.append(try chunk(at: $1)) } }

  private static func status(of descriptor: Int32) -> stat {
    var status = stat()
    fstat(descriptor, &status)
    return status
  }
}

extension stat {
  fileprivate var version: String {
    #if canImport(Darwin)
      let modified = st_mtimespec
    #else
      let modified = st_mtim
    #endif
    return "\(st_ino) \(st_size) \(modified.tv_sec).\(modified.tv_nsec)"
  }
}
