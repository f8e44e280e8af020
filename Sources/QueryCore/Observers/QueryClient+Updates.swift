extension QueryClient {
  /// A query's states, for any task: the current one, then each change.
  ///
  /// The stream counts as an observer until its task is cancelled or it is released. A slow reader skips to the
  /// newest state.
  ///
  /// ```swift
  /// for await state in client.updates(of: BookQuery(id: 1)) { print(state.phase) }
  /// ```
  public func updates<Value>(of request: QueryRequest<Value>) -> AsyncStream<QuerySnapshot<Value>> {
    let states: LatestValue<QuerySnapshot<Value>> = LatestValue()
    let follower: Follower<Value> = Follower()
    afterUpdate {
      let observer: QueryObserver<Value> = QueryObserver(client: self, request: request)
      follower.observer = observer
      observer.onChange { states.send($0) }
      observer.subscribe()
    }
    return states.stream { [self] in afterUpdate { follower.observer = nil } }
  }

  /// The states of a key that fetches itself, for any task: the current one, then each change.
  public func updates<Key: QueryKey>(of key: Key) -> AsyncStream<QuerySnapshot<Key.Output>> {
    updates(of: QueryRequest(key))
  }

  /// A list's states, for any task: the current one, then each change.
  public func updates<Page, PageParam>(of request: InfiniteQueryRequest<Page, PageParam>) -> AsyncStream<
    QuerySnapshot<InfiniteData<Page, PageParam>>
  > {
    updates(of: QueryRequest(definition: request.definition))
  }

  /// The states of a key that declares its paging, for any task: the current one, then each change.
  public func updates<Key: InfiniteQueryKey>(of key: Key) -> AsyncStream<
    QuerySnapshot<InfiniteData<Key.Page, Key.PageParam>>
  > {
    updates(of: InfiniteQueryRequest(key))
  }

  /// Warns of a key that cannot fetch itself.
  @available(
    *, deprecated,
    message: "This key has no run(). Add one, pass a fetch closure, or for a paged key use the infinite form."
  )
  public func updates<Key: QueryKey>(of key: Key) -> AsyncStream<QuerySnapshot<Never>> where Key.Output == Never {
    updates(of: QueryRequest(key))
  }
}

@MainActor private final class Follower<Value: Sendable> {
  var observer: QueryObserver<Value>?

  nonisolated init() {}
}
