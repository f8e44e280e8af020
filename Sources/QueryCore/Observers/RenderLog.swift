/// What an observer remembers of its view's evaluations.
@MainActor final class RenderLog {
  private weak var renderedFailure: Failure?
  private var announcedClosures: Bool = false

  func isFirstRender(of failure: Failure) -> Bool {
    defer { renderedFailure = failure }
    return renderedFailure !== failure
  }

  /// Whether changes made during an evaluation are announced after it.
  ///
  /// An announcement redraws the view, which hands over new closures, whose result may differ again. So a change
  /// that only closures caused is not announced twice running, nor ever if results cannot be compared.
  func announces(_ changes: Properties, isOfClosures: Bool, canCompare: Bool) -> Bool {
    announcedClosures = isOfClosures && canCompare && !announcedClosures
    return isOfClosures ? announcedClosures : !changes.isEmpty
  }
}
