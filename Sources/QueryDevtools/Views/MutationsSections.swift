import SwiftUI

struct MutationsSections: View {
  @ObservedObject var model: InspectorModel

  var body: some View {
    Section("Unfinished") {
      if model.mutations.isEmpty { Text("None") }
      ForEach(model.mutations) { mutation in
        row(mutation) {
          Button("Cancel", role: .destructive) { model.cancel(mutation) }
        }
      }
      ShowMoreButton(model: model, count: model.lists.mutations.count)
    }
    if let outbox = model.lists.outbox {
      Section("Outbox") {
        if outbox.rows.isEmpty { Text("Empty") }
        ForEach(outbox.rows) { item in
          row(item) {
            if item.canRetry { Button("Retry") { model.retry(item) } }
            Button("Discard", role: .destructive) { model.discard(item) }
          }
        }
        ShowMoreButton(model: model, count: outbox.count)
      }
    }
  }

  private func row(_ mutation: MutationRow, @ViewBuilder buttons: () -> some View) -> some View {
    VStack(alignment: .leading) {
      Text(mutation.title)
      Text(verbatim: "\(mutation.status) · \(mutation.age)").font(.caption).foregroundStyle(.secondary)
      if let wait = mutation.wait { Text(verbatim: "Waits for \(wait)").font(.caption) }
      if let note = mutation.note { Text(note).font(.caption.monospaced()).lineLimit(3) }
      // Without a style of their own, a tap on the row would press them all.
      HStack(content: buttons).buttonStyle(.bordered)
    }
  }
}
