/// Finds entries by the start of their paths, in time proportional to the matches.
///
/// A key's path is app code, and slow when it comes from reflection. So entries wait in `expected` until a filter
/// needs them, and their paths are computed outside the lock.
final class PathIndex {
  /// Deeper parts are compared rather than indexed, which bounds the tree whatever the keys.
  private static let maximumDepth: Int = 8

  /// Holds the hashes of parts, not the parts, so that dropping a node releases nothing of the app's.
  private final class Node {
    var children: [Int: Node] = [:]
    var entries: Set<Entry> = []
  }

  private let root: Node = Node()
  private var waiting: Set<Entry>

  init(expecting entries: [Entry]) { waiting = Set(entries) }

  var expected: [Entry] { waiting.isEmpty ? [] : Array(waiting) }

  func expect(_ entry: Entry) { waiting.insert(entry) }

  func insert(_ entry: Entry, at path: QueryPath) {
    guard waiting.remove(entry) != nil else { return }
    // An emptied set keeps its capacity, which each later walk would pay for.
    if waiting.isEmpty { waiting = [] }
    entry.path = path
    var node: Node = root
    for step in PathIndex.steps(of: path) {
      let child: Node = node.children[step] ?? Node()
      node.children[step] = child
      node = child
    }
    node.entries.insert(entry)
  }

  func remove(_ entry: Entry) {
    waiting.remove(entry)
    if let path: QueryPath = entry.path { remove(entry, below: root, steps: PathIndex.steps(of: path)[...]) }
  }

  func entries(under prefix: QueryPath) -> [Entry] {
    var node: Node? = root
    for step in PathIndex.steps(of: prefix) { node = node?.children[step] }
    var entries: [Entry] = []
    if let node { collect(node, matching: prefix, into: &entries) }
    return entries
  }

  private static func steps(of path: QueryPath) -> [Int] { path.parts.prefix(maximumDepth).map(\.hashValue) }

  private func collect(_ node: Node, matching prefix: QueryPath, into entries: inout [Entry]) {
    for entry in node.entries where entry.path?.starts(with: prefix) == true { entries.append(entry) }
    for child in node.children.values { collect(child, matching: prefix, into: &entries) }
  }

  private func remove(_ entry: Entry, below node: Node, steps: ArraySlice<Int>) {
    guard let step: Int = steps.first, let child: Node = node.children[step] else {
      node.entries.remove(entry)
      return
    }
    remove(entry, below: child, steps: steps.dropFirst())
    if child.children.isEmpty && child.entries.isEmpty { node.children[step] = nil }
  }
}
