/// What one observer shows of an entry.
struct ObservedState: Sendable {
  static let idle: ObservedState = ObservedState(.empty, data: nil, flags: [])

  let entry: EntryState
  /// After `select`, and perhaps a placeholder.
  let data: AnyValue?
  let status: QueryStatus
  let flags: Properties

  /// `flags` holds those that depend on the observer; the ones that follow from the entry are added.
  init(_ entry: EntryState, data: AnyValue?, flags: Properties) {
    let status: QueryStatus = entry.status(showingData: data != nil)
    var flags: Properties = flags
    flags.insert(.isLoading, if: status == .loading)
    flags.insert(.isPending, if: status == .loading || status == .idle)
    flags.insert(.isSuccess, if: status == .success)
    flags.insert(.isPaused, if: entry.fetchStatus == .paused)
    if entry.fetchStatus == .fetching {
      flags.formUnion(.isFetching)
      flags.insert(.isRefetching, if: entry.shown.base != nil && entry.intent?.direction == nil)
      for intent in entry.queuedIntents + [entry.intent] {
        flags.insert(.isFetchingNextPage, if: intent == .page(.next))
        flags.insert(.isFetchingPreviousPage, if: intent == .page(.previous))
      }
    }
    if let intent: FetchIntent = entry.failure?.intent {
      flags.formUnion(.isError)
      flags.insert(.isRefetchError, if: entry.shown.base != nil && intent.direction == nil)
      flags.insert(.isFetchNextPageError, if: intent == .page(.next))
      flags.insert(.isFetchPreviousPageError, if: intent == .page(.previous))
    }
    self.entry = entry
    self.data = data
    self.status = status
    self.flags = flags
  }

  @inline(__always)
  func changes(since old: ObservedState) -> Properties {
    var changes: Properties = flags.symmetricDifference(old.flags)
    let hasNewFailure: Bool = entry.failure !== old.entry.failure
    changes.insert([.data, .phase], if: data !== old.data)
    changes.insert(.error, if: hasNewFailure)
    changes.insert(.status, if: status != old.status)
    changes.insert(.phase, if: data == nil && (hasNewFailure || status != old.status))
    changes.insert(.fetchStatus, if: entry.fetchStatus != old.entry.fetchStatus)
    changes.insert(.failures, if: hasNewFailure || entry.failureCount != old.entry.failureCount)
    changes.insert(.dataUpdatedAt, if: entry.updatedOn != old.entry.updatedOn)
    return changes
  }
}
