import SwiftUI

/// A changing list of queries, as a property of a view.
///
/// ```swift
/// @Queries<Book> private var books
///
/// init(ids: [Int]) { _books = Queries(ids.map(BookQuery.init)) }
/// ```
///
/// A key keeps its observer wherever it moves in the list, so only a new key fetches.
@MainActor @propertyWrapper public struct Queries<Value: Sendable>: @preconcurrency DynamicProperty {
  var binding: ObserverBinding
  private let requests: RequestList<Value>

  private var list: ObserverList<Value> { binding.observer { ObserverList(link: $1) } }

  /// One observer for each request, in their order.
  public var wrappedValue: [QueryObserver<Value>] { list.observers }

  /// A list that is empty until it is assigned in the view's initializer.
  public init() { self.init([]) }

  /// A query for each request.
  public init(_ requests: [QueryRequest<Value>], queryClient: QueryClient? = nil) {
    self.requests = RequestList(requests)
    binding = ObserverBinding(client: queryClient)
  }

  /// A query for each key with `run()`.
  public init<Key: QueryKey>(_ keys: [Key], options: QueryOptions = .default, queryClient: QueryClient? = nil)
  where Key.Output == Value {
    self.init(keys.map { @Sendable in QueryRequest($0, options: options) }, queryClient: queryClient)
  }

  /// Warns of keys that cannot fetch themselves.
  @available(*, deprecated, message: "This key has no run(). Add one, or pass QueryRequests.")
  public init<Key: QueryKey>(_ keys: [Key]) where Key.Output == Never, Value == Never {
    self.init(keys, options: .default)
  }

  /// Called by SwiftUI before `body`.
  public func update() { list.render(requests, client: binding.beginUpdate(), link: link) }
}

extension Queries: ViewLifecycleAttachable, Linked {
  /// Counts the view as visible.
  public func onAppear() { link.contentDidAppear() }
  /// Counts the view as hidden, unless other content takes its place.
  public func onDisappear() { link.contentDidDisappear() }

  var link: ViewLink { binding.link }
}

/// An object, so that a redraw which the view's parent did not cause is known by its bringing the same one.
private final class RequestList<Value: Sendable>: Sendable {
  let all: [QueryRequest<Value>]

  init(_ requests: [QueryRequest<Value>]) { all = requests }
}

/// Matches a view's requests to its observers by key.
@MainActor private final class ObserverList<Value: Sendable> {
  private(set) var observers: [QueryObserver<Value>] = []
  private var keys: [any QueryIdentity] = []
  private var rendered: (requests: RequestList<Value>, client: QueryClient)?
  private var positions: [ObjectIdentifier: Int] = [:]
  /// The positions of the observers that have changed since the last render.
  private var changed: Set<Int> = []

  init(link: ViewLink) {
    link.queries = { [weak self] in self?.observers.map(\.core) ?? [] }
    link.queryDidChange = { [weak self] query in
      if let position = self?.positions[ObjectIdentifier(query)] { self?.changed.insert(position) }
    }
  }

  /// With the same requests and client as last time, only the observers that have changed cost anything.
  func render(_ requests: RequestList<Value>, client: QueryClient, link: ViewLink) {
    let isRepeat = requests === rendered?.requests && client === rendered?.client
    let due = isRepeat ? changed.sorted() : Array(requests.all.indices)
    (rendered, changed) = ((requests, client), [])
    if !isRepeat {
      let newKeys = requests.all.map(\.definition.key)
      let isUnchanged = newKeys.elementsEqual(keys) { $0.isSameKey(as: $1) }
      if !isUnchanged { rearrange(for: newKeys, client: client, link: link) }
    }
    for position in due { observers[position].core.render(requests.all[position].definition, client: client) }
  }

  private func rearrange(for newKeys: [any QueryIdentity], client: QueryClient, link: ViewLink) {
    // Reversed, so that the observers of a repeated key are taken in their old order.
    var spare: [AnyHashable: [QueryObserver<Value>]] = [:]
    for (key, observer) in zip(keys, observers).reversed() {
      spare[AnyHashable(key.canonical), default: []].append(observer)
    }
    keys = newKeys
    observers = newKeys.map { key in
      if let kept = spare[AnyHashable(key.canonical)]?.popLast() { return kept }
      let made = QueryObserver<Value>(client: client, definition: nil)
      link.adopt(made.core)
      return made
    }
    positions = Dictionary(uniqueKeysWithValues: observers.enumerated().map { (ObjectIdentifier($1.core), $0) })
  }
}
