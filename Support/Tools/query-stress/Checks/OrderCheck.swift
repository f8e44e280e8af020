/// One observer of one key never goes back: not to an earlier fetch's answer, not to a value that it has left, and
/// not to before an updater's change.
struct OrderCheck {
  private var current: (lineage: Int, bumps: Int) = (0, 0)
  private var left: Set<Int> = []
  private var newestFetch: Int = 0
  private var reopenings: Int = ClearCheck.reopenings

  mutating func verify(_ item: Item) {
    // A store that is opened again brings back what it held, as it should.
    if reopenings != ClearCheck.reopenings || !reopenings.isMultiple(of: 2) { self = OrderCheck() }
    guard item.lineage != 0 else { return }
    Report.add(.sightings)
    if item.lineage == current.lineage {
      if item.bumps < current.bumps { Report.fail("an observer went from update \(current.bumps) to \(item.bumps)") }
    } else {
      if left.contains(item.lineage) { Report.fail("an observer went back to value \(item.lineage)") }
      left.insert(current.lineage)
    }
    current = (item.lineage, item.bumps)
    guard item.isFetched else { return }
    if item.lineage < newestFetch { Report.fail("an observer went from fetch \(newestFetch) to \(item.lineage)") }
    newestFetch = item.lineage
  }
}
