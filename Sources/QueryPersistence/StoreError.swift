import Foundation
import QueryCore

/// Something that went wrong with a ``QueryStore``. The cache in memory goes on working.
public struct StoreError: Error, Sendable {
  /// A kind of problem. `catch StoreError.Kind.diskFull` matches an error by its kind.
  public struct Kind: Hashable, Sendable, CustomStringConvertible {
    /// The kind's name.
    public let description: String

    /// The disk has no room.
    public static let diskFull: Kind = Kind(description: "diskFull")
    /// The store's folder or file cannot be made, opened or written.
    public static let notWritable: Kind = Kind(description: "notWritable")
    /// Another process kept the file locked for too long.
    public static let locked: Kind = Kind(description: "locked")
    /// The file was damaged or deleted. A new one takes its place, with as much of the outbox as could be kept.
    public static let damaged: Kind = Kind(description: "damaged")
    /// A later release of the library wrote the file, which is left as it is.
    public static let newerFormat: Kind = Kind(description: "newerFormat")
    /// The system failed to read or write for another reason.
    public static let inputOutput: Kind = Kind(description: "inputOutput")
    /// A key, a value or a mutation cannot be saved as it is declared.
    public static let notEncodable: Kind = Kind(description: "notEncodable")
    /// A saved value or mutation no longer decodes.
    public static let notDecodable: Kind = Kind(description: "notDecodable")
    /// One value is larger than the whole size budget.
    public static let tooLarge: Kind = Kind(description: "tooLarge")
    /// A mutation's type was not among those given to `persist`.
    public static let unknownMutation: Kind = Kind(description: "unknownMutation")
    /// The mutation is safe in the outbox, and another process will send it. Do not submit it again.
    public static let leftForSender: Kind = Kind(description: "leftForSender")

    /// Whether `error` is a ``StoreError`` with this kind, also inside a `WrappingError`.
    public static func ~= (kind: Kind, error: any Error) -> Bool {
      error.unwrapped.contains { ($0 as? StoreError)?.kind == kind }
    }
  }

  /// The kind of problem.
  public let kind: Kind
  /// What happened and to what, for a developer to read.
  public let description: String

  package init(_ kind: Kind, _ description: String) {
    self.kind = kind
    self.description = description
  }

  init(wrapping error: any Error) {
    self =
      error as? StoreError ?? StoreError(QueryFileError.Kind.diskFull ~= error ? .diskFull : .inputOutput, "\(error)")
  }
}

extension StoreError: LocalizedError, CustomStringConvertible {
  /// The same as ``description``.
  public var errorDescription: String? { description }
}
