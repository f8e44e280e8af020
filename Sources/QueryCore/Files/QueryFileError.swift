import Foundation

/// A file that could not be uploaded or downloaded, for a reason on this device.
public struct QueryFileError: Error, Sendable {
  /// A kind of problem. `catch QueryFileError.Kind.diskFull` matches an error by its kind.
  public struct Kind: Hashable, Sendable, CustomStringConvertible {
    /// The kind's name.
    public let description: String

    /// The file is missing, is a folder, may not be read, or changed while it was being read.
    public static let notReadable: Kind = Kind(description: "notReadable")
    /// The file, or a copy of it, cannot be written.
    public static let notWritable: Kind = Kind(description: "notWritable")
    /// The disk has no room for the file, or for a copy of it.
    public static let diskFull: Kind = Kind(description: "diskFull")

    /// Whether `error` is a ``QueryFileError`` with this kind, also inside a ``WrappingError``.
    public static func ~= (kind: Kind, error: any Error) -> Bool {
      error.unwrapped.contains { ($0 as? QueryFileError)?.kind == kind }
    }
  }

  /// The kind of problem.
  public let kind: Kind
  /// The file that was to be sent, or the download's destination.
  public let url: URL
  /// What happened, with the file's name.
  public let description: String

  package init(_ kind: Kind, _ url: URL, _ reason: String) {
    self.kind = kind
    self.url = url
    description =
      "The file \"\(url.lastPathComponent)\" cannot be \(kind == .notReadable ? "read" : "saved"): \(reason)."
  }

  /// The failure of the system call that has just returned.
  init(reading url: URL, code: Int32 = errno) { self.init(.notReadable, url, String(cString: strerror(code))) }

  init(writing url: URL, code: Int32 = errno) {
    self.init([ENOSPC, EDQUOT, EFBIG].contains(code) ? .diskFull : .notWritable, url, String(cString: strerror(code)))
  }

  /// A failure of `FileManager`.
  package init(writing url: URL, _ error: any Error) {
    let isFull = (error as? CocoaError)?.code == .fileWriteOutOfSpace
    self.init(
      isFull ? .diskFull : .notWritable, url,
      error.localizedDescription.trimmingCharacters(in: CharacterSet(charactersIn: ".")))
  }
}

extension QueryFileError: LocalizedError, CustomStringConvertible, RetryAdvising {
  /// The same as ``description``.
  public var errorDescription: String? { description }

  /// Trying again at once cannot help.
  public var retryAdvice: RetryAdvice { .permanent }
}

extension QueryFileError: SendFailure {
  /// A durable mutation waits for room as it waits for the network.
  package var sendOutcome: SendOutcome { kind == .diskFull ? .notSent(reason: description) : .refused }
}
