import QueryCore
import SwiftUI

struct InspectorView: View {
  enum Pane: String, CaseIterable {
    case queries = "Queries"
    case timeline = "Timeline"
    case mutations = "Mutations"
  }

  @ObservedObject var model: InspectorModel
  @State private var pane: Pane = .queries
  @Environment(\.dismiss) private var dismiss: DismissAction

  var body: some View {
    NavigationStack {
      List {
        Section {
          picker
          Toggle("Offline", isOn: $model.isOffline)
        }
        switch pane {
        case .queries:
          ConnectionsSection(model: model)
          EntriesSection(model: model)
        case .timeline: TimelineSection(model: model)
        case .mutations: MutationsSections(model: model)
        }
      }
      .searchable(text: $model.searchText)
      .navigationTitle("Inspector")
      .navigationDestination(for: EntryRow.ID.self) { EntryDetail(model: model, id: $0) }
      .navigationDestination(for: RowKey.self) { EntityDetail(model: model, entity: $0) }
      .toolbar { ToolbarItem(placement: .confirmationAction) { Button("Done") { dismiss() } } }
    }
    .onAppear { model.open() }
    .onDisappear { model.close() }
    #if os(macOS)
      .frame(minWidth: 560, minHeight: 480)
    #endif
  }

  private var picker: some View {
    Picker("Show", selection: $pane) {
      ForEach(Pane.allCases, id: \.self) { Text($0.rawValue) }
    }
    #if !os(watchOS)
      .pickerStyle(.segmented)
    #endif
  }
}
