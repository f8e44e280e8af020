import Foundation
import QueryPersistence

/// What the inspector can do to one entry.
package enum EntryAction: String, CaseIterable {
  case refetch = "Refetch"
  case invalidate = "Invalidate"
  case reset = "Reset"
  case remove = "Remove"
  case forceLoading = "Force loading"
  case forceError = "Force error"
  case restore = "Restore"

  package func applies(to entry: EntryRow) -> Bool {
    switch self {
    case .forceLoading: entry.state != .forcedLoading
    case .forceError: entry.state != .forcedError
    case .restore: entry.forced != nil
    case .refetch, .invalidate, .reset, .remove: true
    }
  }
}

extension InspectorModel {
  package func perform(_ action: EntryAction, on entry: EntryRow) {
    recorder.record(
      Activity(
        date: client.environment.time.date, subject: "query \(entry.title)",
        summary: "inspector: \(action.rawValue.lowercased())"))
    let filter: QueryFilter = .entry(entry.query)
    let earlier = forced.removeValue(forKey: entry.id)
    if let earlier, [.refetch, .invalidate, .restore].contains(action) { earlier.lift(in: client) }
    switch action {
    case .refetch: client.spawn { [client] in await client.refetchQueries(filter: filter) }
    case .invalidate: client.spawn { [client] in await client.invalidateQueries(filter: filter) }
    case .reset: client.resetQueries(filter: filter)
    case .remove: client.removeQueries(filter: filter)
    case .forceLoading, .forceError:
      forced[entry.id] = ForcedState(entry.query, isError: action == .forceError, replacing: earlier, in: client)
    case .restore: break
    }
    refresh()
  }

  /// Cancels a mutation, unless it is being sent.
  package func cancel(_ mutation: MutationRow) {
    client.mutationCache.cancel(filter: .where { [id = mutation.id] in $0.id == id })
  }

  package func retry(_ item: MutationRow) { client.store?.retry(item.id) }

  package func discard(_ item: MutationRow) { client.store?.discard(item.id) }

  package func clearTimeline() {
    recorder.clear()
    refresh()
  }
}
