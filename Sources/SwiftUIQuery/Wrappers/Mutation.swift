import SwiftUI

/// A mutation as a property of a view. The property is its phase, and `$property` sends it.
///
/// ```swift
/// @Mutation(Like()) private var like
///
/// var body: some View {
///   Button("Like") { $like.mutate(parameter: 1) }.disabled($like.isPending)
/// }
/// ```
///
/// What has been sent belongs to the client: it finishes whatever becomes of the view, and a view that was hidden
/// meanwhile shows the outcome. `mutationClient` takes the place of the environment's client.
@MainActor @propertyWrapper
public struct Mutation<Parameter: Sendable, Value: Sendable>: @preconcurrency DynamicProperty {
  private let binding: ObserverBinding
  private let request: MutationRequest<Parameter, Value>?

  /// The state of the latest call, to switch over.
  public var wrappedValue: QueryPhase<Value> { projectedValue.phase }

  /// The mutation's actions, and the rest of its state.
  public var projectedValue: MutationObserver<Parameter, Value> {
    binding.observer { client, link in
      let observer = MutationObserver<Parameter, Value>(client: client)
      link.adopt(observer.tracker)
      return observer
    }
  }

  /// A mutation that sends nothing until it is assigned in the view's initializer.
  public init() { self.init(nil) }

  /// A mutation for a request. With a nil request it sends nothing.
  public init(_ request: MutationRequest<Parameter, Value>?, mutationClient: QueryClient? = nil) {
    self.request = request
    binding = ObserverBinding(client: mutationClient)
  }

  /// The mutation that a key declares.
  public init<Key: MutationKey>(_ key: Key, mutationClient: QueryClient? = nil)
  where Key.Parameter == Parameter, Key.Result == Value {
    self.init(MutationRequest(key), mutationClient: mutationClient)
  }

  /// A mutation that sends with a closure. For optimistic edits, pass a key or a `MutationRequest`.
  public init(
    scope: MutationScope = .unordered, invalidates: [QueryFilter] = [], options: MutationOptions = .default,
    mutationClient: QueryClient? = nil, perform: @escaping @Sendable (Parameter) async throws -> Value
  ) {
    let request = MutationRequest(
      scope: scope, invalidates: invalidates, options: options, perform: perform)
    self.init(request, mutationClient: mutationClient)
  }

  /// Called by SwiftUI before `body`.
  public func update() { projectedValue.render(client: binding.beginUpdate(), request: request) }
}
