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
      /// Empty because it was removed from under its observers.
      case emptied
      case data
    }

    /// The gravest thing that has happened to the entry since the arrival's stamp.
    enum History: Comparable {
      case unchanged
      case invalidated
      /// A pushed closure has changed it.
      case edited
      /// A mutation of it has succeeded, or may have.
      case mutated
      /// A mutation's reply has been written to it.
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
    // These were prepared from the entry as it is, or are the app's own word.
    case (.write, _, _, _), (.update, _, _, _), (.follow, _, _, _), (.reset, _, _, _): .commit

    // These fill an entry, and never replace data.
    case (.saved, .empty, _, _), (.saved, .emptied, _, _), (.initialData, .empty, _, _): .commit
    case (.saved, _, _, _), (.initialData, _, _, _): .drop

    // Of two mutations that were with the server together, neither reply is known to be the later.
    case (.reply, _, .mutated..., _), (.reply, _, _, .paused...): .drop
    case (.reply, _, _, _): .commit

    // What is left is an answer or a page. Under an edit that it already holds, it would show that change twice.
    case (_, _, _, .unrelated): .commit
    case (_, _, _, .inFlight): .hold
    // A pushed closure may or may not be in it. An empty screen is better off with it all the same.
    case (_, .empty, .edited, _), (_, .emptied, .edited, _), (.page, _, .edited, _): .commit
    // It is held only so that the fetch, with its callers, lasts until the refetch takes them over.
    case (_, _, .edited..., _): situation.isRefetchDue ? .hold : .drop
    case (_, _, _, _): .commit
    }
  }

  /// What a committed value changes besides itself.
  struct Consequences {
    /// The entry's mark afterwards, or nil to leave that, its age and its error as they are.
    let mark: Mark?
    /// The value owes nothing to the old one, and is later than the edits that the server has confirmed, so those end.
    var isFresh: Bool = false
    var isSaved: Bool = true
    /// Whether listeners hear that the app has set the data. A fetch reports its own end.
    var isReported: Bool = false
  }

  static func consequences(of origin: Arrival.Origin, in situation: Situation, mark: Mark) -> Consequences {
    // A fetch that was running when its entry was invalidated never counts as fresh.
    let markOfAnswer: Mark =
      switch situation.history {
      case .unchanged: .none
      case .edited: max(mark, .stale)
      case .invalidated, .mutated, .overwritten: .invalidated
      }
    return switch origin {
    case .answer: Consequences(mark: markOfAnswer, isFresh: true)
    // A page says nothing of the pages before it, so it ends neither a mark nor an edit.
    case .page: Consequences(mark: max(mark, markOfAnswer))
    case .write, .reply: Consequences(mark: Mark.none, isFresh: true, isReported: true)
    case .update: Consequences(mark: Mark.none, isReported: true)
    case .follow: Consequences(mark: nil, isReported: true)
    case .saved(let savedMark): Consequences(mark: savedMark, isSaved: false)
    case .initialData, .reset: Consequences(mark: Mark.none, isSaved: false)
    }
  }
}

extension ArrivalRules.Situation {
  /// Not an initializer, which would copy the arrival.
  static func of(_ entry: Entry, for arrival: Arrival, isOnline: Bool) -> Self {
    let details = entry.existingDetails
    let since = arrival.stamp.map(entry.history(since:)) ?? .unchanged
    let history: History
    let edits: Edits
    switch arrival.origin {
    case .answer(let isUnedited), .page(let isUnedited):
      let isUnrelated = isUnedited && since != .overwritten && since != .edited
      (history, edits) = (since, isUnrelated ? .unrelated : Edits(of: entry.layers))
    case .reply(let own):
      history = details?.confirmedAt ?? 0 > arrival.stamp ?? .max ? .mutated : .unchanged
      edits = Edits(of: entry.layers.filter { $0.set !== own })
    case .write, .update, .follow, .saved, .initialData, .reset:
      (history, edits) = (since, .none)
    }
    return Self(
      contents: entry.value != nil ? .data : details?.refusesInitialData == true ? .emptied : .empty, history: history,
      edits: edits, isRefetchDue: isOnline && details?.needsRefetch == true && entry.hasPendingEdits)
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
    if details.mutatedAt > stamp { return .mutated }
    return details.editedAt > stamp ? .edited : details.invalidatedAt > stamp ? .invalidated : .unchanged
  }
}
