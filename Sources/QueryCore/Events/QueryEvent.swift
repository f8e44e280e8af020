import Foundation

/// Something that happened to a cache entry.
public struct QueryEvent: Sendable {
  /// The kinds of event. Later releases may add more.
  public struct Kind: Sendable, Hashable, CustomStringConvertible {
    /// The entry was created.
    public static var added: Self { Self(description: "added") }
    /// The entry was removed or collected.
    public static var removed: Self { Self(description: "removed") }
    /// The entry was reset, or was removed but stays, empty, for its observers.
    public static var reset: Self { Self(description: "reset") }
    /// The app wrote the entry's data.
    public static var dataSet: Self { Self(description: "data set") }
    /// The entry was invalidated.
    public static var invalidated: Self { Self(description: "invalidated") }
    /// An observer arrived, left, or was hidden or shown.
    public static var observersChanged: Self { Self(description: "observers changed") }
    /// A fetch started.
    public static var fetchStarted: Self { Self(description: "fetch started") }
    /// A try failed, and another will follow.
    public static var fetchRetrying: Self { Self(description: "fetch retrying") }
    /// The fetch is waiting for the network.
    public static var fetchPaused: Self { Self(description: "fetch paused") }
    /// The fetch's answer is in the cache.
    public static var fetchSucceeded: Self { Self(description: "fetch succeeded") }
    /// The fetch failed for good.
    public static var fetchFailed: Self { Self(description: "fetch failed") }
    /// The fetch was cancelled or restarted, or a mutation outdated its answer.
    public static var fetchCancelled: Self { Self(description: "fetch cancelled") }

    /// The kind in a word or two.
    public let description: String
  }

  /// What happened.
  public let kind: Kind
  /// The entry at that moment.
  public let query: CachedQuery
  /// When it happened.
  public let date: Date
  /// Why the fetch started, for its start and its end.
  public let cause: FetchCause?
  /// What a failed try threw.
  public let error: (any Error)?
}
