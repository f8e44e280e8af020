import Foundation
import SwiftUI

/// A ``Query`` whose property is the phase to switch over, as with ``Mutation``. `$property` is the observer.
///
/// ```swift
/// @PhaseQuery(BookQuery(id: 1)) private var book
/// ```
@MainActor @propertyWrapper public struct PhaseQuery<Value: Sendable>: DynamicProperty {
  var query: Query<Value>

  /// The state to switch over. It is `success` whenever there is data.
  public var wrappedValue: QueryPhase<Value> { query.wrappedValue.phase }

  /// The rest of the query's state, and its actions.
  public var projectedValue: QueryObserver<Value> { query.wrappedValue }

  /// A query that is idle until it is assigned in the view's initializer.
  public init() { query = Query() }

  /// A query for a request. A nil request waits, idle.
  public init(_ request: QueryRequest<Value>?, queryClient: QueryClient? = nil) {
    query = Query(request, queryClient: queryClient)
  }

  /// A query for a key with `run()`. A nil key waits, idle, for whatever it depends on.
  public init<Key: QueryKey>(
    _ key: Key?, placeholderData: (@Sendable (Value?) -> Value?)? = nil, initialData: Value? = nil,
    initialDataUpdatedAt: Date? = nil, options: QueryOptions = .default,
    queryClient: QueryClient? = nil
  ) where Key.Output == Value {
    query = Query(
      key, placeholderData: placeholderData, initialData: initialData, initialDataUpdatedAt: initialDataUpdatedAt,
      options: options, queryClient: queryClient)
  }

  /// Warns of a key that cannot fetch itself.
  @available(*, deprecated, message: "This key has no run(). Add one, or pass a QueryRequest.")
  public init<Key: QueryKey>(_ key: Key?, options: QueryOptions = .default, queryClient: QueryClient? = nil)
  where Key.Output == Never, Value == Never {
    query = Query(key, options: options, queryClient: queryClient)
  }
}

extension PhaseQuery: ViewLifecycleAttachable, Linked {
  /// Counts the view as visible.
  public func onAppear() { query.onAppear() }
  /// Counts the view as hidden, unless other content takes its place.
  public func onDisappear() { query.onDisappear() }

  var link: ViewLink { query.link }
}
