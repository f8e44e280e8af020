import QueryPersistence
import SwiftUI

/// What has not reached Gitea yet, and why.
struct OutboxScreen: View {
  @EnvironmentObject private var account: Account
  @State private var items: [OutboxItem] = []

  var body: some View {
    List {
      ForEach(items) { item in
        LabeledContent(item.summary, value: Refusal(item.responseBody)?.message ?? item.reason ?? "Waiting")
        if item.status == .failed {
          Button("Retry") { account.client.store?.retry(item.id) }
          Button("Discard", role: .destructive) { account.client.store?.discard(item.id) }
        }
      }
      if items.isEmpty { Text("Everything has been sent.").foregroundStyle(.secondary) }
    }
    .navigationTitle("Outbox")
    .task {
      guard let store = account.client.store else { return }
      for await outbox in store.outboxUpdates { items = outbox }
    }
  }
}

extension OutboxItem {
  /// An item still has its key and parameter, so nothing that was typed is lost.
  fileprivate var summary: String {
    if let draft = parameter(of: CreateIssue.self) { return "Issue: \(draft.title)" }
    if let draft = parameter(of: AddComment.self) { return "Comment: \(draft.body)" }
    if let file = parameter(of: AttachFile.self) { return "File: \(file.url.lastPathComponent)" }
    if let change = key(as: SetState.self) { return change.state == .closed ? "Close an issue" : "Reopen an issue" }
    return name
  }
}
