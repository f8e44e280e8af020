/// What one observer shows of an entry.
struct ObservedState: Sendable {
  static let idle: ObservedState = ObservedState(.empty, data: nil, flags: [])

  let entry: EntrySnapshot
  /// After `select`, and perhaps a placeholder.
  let data: AnyValue?
  let status: QueryStatus
  var flags: Properties
  /// Nil unless it is a list with gaps.
  var gaps: Box<GapList>?

  /// `flags` holds those that depend on the observer; the ones that follow from the entry are added.
  init(_ entry: EntrySnapshot, data: AnyValue?, flags: Properties) {
    let status = entry.status(showingData: data != nil)
    var flags = flags
    flags.insert(.isLoading, if: status == .loading)
    flags.insert(.isPending, if: status == .loading || status == .idle)
    flags.insert(.isSuccess, if: status == .success)
    flags.insert(.isPaused, if: entry.fetchStatus == .paused)
    if let fetch = entry.fetch, fetch.status == .fetching {
      flags.formUnion(.isFetching)
      flags.insert(.isRefetching, if: entry.hasData && !fetch.intent.addsPage)
      for intent in fetch.queuedIntents + [fetch.intent] {
        flags.insert(.isFetchingNextPage, if: intent == .page(.next))
        flags.insert(.isFetchingPreviousPage, if: intent == .page(.previous))
      }
    }
    if let intent = entry.failure?.intent {
      flags.formUnion(.isError)
      flags.insert(.isRefetchError, if: entry.hasData && !intent.addsPage)
      flags.insert(.isFetchNextPageError, if: intent == .page(.next))
      flags.insert(.isFetchPreviousPageError, if: intent == .page(.previous))
    }
    self.entry = entry
    self.data = data
    self.status = status
    self.flags = flags
  }

  func changes(since old: ObservedState) -> Properties {
    var changes = flags.symmetricDifference(old.flags)
    let hasNewFailure = entry.failure !== old.entry.failure
    changes.insert([.data, .phase], if: data !== old.data)
    changes.insert(.error, if: hasNewFailure)
    changes.insert(.status, if: status != old.status)
    changes.insert(.phase, if: data == nil && (hasNewFailure || status != old.status))
    changes.insert(.fetchStatus, if: entry.fetchStatus != old.entry.fetchStatus)
    changes.insert(.failures, if: hasNewFailure || entry.failureCount != old.entry.failureCount)
    changes.insert(.dataUpdatedAt, if: entry.updatedOn != old.entry.updatedOn)
    changes.insert(.partialData, if: entry.partial !== old.entry.partial)
    changes.insert(.progress, if: entry.fetch?.progress != old.entry.fetch?.progress)
    if gaps != nil || old.gaps != nil {
      let isFillingOthers = entry.fetch?.gapsBeingFilled ?? [] != old.entry.fetch?.gapsBeingFilled ?? []
      changes.insert(.gaps, if: gaps?.value != old.gaps?.value || hasNewFailure || isFillingOthers)
    }
    return changes
  }
}
