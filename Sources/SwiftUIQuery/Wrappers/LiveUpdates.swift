import SwiftUI

/// Keeps a live source connected while a view is on screen. The property is the connection, with its status.
///
/// ```swift
/// @Query(Messages(room: 1)) private var messages
/// @LiveUpdates(RoomEvents(room: 1)) private var live
///
/// var body: some View {
///   List {
///     if live.status == .failed { Button("Reconnect") { live.reconnect() } }
///     ForEach(messages.data ?? []) { Text($0.text) }
///   }
///   .attach(_messages).attach(_live)
/// }
/// ```
///
/// Without `attach(_:)` it follows the source for as long as the view's state lasts, hidden or not.
@MainActor @propertyWrapper public struct LiveUpdates: @preconcurrency DynamicProperty {
  private let binding: ObserverBinding
  private let source: (any LiveSource)?

  /// The connection.
  public var wrappedValue: LiveConnection {
    binding.observer { client, link in link.adopting(LiveConnection(client: client)) }
  }

  /// Follows nothing until it is assigned in the view's initializer.
  public init() {
    source = nil
    binding = ObserverBinding(client: nil)
  }

  /// Follows a source, or with nil nothing. `queryClient` takes the place of the environment's.
  public init(_ source: (some LiveSource)?, queryClient: QueryClient? = nil) {
    self.source = source
    binding = ObserverBinding(client: queryClient)
  }

  /// Called by SwiftUI before `body`.
  public func update() { wrappedValue.render(client: binding.beginUpdate(), source: source) }
}

extension LiveUpdates: ViewLifecycleAttachable, Linked {
  /// Counts the view as visible.
  public func onAppear() { link.contentDidAppear() }

  /// Counts the view as hidden, unless other content takes its place.
  public func onDisappear() { link.contentDidDisappear() }

  var link: ViewLink { binding.link }
}
