import SwiftUI

/// Nothing, in an app that follows no live source.
struct ConnectionsSection: View {
  @ObservedObject var model: InspectorModel

  var body: some View {
    if !model.connections.isEmpty {
      Section("Connections") {
        ForEach(model.connections) { connection in
          VStack(alignment: .leading) {
            Text(connection.title)
            Text(connection.status).font(.caption).foregroundStyle(.secondary)
            if let error = connection.error { Text(error).font(.caption.monospaced()).lineLimit(3) }
          }
        }
      }
    }
  }
}
