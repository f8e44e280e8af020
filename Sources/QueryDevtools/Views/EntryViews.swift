import QueryCore
import SwiftUI

struct EntriesSection: View {
  @ObservedObject var model: InspectorModel

  var body: some View {
    let entries = model.lists.entries
    Section(entries.count == 1 ? "1 entry" : "\(entries.count) entries") {
      ForEach(entries.rows) { EntryLink(entry: $0) }
      ShowMoreButton(model: model, count: entries.count)
    }
  }
}

/// Ends a list that has more rows than are shown.
struct ShowMoreButton: View {
  @ObservedObject var model: InspectorModel
  let count: Int

  var body: some View {
    if count > model.limit { Button("Show more") { model.showMore() } }
  }
}

private struct EntryLink: View {
  let entry: EntryRow

  var body: some View {
    NavigationLink(value: entry.id) {
      VStack(alignment: .leading) {
        Text(entry.title).lineLimit(2)
        HStack {
          Text(entry.state.rawValue).bold().foregroundStyle(entry.state.color)
          Text(verbatim: "· \(entry.age) · \(entry.observers)").foregroundStyle(.secondary)
        }
        .font(.caption)
      }
    }
  }
}

struct EntityDetail: View {
  @ObservedObject var model: InspectorModel
  let entity: RowKey

  var body: some View {
    let holders = model.holders(of: entity)
    List {
      Section("Held by") {
        ForEach(holders.rows) { EntryLink(entry: $0) }
        ShowMoreButton(model: model, count: holders.count)
      }
    }
    .navigationTitle(entity.description)
  }
}

struct EntryDetail: View {
  @ObservedObject var model: InspectorModel
  let id: EntryRow.ID

  var body: some View {
    List {
      if let entry = model.entry(id) {
        Section { facts(of: entry) }
        Section("Actions") {
          ForEach(EntryAction.allCases.filter { $0.applies(to: entry) }, id: \.self) { action in
            Button(action.rawValue, role: action == .remove ? .destructive : nil) { model.perform(action, on: entry) }
          }
        }
        Section("Data") { Text(entry.outline.joined(separator: "\n")).font(.caption.monospaced()) }
        entities(of: entry)
      } else {
        Text("This entry has left the cache.")
      }
    }
    .navigationTitle("Entry")
  }

  @ViewBuilder private func entities(of entry: EntryRow) -> some View {
    let entities = entry.query.entities(limit: model.limit + 1)
    if !entities.isEmpty {
      Section("Entities") {
        ForEach(entities.prefix(model.limit), id: \.self) { entity in
          NavigationLink(value: entity) { Text(entity.description) }
        }
        ShowMoreButton(model: model, count: entities.count)
      }
    }
  }

  @ViewBuilder private func facts(of entry: EntryRow) -> some View {
    LabeledContent("Key", value: entry.title)
    LabeledContent("Type", value: entry.dataType)
    LabeledContent("State", value: entry.state.rawValue + (entry.query.isInvalidated ? ", invalidated" : ""))
    LabeledContent("Updated", value: entry.age)
    LabeledContent("Observed by", value: entry.observers)
    if !entry.tags.isEmpty { LabeledContent("Tags", value: entry.tags) }
    if entry.query.failureCount > 0 { LabeledContent("Failed tries", value: "\(entry.query.failureCount)") }
    if let error = entry.error { LabeledContent("Error", value: error) }
  }
}

extension EntryRow.State {
  fileprivate var color: Color {
    switch self {
    case .fresh: .green
    case .stale: .orange
    case .fetching, .forcedLoading: .blue
    case .paused: .purple
    case .error, .forcedError: .red
    case .empty: .gray
    }
  }
}
