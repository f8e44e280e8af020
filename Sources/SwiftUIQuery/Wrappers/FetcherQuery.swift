import Combine
import SwiftUI

/// An object that fetches, for a query whose inputs change without changing its key.
///
/// Its results share one entry. Where each input should have its own, use a `QueryKey` with `run()`.
@MainActor public protocol FetchProtocol: AnyObject, Sendable {
  /// The data that it fetches.
  associatedtype Output: Sendable

  /// Fetches the data for the current inputs, on the main actor.
  func fetch() async throws -> Output
}

/// A query that fetches with an object, whose inputs the view can change.
///
/// ```swift
/// @FetcherQuery("search", fetcher: BookSearch()) private var results
///
/// var body: some View {
///   Button("Poetry") { _results.refetch { $0.term = "poetry" } }
/// }
/// ```
///
/// The first fetcher is kept for the life of the view. If it is an `ObservableObject`, its changes redraw the view.
/// They fetch nothing until `refetch` is called.
@MainActor @propertyWrapper public struct FetcherQuery<Fetcher: FetchProtocol>: @preconcurrency DynamicProperty {
  var binding: ObserverBinding
  private let request: ((Fetcher) -> QueryRequest<Fetcher.Output>)?
  private let offered: Fetcher?
  @StateObject private var keeper: FetcherKeeper<Fetcher>

  /// The query's state and actions. Read it in `body` or in an action, not in the view's initializer.
  public var wrappedValue: QueryObserver<Fetcher.Output> {
    binding.observer { $1.adopting(QueryObserver(client: $0, definition: nil)) }
  }

  /// Bindings to the fetcher's inputs, as in `TextField("Title", text: $results.term)`.
  public var projectedValue: Binding<Fetcher> { Binding(get: { fetcher }, set: { _ in }) }

  /// The fetcher that the view was first given. The query must have been assigned one.
  public var fetcher: Fetcher {
    guard let fetcher = keeper.fetcher else {
      preconditionFailure("Assign this FetcherQuery<\(Fetcher.self)> a key and a fetcher in the view's initializer.")
    }
    return fetcher
  }

  /// A query that is idle until it is assigned in the view's initializer.
  public init() { self.init(fetcher: nil, client: nil, request: nil) }

  /// A query that fetches with `fetcher`. The other parameters are as for ``Query``.
  public init(
    _ key: some QueryIdentity, fetcher: Fetcher,
    placeholderData: (@Sendable (Fetcher.Output?) -> Fetcher.Output?)? = nil, initialData: Fetcher.Output? = nil,
    options: QueryOptions = .default, queryClient: QueryClient? = nil
  ) {
    self.init(fetcher: fetcher, client: queryClient) { kept in
      QueryRequest(
        key: key, fetch: { try await kept.fetch() }, placeholderData: placeholderData, initialData: initialData,
        options: options)
    }
  }

  private init(fetcher: Fetcher?, client: QueryClient?, request: ((Fetcher) -> QueryRequest<Fetcher.Output>)?) {
    self.request = request
    offered = fetcher
    binding = ObserverBinding(client: client)
    _keeper = StateObject(wrappedValue: FetcherKeeper(fetcher))
  }

  /// Called by SwiftUI before `body`.
  public func update() {
    keeper.keepIfFirst(offered)
    wrappedValue.core.render(keeper.fetcher.flatMap { request?($0).definition }, client: binding.beginUpdate())
  }

  /// Changes the fetcher's inputs and fetches again. A running fetch is dropped, even a first one.
  public func refetch(_ configure: (Fetcher) -> Void = { _ in }) {
    keeper.fetcher.map(configure)
    wrappedValue.core.startRefetch(superseding: true)
  }

  /// Marks the data as stale, and refetches it if it is active.
  public func invalidate() { wrappedValue.invalidate() }

  /// Drops the data and the error, back to any initial data, and fetches if the query is active.
  public func reset() { wrappedValue.reset() }
}

extension FetcherQuery: ViewLifecycleAttachable, Linked {
  /// Counts the view as visible.
  public func onAppear() { link.contentDidAppear() }
  /// Counts the view as hidden, unless other content takes its place.
  public func onDisappear() { link.contentDidDisappear() }

  var link: ViewLink { binding.link }
}

/// Keeps a view's first fetcher, and passes on its changes.
@MainActor private final class FetcherKeeper<Fetcher: FetchProtocol>: @preconcurrency ObservableObject {
  let objectWillChange: ObservableObjectPublisher = ObservableObjectPublisher()
  private(set) var fetcher: Fetcher?
  private var subscription: AnyCancellable?

  init(_ fetcher: Fetcher?) { keepIfFirst(fetcher) }

  func keepIfFirst(_ offered: Fetcher?) {
    guard fetcher == nil else { return }
    fetcher = offered
    if let object = offered as? any ObservableObject { follow(object) }
  }

  private func follow(_ object: some ObservableObject) {
    subscription = object.objectWillChange.sink { [objectWillChange] _ in objectWillChange.send() }
  }
}
