import Foundation

/// A ``ServerID`` of any type of value. Only that conforms.
public protocol AnyServerID: Hashable, Codable, Sendable, CustomStringConvertible {}

/// A ``ServerID`` as the engine sees it.
protocol ResolvableID: AnyServerID {
  init(local: LocalID)

  /// Nil for a server's id.
  var localID: LocalID? { get }
}

extension ResolvableID {
  /// A server's id as it is kept, in memory and on disk. Nil for a local one.
  var serverJSON: Data? {
    guard localID == nil else { return nil }
    let encoder = JSONEncoder()
    encoder.outputFormatting = .sortedKeys
    return try? encoder.encode(self)
  }
}

/// The mutation that is to resolve a local id.
package struct CreateStatus: Equatable, Sendable {
  package let mutationID: UUID
  /// What its type is called, for messages.
  package let name: String
  /// Why it failed for good. Nil while it may yet succeed.
  package var failure: String?
  /// The server may have applied it, although it failed or has yet to succeed.
  package var isInDoubt: Bool

  package init(mutationID: UUID, name: String, failure: String? = nil, isInDoubt: Bool) {
    self.mutationID = mutationID
    self.name = name
    self.failure = failure
    self.isInDoubt = isInDoubt
  }
}
