import Foundation
import SwiftUI

/// A query as a property of a view.
///
/// ```swift
/// struct BookView: View {
///   @Query<Book> private var book
///
///   init(id: Int) { _book = Query(BookQuery(id: id)) }
///
///   var body: some View { Text(book.data?.title ?? "Loading").attach(_book) }
/// }
/// ```
///
/// It starts when the view is first evaluated and lasts as long as the view's state. A new key, option or client
/// takes effect in the same render. Parameters are as for `QueryRequest`, and `queryClient` takes the place of the
/// environment's client.
@MainActor @propertyWrapper public struct Query<Value: Sendable>: @preconcurrency DynamicProperty {
  var binding: ObserverBinding
  private let definition: QueryDefinition?
  /// In place of `definition`, for a query whose key only its view knows.
  private var unshared: ((UnsharedKey) -> QueryDefinition)?

  /// The query's state and actions. Read it in `body` or in an action, not in the view's initializer.
  public var wrappedValue: QueryObserver<Value> {
    binding.observer { $1.adopting(QueryObserver(client: $0, definition: nil)) }
  }

  /// A query that is idle until it is assigned in the view's initializer.
  public init() { self.init(nil) }

  /// A query for a request. A nil request waits, idle.
  public init(_ request: QueryRequest<Value>?, queryClient: QueryClient? = nil) {
    binding = ObserverBinding(client: queryClient)
    definition = request?.definition
  }

  /// A query without a key, whose data is private to this view and goes with it.
  public init(
    fetch: @escaping @Sendable () async throws -> Value, options: QueryOptions = .default,
    queryClient: QueryClient? = nil
  ) {
    self.init(nil, queryClient: queryClient)
    var options = options
    options.gcTime = .zero
    unshared = { QueryRequest(key: $0, fetch: fetch, options: options).definition }
  }

  /// Called by SwiftUI before `body`.
  public func update() {
    wrappedValue.core.render(unshared?(link.makeUnsharedKey()) ?? definition, client: binding.beginUpdate())
  }

  /// Starts to fetch again, fresh or not. To wait for the result, await the observer's `refetch()`.
  public func refetch() { wrappedValue.core.startRefetch() }

  /// Marks the data as stale, and refetches it if it is active.
  public func invalidate() { wrappedValue.invalidate() }

  /// Drops the data and the error, back to any initial data, and fetches if the query is active.
  public func reset() { wrappedValue.reset() }
}

extension Query: ViewLifecycleAttachable, Linked {
  /// Counts the view as visible.
  public func onAppear() { link.contentDidAppear() }
  /// Counts the view as hidden, unless other content takes its place.
  public func onDisappear() { link.contentDidDisappear() }

  var link: ViewLink { binding.link }
}

/// ``Query``, for files that also import SwiftData, whose macro has the same name.
public typealias RemoteQuery = Query
