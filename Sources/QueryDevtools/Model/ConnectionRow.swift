import QueryCore

/// A live source's connection, as the inspector shows it.
package struct ConnectionRow: Identifiable {
  package let id: AnyHashable
  package let title: String
  package let status: String
  package let error: String?

  init(_ connection: LiveSummary) {
    id = AnyHashable(connection.source)
    title = Wording.brief(connection.source)
    status = "\(connection.status), \(Wording.count(connection.followerCount, "follower"))"
    error = connection.error.map(Wording.brief)
  }
}
