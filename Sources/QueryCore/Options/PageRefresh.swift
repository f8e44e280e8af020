/// How a list that is loaded page by page is refreshed: on appearing, in the foreground, on reconnecting, by a poll and by
/// `refetch()`. A list that has been invalidated always reloads every page.
public struct PageRefresh: Hashable, Sendable {
  private enum Policy { case all, firstPage, merge }

  /// Reloads every page that is held, in order. This is the default.
  public static var all: Self { Self(policy: .all) }

  /// Loads the initial page, and drops the rest.
  public static var firstPage: Self { Self(policy: .firstPage) }

  /// Loads the initial page, and keeps the rest below it, with a ``PageGap`` between them if they do not meet.
  ///
  /// It needs pages that are ``RowContainer``s, and cursors rather than offsets. Otherwise it acts as ``all``.
  public static var merge: Self { Self(policy: .merge) }

  private let policy: Policy
}
