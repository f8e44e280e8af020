/// Finds entries by the start of their paths, in time proportional to the matches.
///
/// A key's path is app code, and slow when it comes from reflection. So entries wait in `expected` until a filter
/// needs them, and their paths are computed outside the lock.
final class PathIndex {
  /// Deeper parts are compared rather than indexed, which bounds the tree whatever the keys.
  private static var maximumDepth: Int { 8 }

  private final class Node {
    /// Also its key in its parent, so that removing it from there releases nothing of the app's.
    let part: PathPart?
    var children: [PathPart: Node] = [:]
    /// Nearly every path is that of one entry, which then needs no set.
    var entry: Entry?
    var moreEntries: Set<Entry> = []

    init(part: PathPart?) { self.part = part }

    var isEmpty: Bool { entry == nil && moreEntries.isEmpty && children.isEmpty }

    func collect(into entries: inout [Entry]) {
      if let entry { entries.append(entry) }
      if !moreEntries.isEmpty { entries += moreEntries }
      if !children.isEmpty { for child in children.values { child.collect(into: &entries) } }
    }
  }

  private let root: Node = Node(part: nil)
  private var waiting: Set<Entry>

  init(expecting entries: [Entry]) { waiting = Set(entries) }

  var expected: [Entry] { waiting.isEmpty ? [] : Array(waiting) }

  func expect(_ entry: Entry) { waiting.insert(entry) }

  func insert(_ entry: Entry, at path: QueryPath) {
    guard waiting.remove(entry) != nil else { return }
    // An emptied set keeps its capacity, which each later walk would pay for.
    if waiting.isEmpty { waiting = [] }
    entry.path = path
    var node = root
    for part in path.parts.prefix(PathIndex.maximumDepth) {
      if let child = node.children[part] {
        node = child
      } else {
        let child = Node(part: part)
        node.children[part] = child
        node = child
      }
    }
    if node.entry == nil { node.entry = entry } else { node.moreEntries.insert(entry) }
  }

  func remove(_ entry: Entry, retire: (AnyObject?) -> Void) {
    waiting.remove(entry)
    guard let path = entry.path else { return }
    remove(entry, below: root, parts: path.parts.prefix(PathIndex.maximumDepth), retire: retire)
  }

  func entries(under prefix: QueryPath) -> [Entry] {
    var node: Node? = root
    for part in prefix.parts.prefix(PathIndex.maximumDepth) { node = node?.children[part] }
    var entries: [Entry] = []
    entries.reserveCapacity(node?.children.count ?? 0)
    node?.collect(into: &entries)
    return prefix.parts.count > PathIndex.maximumDepth
      ? entries.filter { $0.path?.starts(with: prefix) == true } : entries
  }

  private func remove(_ entry: Entry, below node: Node, parts: ArraySlice<PathPart>, retire: (AnyObject?) -> Void) {
    guard let part = parts.first, let child = node.children[part] else {
      if node.entry === entry { node.entry = nil } else { node.moreEntries.remove(entry) }
      return
    }
    remove(entry, below: child, parts: parts.dropFirst(), retire: retire)
    if child.isEmpty { retire(node.children.removeValue(forKey: part)) }
  }
}
