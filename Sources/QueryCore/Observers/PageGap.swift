import Foundation

/// Rows that lie between two loaded parts of a list, after a refresh with ``PageRefresh/merge``.
///
/// It stays the same gap while it is being filled, a page at a time.
public struct PageGap: Hashable, Identifiable, Sendable {
  /// Names the gap, also after a relaunch.
  public let id: UUID
}

/// A list's gaps at one moment.
struct GapList: Equatable, Sendable {
  /// From the top down.
  private(set) var all: [PageGap] = []
  private var byRowAbove: [RowKey: PageGap] = [:]

  /// Nil if it has none. Calls app code.
  init?(in revision: Revision) {
    for index in revision.parts.indices.dropLast() {
      guard let id = revision.parts[index].gapID else { continue }
      all.append(PageGap(id: id))
      // Of gaps with no row between them, the upper is filled first.
      if let row = revision.lastRow(upToPart: index), byRowAbove[row] == nil { byRowAbove[row] = PageGap(id: id) }
    }
    if all.isEmpty { return nil }
  }

  /// The row may be of another type than the cached ones, after a `select`.
  func gap(afterRowWithID id: AnyHashable) -> PageGap? { byRowAbove.first { $0.key.id == id }?.value }
}

extension QuerySnapshot {
  /// The gaps in the list, from the top down.
  public var gaps: [PageGap] { state.gaps?.value.all ?? [] }

  /// The gap that follows a row, if there is one.
  public func gap(after row: some Identifiable) -> PageGap? { state.gaps?.value.gap(afterRowWithID: row.id) }

  /// Whether a page is being fetched into the gap, or waits for a running fetch.
  public func isFilling(_ gap: PageGap) -> Bool { state.entry.fetch?.gapsBeingFilled.contains(gap.id) ?? false }

  /// Why the last fetch failed, if it was of a page for this gap and none is on its way.
  public func error(filling gap: PageGap) -> (any Error)? {
    state.entry.failure?.intent == .gap(gap.id) && !isFilling(gap) ? error : nil
  }
}

extension FetchActivity {
  var gapsBeingFilled: [UUID] {
    (queuedIntents + [intent]).compactMap { if case .gap(let id) = $0 { id } else { nil } }
  }
}
