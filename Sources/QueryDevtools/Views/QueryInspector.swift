import Combine
import SwiftUI
import SwiftUIQuery

extension View {
  /// Adds a button that opens an inspector of the client's queries, mutations and outbox.
  ///
  /// ```swift
  /// RootView().queryClient(client).queryInspector(client)
  /// ```
  ///
  /// The inspector shows the app's data and can change it, so leave it out of builds for users. Its timeline starts
  /// when this view is first shown.
  ///
  /// - Parameters:
  ///   - client: The client to inspect. With nil there is no button, and nothing is recorded.
  ///   - alignment: Where the button floats.
  public func queryInspector(_ client: QueryClient?, alignment: Alignment = .bottomTrailing) -> some View {
    modifier(InspectorButton(client: client, alignment: alignment))
  }

  /// Adds the inspector without its button, for an app that opens it from a menu or a gesture of its own.
  public func queryInspector(_ client: QueryClient?, isPresented: Binding<Bool>) -> some View {
    modifier(InspectorSheet(client: client, isPresented: isPresented))
  }
}

private struct InspectorButton: ViewModifier {
  let client: QueryClient?
  let alignment: Alignment

  @State private var isPresented: Bool = false

  func body(content: Content) -> some View {
    content.overlay(alignment: alignment) {
      if client != nil {
        Button {
          isPresented = true
        } label: {
          Label("Queries", systemImage: "ladybug").font(.caption)
        }
        .buttonStyle(.borderedProminent)
        .padding()
        // Clear of a tab bar or a navigation bar.
        .padding(.vertical, 48)
      }
    }
    .queryInspector(client, isPresented: $isPresented)
  }
}

private struct InspectorSheet: ViewModifier {
  let client: QueryClient?
  let isPresented: Binding<Bool>

  @StateObject private var keeper: ModelKeeper = ModelKeeper()

  func body(content: Content) -> some View {
    // Made here, before the content is evaluated, so that the timeline has the first screen's fetches.
    let model = keeper.model(for: client)
    return content.sheet(isPresented: model == nil ? .constant(false) : isPresented) {
      if let model { InspectorView(model: model).id(ObjectIdentifier(model)) }
    }
  }
}

/// Holds the model without observing it, so that the inspector's changes redraw nothing of the app.
@MainActor private final class ModelKeeper: @preconcurrency ObservableObject {
  let objectWillChange: ObservableObjectPublisher = ObservableObjectPublisher()
  private var model: InspectorModel?

  func model(for client: QueryClient?) -> InspectorModel? {
    if model?.client !== client { model = client.map { InspectorModel(client: $0) } }
    return model
  }
}
