import Foundation

/// Something that went wrong with a ``QueryStore``. The cache in memory goes on working.
public struct StoreError: Error, Sendable {
  /// A kind of problem. `catch StoreError.Code.diskFull` matches an error by its code.
  public struct Code: Hashable, Sendable, CustomStringConvertible {
    /// The code's name.
    public let description: String

    /// The disk has no room.
    public static let diskFull: Code = Code(description: "diskFull")
    /// The store's folder or file cannot be made, opened or written.
    public static let notWritable: Code = Code(description: "notWritable")
    /// Another process kept the file locked for too long.
    public static let locked: Code = Code(description: "locked")
    /// The file was damaged. It has been set aside, and a new one takes its place.
    public static let damaged: Code = Code(description: "damaged")
    /// A later release of the library wrote the file, which is left as it is.
    public static let newerFormat: Code = Code(description: "newerFormat")
    /// The system failed to read or write for another reason.
    public static let inputOutput: Code = Code(description: "inputOutput")
    /// A key, a value or a mutation cannot be saved as it is declared.
    public static let notEncodable: Code = Code(description: "notEncodable")
    /// A saved value or mutation no longer decodes.
    public static let notDecodable: Code = Code(description: "notDecodable")
    /// One value is larger than the whole size budget.
    public static let tooLarge: Code = Code(description: "tooLarge")
    /// A mutation's type was not among those given to `persist`.
    public static let unknownMutation: Code = Code(description: "unknownMutation")
    /// The mutation is safe in the outbox, and another process will send it. Do not submit it again.
    public static let leftForSender: Code = Code(description: "leftForSender")

    /// Whether `error` is a ``StoreError`` with this code.
    public static func ~= (code: Code, error: any Error) -> Bool { (error as? StoreError)?.code == code }
  }

  /// The kind of problem.
  public let code: Code
  /// What happened and to what, for a developer to read.
  public let description: String

  package init(_ code: Code, _ description: String) {
    self.code = code
    self.description = description
  }

  init(wrapping error: any Error) {
    self = error as? StoreError ?? StoreError(.inputOutput, "\(error)")
  }
}

extension StoreError: LocalizedError, CustomStringConvertible {
  /// The same as ``description``.
  public var errorDescription: String? { description }
}
