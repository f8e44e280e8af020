import SwiftUI

/// A mutation as a view: it hands its observer to a closure, which suits a button in each row of a list.
///
/// ```swift
/// UseMutation(Like()) { like in
///   Button("Like") { like.mutate(parameter: 1) }.disabled(like.isPending)
/// }
/// ```
public struct UseMutation<Parameter: Sendable, Value: Sendable, Content: View>: View {
  private let mutation: Mutation<Parameter, Value>
  private let content: (MutationObserver<Parameter, Value>) -> Content

  /// A view of a request.
  public init(
    _ request: MutationRequest<Parameter, Value>,
    @ViewBuilder content: @escaping (MutationObserver<Parameter, Value>) -> Content
  ) {
    mutation = Mutation(request)
    self.content = content
  }

  /// A view of the mutation that a key declares.
  public init<Key: MutationKey>(
    _ key: Key, @ViewBuilder content: @escaping (MutationObserver<Parameter, Value>) -> Content
  ) where Key.Parameter == Parameter, Key.Result == Value {
    self.init(MutationRequest(key), content: content)
  }

  /// The content, for the state of the latest call.
  public var body: some View { content(mutation.projectedValue) }
}
