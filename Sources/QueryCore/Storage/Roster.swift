/// The entries that are being fetched, or observed. Each notes its own place, so joining and leaving hash nothing.
struct Roster {
  enum Role { case fetching, observed }

  private let role: Role
  /// In no particular order.
  private(set) var entries: [Entry] = []

  init(_ role: Role) { self.role = role }

  mutating func insert(_ entry: Entry) {
    let details: Entry.Details = entry.details
    guard details[placeAmong: role] == nil else { return }
    details[placeAmong: role] = entries.count
    entries.append(entry)
  }

  mutating func remove(_ entry: Entry) {
    guard let place: Int = entry.details[placeAmong: role].take() else { return }
    let last: Entry = entries.removeLast()
    guard last !== entry else { return }
    last.details[placeAmong: role] = place
    entries[place] = last
  }
}

extension Entry.Details {
  fileprivate subscript(placeAmong role: Roster.Role) -> Int? {
    get {
      let place: Int32 = role == .fetching ? places.fetching : places.observed
      return place < 0 ? nil : Int(place)
    }
    set {
      if role == .fetching { places.fetching = Int32(newValue ?? -1) } else { places.observed = Int32(newValue ?? -1) }
    }
  }
}
