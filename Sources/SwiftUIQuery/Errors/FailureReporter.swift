/// Sends the failures that a query throws to its view's boundary, once each.
///
/// Its link calls it on each change, because a view that does not read `error` is not evaluated when there is one.
@MainActor final class FailureReporter {
  let link: ViewLink
  private weak var query: ObserverCore?
  private weak var reported: AnyObject?

  init(query: ObserverCore, link: ViewLink) {
    self.query = query
    self.link = link
  }

  /// By then `attach`, which is evaluated after the view that it is in, has named its boundary.
  func reportAfterUpdate() {
    guard let query, query.boundaryFailure?.id !== reported else { return }
    query.client.afterUpdate { [weak self] in self?.report() }
  }

  func report() {
    guard let query, let (id, error) = query.boundaryFailure, id !== reported else { return }
    reported = id
    guard let boundary = link.boundary else {
      return query.client.environment.warn(
        """
        A query with throwOnError failed with \(type(of: error)) outside any error boundary, so the error stays in \
        its `error`. Put errorBoundary() on a parent view, or after attach(_:) in the view's own body.
        """)
    }
    // The fallback may have replaced the view by the time of the retry. An unshared entry goes with its view.
    boundary.receive(error, link.unsharedKey == nil ? query.makeRetry() : { [weak query] in query?.startRefetch() })
  }
}
