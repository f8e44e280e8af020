import SwiftUI

struct TimelineSection: View {
  @ObservedObject var model: InspectorModel

  var body: some View {
    Section("Newest first, in UTC") {
      Button("Clear") { model.clearTimeline() }
      ForEach(model.timeline) { row in
        VStack(alignment: .leading) {
          Text(row.activity.summary)
          Text(verbatim: "\(row.activity.time) \(row.activity.subject)").font(.caption).foregroundStyle(.secondary)
        }
      }
    }
  }
}
