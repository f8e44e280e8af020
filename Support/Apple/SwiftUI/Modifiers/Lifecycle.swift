/// The task of a `task` modifier.
@MainActor private final class ViewTask<ID: Equatable> {
  var id: ID?
  private var task: Task<Void, Never>?

  deinit { task?.cancel() }

  func restart(_ action: @escaping @Sendable @isolated(any) () async -> Void, isShown: Bool) {
    task?.cancel()
    task = isShown ? Task(operation: action) : nil
  }
}

extension Node {
  /// Calls back as content comes and goes. Empty content never appears.
  fileprivate func observeAppearance(appear: (() -> Void)?, disappear: (() -> Void)?) {
    let shown = state { Memo<[Int]>([]) }
    didUpdate = { [unowned graph] members in
      let members = graph.appearance == .merged && !members.isEmpty ? [0] : members
      guard members != shown.value else { return }
      let leavesFirst = graph.appearance == .outgoingFirst
      if let appear {
        for _ in Set(members).subtracting(shown.value) { graph.afterPass(late: leavesFirst, appear) }
      }
      if let disappear {
        for _ in Set(shown.value).subtracting(members) { graph.afterRemoval(late: !leavesFirst, disappear) }
      }
      shown.value = members
    }
  }
}

extension View {
  nonisolated public func onAppear(perform action: (() -> Void)? = nil) -> some View {
    configured(with: action) { action, node in node.observeAppearance(appear: action, disappear: nil) }
  }

  nonisolated public func onDisappear(perform action: (() -> Void)? = nil) -> some View {
    configured(with: action) { action, node in node.observeAppearance(appear: nil, disappear: action) }
  }

  nonisolated public func task(
    priority: TaskPriority = .userInitiated,
    @_inheritActorContext _ action: @escaping @Sendable @isolated(any) () async -> Void
  ) -> some View {
    task(id: 0, priority: priority, action)
  }

  nonisolated public func task<T: Equatable>(
    id: T, priority: TaskPriority = .userInitiated,
    @_inheritActorContext _ action: @escaping @Sendable @isolated(any) () async -> Void
  ) -> some View {
    configured(with: id) { id, node in
      let task = node.state { ViewTask<T>() }
      node.didUpdate = { [unowned graph = node.graph] members in
        let wanted: T? = members.isEmpty ? nil : .some(id)
        guard wanted != task.id else { return }
        task.id = wanted
        graph.afterPass { task.restart(action, isShown: !members.isEmpty) }
      }
    }
  }

  @available(iOS, introduced: 14, deprecated: 17)
  @available(macOS, introduced: 11, deprecated: 14)
  nonisolated public func onChange<V: Equatable>(of value: V, perform action: @escaping (V) -> Void) -> some View {
    observingChanges(of: value, initial: false) { action($1) }
  }

  @available(iOS 17, macOS 14, tvOS 17, watchOS 10, *)
  nonisolated public func onChange<V: Equatable>(of value: V, initial: Bool = false, _ action: @escaping (V, V) -> Void)
    -> some View
  {
    observingChanges(of: value, initial: initial, action)
  }

  @available(iOS 17, macOS 14, tvOS 17, watchOS 10, *)
  nonisolated public func onChange<V: Equatable>(of value: V, initial: Bool = false, _ action: @escaping () -> Void)
    -> some View
  {
    observingChanges(of: value, initial: initial) { _, _ in action() }
  }

  nonisolated private func observingChanges<V: Equatable>(
    of value: V, initial: Bool, _ action: @escaping (V, V) -> Void
  )
    -> Decorated<Self>
  {
    configured(with: (value, action)) { input, node in
      let (value, action) = input
      let last = node.state { Memo<V?>(nil) }
      let old = last.value
      last.value = .some(value)
      if old.map({ $0 != value }) ?? initial { node.graph.afterPass { action(old ?? value, value) } }
    }
  }

  /// A redraw of the modified view cancels a running action, as it can on a device.
  nonisolated public func refreshable(@_inheritActorContext action: @escaping @Sendable () async -> Void) -> some View {
    configured(with: ()) { _, node in
      let running = node.state { Memo<Refresh?>(nil) }
      if let refresh = running.value { node.graph.afterPass { refresh.cancel() } }
      node.refresh = {
        let refresh = Refresh(action)
        running.value = refresh
        return refresh
      }
    }
  }

  nonisolated public func onSubmit(_ action: @escaping () -> Void) -> some View {
    configured(with: action) { action, node in node.submit = action }
  }

  nonisolated public func id<ID: Hashable>(_ id: ID) -> some View {
    decorated(with: AnyHashable(id)) { content, id, _ in [Child(content, id: id)] }
  }
}
