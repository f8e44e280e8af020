extension QueryContext {
  /// Makes this try the fetch's last, so that a preview shows a failure at once.
  package func forgoRetries() {
    guard let fetch: Fetch = job as? Fetch else { return }
    engine.read { _ in fetch.mayRetry = false }
  }
}
