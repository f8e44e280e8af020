import Foundation

/// Knows what has become of each local id, and which entries have one in their keys.
final class LocalIDRegistry {
  /// What some local ids mean for a mutation or a query that holds them.
  enum Verdict: Equatable {
    case proceed
    case wait
    case fail(QueryError)
  }

  let resolved: ResolvedIDs
  /// An id stays here until its create has settled, which is a moment after it is resolved.
  var creates: [LocalID: CreateStatus] = [:]
  /// The edits of the creates that have been sent, each with the types in which its row is shown.
  var sentCreates: [LocalID: (edits: EditSet, rowTypes: [Any.Type])] = [:]

  private let index: EntryIndex
  private var holders: [LocalID: Set<Entry>] = [:]

  init(resolved: ResolvedIDs, index: EntryIndex) {
    self.resolved = resolved
    self.index = index
  }

  /// Whether what holds the id may be sent.
  func isReady(_ id: LocalID) -> Bool { creates[id] == nil && resolved.contains(id) }

  /// With `expectsCreates`, an id that is unknown is waited for.
  func verdict(on ids: Set<LocalID>, expectsCreates: Bool = false) -> Verdict {
    var verdict = Verdict.proceed
    for id in ids where !isReady(id) {
      if let failure = creates[id]?.failure { return .fail(.unresolvedID(because: failure)) }
      guard creates[id] != nil || expectsCreates else { return .fail(.unresolvedID) }
      verdict = .wait
    }
    return verdict
  }

  /// False if the id was resolved already.
  func resolve(_ id: LocalID, to json: Data) -> Bool {
    defer { index.didResolve(id, in: resolved) }
    return resolved.add(json, for: id)
  }

  /// One account's ids mean nothing to the next.
  func forgetResolutions() {
    // An entry under the server's id would otherwise wait for the local one, or fail for want of it.
    for (id, entries) in holders where resolved.contains(id) {
      for entry in entries { entry.details.localIDs.remove(id) }
      holders[id] = nil
    }
    index.resolvedIDs = nil
    resolved.removeAll()
  }

  // MARK: Entries

  func entries(holding id: LocalID) -> Set<Entry> { holders[id] ?? [] }

  func add(_ ids: Set<LocalID>, to entry: Entry) {
    entry.details.localIDs.formUnion(ids)
    for id in ids { holders[id, default: []].insert(entry) }
  }

  func didEvict(_ entry: Entry) {
    guard !holders.isEmpty, let ids = entry.existingDetails?.localIDs else { return }
    for id in ids {
      holders[id]?.remove(entry)
      if holders[id]?.isEmpty == true { holders[id] = nil }
    }
  }
}
