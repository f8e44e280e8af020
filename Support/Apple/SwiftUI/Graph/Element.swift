/// Something on the screen, and what a user can do with it.
package enum Element {
  case text(String)
  case image(String)
  case progress(fraction: Double?)
  /// Takes up room and says nothing.
  case blank
  case stack(Axis)
  /// A `List` or a lazy stack, whose rows appear only when scrolled to.
  case list(isStack: Bool)
  case title(String)
  case header
  case button(@MainActor () -> Void)
  case link(@MainActor () -> Void)
  case back(@MainActor () -> Void)
  case tab(isSelected: Bool, select: @MainActor () -> Void)
  case field(name: String, text: Binding<String>, isSecure: Bool)
  case toggle(Binding<Bool>)
  case picker(name: String, selection: Binding<AnyHashable>)
  case sheet(dismiss: @MainActor () -> Void)
}

/// One run of a `refreshable` action.
@MainActor package final class Refresh {
  package private(set) var isRunning: Bool = true
  package var wasCancelled: Bool { task?.isCancelled ?? false }
  private var task: Task<Void, Never>?

  init(_ action: @escaping @Sendable @isolated(any) () async -> Void) {
    task = Task {
      await action()
      isRunning = false
    }
  }

  /// Waits for the action to return.
  package func finish() async { await task?.value }

  func cancel() {
    if isRunning { task?.cancel() }
  }
}
