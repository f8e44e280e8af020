import Foundation

/// An error that knows how far a mutation's try got. Any other error counts as a refusal.
package protocol SendFailure: Error {
  var sendOutcome: SendOutcome { get }
  /// What the server said, with credentials hidden, for the outbox to keep.
  var serverReply: (status: Int, body: Data)? { get }
}

extension SendFailure {
  package var serverReply: (status: Int, body: Data)? { nil }
}

/// What is known of a try that failed.
package enum SendOutcome: Equatable, Sendable {
  /// The request never reached the server, for a reason that a user can be shown.
  case notSent(reason: String)
  /// The server may or may not have applied it.
  case unknown
  /// The server is busy with a request that clashes with this one, which may be an earlier try of the same mutation.
  case conflict
  /// The server did not apply it.
  case refused
}

extension Error {
  /// This error, or else the one that it wraps, as a failure to send.
  package var sendFailure: (any SendFailure)? {
    unwrapped.lazy.compactMap { $0 as? any SendFailure ?? $0.bridgedFailure }.first
  }

  /// On Apple's systems a `URLError` is thrown as an `NSError`, which has none of its conformances.
  private var bridgedFailure: (any SendFailure)? {
    let bridged = self as NSError
    let code = bridged.domain == NSURLErrorDomain ? URLError.Code(rawValue: bridged.code) : nil
    return code.flatMap { URLError($0) as? any SendFailure }
  }
}

extension Error {
  /// The error as a sentence, which is all of it that outlives a launch.
  package var reasonText: String { (self as? any LocalizedError)?.errorDescription ?? "\(self)" }
}
