/// The one table that says whether an arrival enters its entry, and what it changes there besides the value.
enum ArrivalRules {
  enum Decision {
    case commit
    /// It may or may not hold a mutation's change, so it waits, and is decided again when that has settled or paused.
    case hold
    case drop
  }

  /// An entry's state, as it bears on one arrival.
  struct Situation {
    enum Contents {
      case empty
      /// Empty, and its observers' initial data is known to be wrong.
      case emptied
      case data
    }

    /// The gravest thing that has happened to the entry since the arrival's stamp.
    enum History: Comparable {
      case unchanged
      case invalidated
      /// A mutation of it has succeeded, or may have.
      case mutated
      /// It has been given a value that is known to be later.
      case overwritten
    }

    /// How far the most advanced of the mutations that edit the entry has got.
    enum Edits: Comparable {
      /// It has edits, but they leave this arrival alone, as a row's edit leaves the lists without that row.
      case unrelated
      case none
      case unsent
      /// One has been tried, and waits for the network.
      case paused
      /// The server may apply one at any moment.
      case inFlight
    }

    let contents: Contents
    let history: History
    let edits: Edits
    /// A refetch will start as soon as the edits have settled.
    let isRefetchDue: Bool
  }

  static func decide(_ origin: Arrival.Origin, in situation: Situation) -> Decision {
    switch (origin, situation.contents, situation.history, situation.edits) {
    // The app's own word always counts, unless an updater has lost a race, and must run again.
    case (.write, _, _, _), (.reset, _, _, _): .commit
    case (.update, _, .overwritten, _), (.merge, _, .overwritten, _): .drop
    case (.update, _, _, _), (.merge, _, _, _): .commit

    // These fill an entry, and never replace data.
    case (.saved, .empty, _, _), (.saved, .emptied, _, _), (.initialData, .empty, _, _): .commit
    case (.saved, _, _, _), (.initialData, _, _, _): .drop

    // Of two mutations that were with the server together, neither reply is known to be the later.
    case (.reply, _, .mutated..., _), (.reply, _, _, .paused...): .drop
    case (.reply, _, _, _): .commit

    // What is left is an answer or a page. Under an edit that it already holds, it would show that change twice.
    case (_, _, _, .unrelated): .commit
    case (_, _, _, .inFlight): .hold
    // It may predate a confirmed change. Holding it keeps the fetch, and so its callers, for the refetch to take over.
    case (_, _, .mutated..., _): situation.isRefetchDue ? .hold : .drop
    case (_, _, _, _): .commit
    }
  }

  /// What a committed value changes besides itself.
  struct Consequences {
    enum EndedEdits {
      case none
      /// The value is later than the edits that the server has confirmed, so it has what they stood for.
      case allConfirmed
      /// These have become part of the value.
      case absorbed([Layer])
    }

    /// The entry's mark afterwards, or nil to leave that, its age and its error as they are.
    let mark: Mark?
    var endedEdits: EndedEdits = .none
    var isSaved: Bool = true
    /// Whether listeners hear that the app has set the data. A fetch reports its own end.
    var isReported: Bool = false
  }

  static func consequences(of origin: Arrival.Origin, in situation: Situation, mark: Mark) -> Consequences {
    // A fetch that was running when its entry was invalidated never counts as fresh.
    let markOfAnswer: Mark = situation.history == .unchanged ? .none : .invalidated
    return switch origin {
    case .answer: Consequences(mark: markOfAnswer, endedEdits: .allConfirmed)
    // A page says nothing of the pages before it, so it ends neither a mark nor an edit.
    case .page: Consequences(mark: max(mark, markOfAnswer))
    case .write, .reply: Consequences(mark: Mark.none, endedEdits: .allConfirmed, isReported: true)
    case .update(let basis):
      Consequences(mark: Mark.none, endedEdits: .absorbed(basis.confirmedLayers), isReported: true)
    case .merge(let basis): Consequences(mark: nil, endedEdits: .absorbed(basis.confirmedLayers))
    case .saved(let savedMark): Consequences(mark: savedMark, isSaved: false)
    case .initialData, .reset: Consequences(mark: Mark.none, isSaved: false)
    }
  }
}

extension ArrivalRules.Situation {
  init(of entry: Entry, for arrival: Arrival, isOnline: Bool) {
    let details = entry.existingDetails
    contents = entry.value != nil ? .data : details?.refusesInitialData == true ? .emptied : .empty
    isRefetchDue = isOnline && details?.needsRefetch == true
    let since = arrival.stamp.map(entry.history(since:)) ?? .unchanged
    switch arrival.origin {
    case .answer(_, let isUnedited), .page(let isUnedited):
      (history, edits) = (since, isUnedited && since < .overwritten ? .unrelated : Edits(of: entry.layers))
    case .reply(let own):
      (history, edits) = (since, Edits(of: entry.layers.filter { $0.set !== own }))
    case .update(let basis), .merge(let basis):
      (history, edits) = (basis.isCurrent(for: entry) ? .unchanged : .overwritten, .none)
    case .write, .saved, .initialData, .reset:
      (history, edits) = (since, .none)
    }
  }
}

extension ArrivalRules.Situation.Edits {
  fileprivate init(of layers: [Layer]) {
    self = layers.reduce(.none) { furthest, layer in
      switch layer.set.state {
      case .confirmed, .withdrawn: furthest
      case .unsent: max(furthest, .unsent)
      case .paused: max(furthest, .paused)
      case .inFlight: .inFlight
      }
    }
  }
}

extension Entry {
  func history(since stamp: Stamp) -> ArrivalRules.Situation.History {
    guard let details = existingDetails else { return .unchanged }
    if details.repliedAt > stamp { return .overwritten }
    return details.mutatedAt > stamp ? .mutated : details.invalidatedAt > stamp ? .invalidated : .unchanged
  }
}
