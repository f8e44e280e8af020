import Foundation

/// Something that happened to a mutation.
public struct MutationEvent: Sendable {
  /// The kinds of event. Later releases may add more.
  public struct Kind: Sendable, Hashable, CustomStringConvertible {
    /// The mutation was submitted, and its edits are on screen.
    public static var submitted: Self { Self(description: "submitted") }
    /// A try started.
    public static var sent: Self { Self(description: "sent") }
    /// A try failed, and another will follow.
    public static var retrying: Self { Self(description: "retrying") }
    /// It is waiting for the network.
    public static var paused: Self { Self(description: "paused") }
    /// It succeeded.
    public static var succeeded: Self { Self(description: "succeeded") }
    /// It failed for good.
    public static var failed: Self { Self(description: "failed") }
    /// It was cancelled, superseded or cleared.
    public static var cancelled: Self { Self(description: "cancelled") }

    /// The kind in a word.
    public let description: String
  }

  /// What happened.
  public let kind: Kind
  /// The mutation at that moment.
  public let mutation: PendingMutation
  /// When it happened.
  public let date: Date
  /// What a failed try threw.
  public let error: (any Error)?
}
