import Foundation
import QueryCore

/// An event in words, for the log and the timeline. It keeps none of the app's values alive.
package struct Activity: Sendable {
  package let date: Date
  /// The query or mutation.
  package let subject: String
  /// What happened to it, and why.
  package let summary: String

  package var time: String { Wording.timeOfDay(date) }
  package var line: String { "\(time) \(subject): \(summary)" }
}

extension Activity {
  init(_ event: QueryEvent, details: QueryLogDetails) {
    var note: String?
    switch event.kind {
    case .fetchStarted: note = event.cause.map(details.describe)
    case .fetchRetrying, .fetchFailed: note = event.error.map(details.describe)
    case .observersChanged: note = Wording.observers(of: event.query)
    case .fetchSucceeded, .dataSet: note = details.contains(.values) ? event.query.data.map(Wording.briefData) : nil
    default: break
    }
    self.init(
      date: event.date, subject: "query \(details.describe(key: event.query.key))",
      summary: event.kind.description + (note.map { " (\($0))" } ?? ""))
  }

  init(_ event: MutationEvent, details: QueryLogDetails) {
    let showsParameter = event.kind == .submitted && details.contains(.values)
    let note = showsParameter ? Wording.briefData(event.mutation.parameter) : event.error.map(details.describe)
    self.init(
      date: event.date, subject: "mutation \(details.describe(event.mutation))",
      summary: event.kind.description + (note.map { " (\($0))" } ?? ""))
  }
}

extension QueryLogDetails {
  func describe(key: any QueryIdentity) -> String { contains(.keys) ? Wording.brief(key) : "\(type(of: key))" }

  /// The start of its id tells overlapping mutations of one key apart.
  func describe(_ mutation: PendingMutation) -> String {
    let name = mutation.key.map { contains(.values) ? Wording.brief($0) : "\(type(of: $0))" }
    return "\(name ?? "closure") #\(mutation.id.uuidString.prefix(4))"
  }

  fileprivate func describe(_ cause: FetchCause) -> String {
    guard let filter = cause.filter else { return cause.description }
    return (cause == .mutation ? "mutation that invalidates " : "invalidation of ") + describe(filter)
  }

  private func describe(_ filter: QueryFilter) -> String {
    guard !contains(.keys) else { return Wording.brief(filter) }
    switch filter.scope {
    case .all, .type: return filter.description
    case .row(let key): return "holders of a \(key.type)"
    case .tag: return "a tag"
    case .exact(let key), .prefix(_, let key): return describe(key: key.canonical)
    }
  }

  fileprivate func describe(_ error: any Error) -> String {
    // The library's own errors quote nothing of the app's.
    if contains(.errorDescriptions) || error is QueryError { return Wording.brief(error) }
    let mirror = Mirror(reflecting: error)
    let enumCase = mirror.displayStyle == .enum ? mirror.children.first?.label : nil
    return "\(type(of: error))" + (enumCase.map { ".\($0)" } ?? "")
  }
}
