extension Engine {
  var liveRunner: LiveRunner { LiveRunner(engine: self) }
}

/// The side of live sources that runs the app's code: their runs, and what their channels are told.
struct LiveRunner: LiveReceiver {
  let engine: Engine

  // MARK: Running

  func run(_ call: LiveCall) async {
    guard !call.isCancelled else { return }
    let (source, channel) = (call.liveJob.source, LiveChannel(call: call, receiver: self))
    do {
      try await QueryContext(engine: engine, call: call).run {
        guard let interceptor = engine.environment.interceptor as? any LiveInterceptor else {
          return try await source.run(channel)
        }
        try await interceptor.run(source, channel: channel)
      }
      end(call, error: nil)
    } catch {
      end(call, error: error)
    }
  }

  private func end(_ call: LiveCall, error: (any Error)?) {
    let job = call.liveJob
    let (failureCount, shortest) = engine.transition { ($0.live.failureCountAtEnd(of: job), job.retryDelay) }
    // A server may ask for no wait at all, and that has to grow too.
    let first = shortest.map { max($0 / .seconds(1), 0.1) } ?? 1
    let backoff = RetryConfig.exponentialBackoff(maxAttempts: .max, initialInterval: first, maxInterval: 30).jittered()
    let advised = RetryPolicy(config: backoff, delay: nil)
      .verdict(on: error ?? CancellationError(), failureCount: failureCount, retriesByDefault: true)
    let verdict = RetryPolicy.Verdict(
      delay: advised.delay.map { max($0, Interval(shortest ?? .zero)) }, quietPeriod: advised.quietPeriod)
    whileCurrent(call) { $0.live.didEnd(job, error: error, verdict: verdict) }
  }

  // MARK: The channel

  func didConnect(_ call: LiveCall, resumed: Bool) {
    guard let stamp = whileCurrent(call, { $0.transition.stamp() }) else { return }
    // First, so that whoever sees it connected also sees the refresh that this starts.
    if !resumed { catchUp(call, asOf: stamp) }
    whileCurrent(call) { $0.live.didConnect(call.liveJob) }
  }

  func write(_ operations: [CacheWrites.Operation], for call: LiveCall, reaching position: String?) {
    guard whileCurrent(call, { _ in call.liveJob.position = position }) != nil else { return }
    engine.writeRunner.push(operations, caller: call)
  }

  func didLosePush(_ call: LiveCall, reaching position: String?, error: any Error) {
    let stamp = whileCurrent(call) { components in
      call.liveJob.position = position
      components.live.setError(error, of: call.liveJob)
      return components.transition.stamp()
    }
    guard let stamp else { return }
    engine.environment.warn(
      "A push from \(type(of: call.liveJob.source)) was not written, so what it covers is refreshed: \(error)")
    catchUp(call, asOf: stamp)
  }

  func setRetryDelay(_ delay: Duration, for call: LiveCall) {
    whileCurrent(call) { _ in call.liveJob.retryDelay = delay }
  }

  /// Makes up for pushes from before `stamp` that never came: in memory, on disk, and in the answers on their way.
  private func catchUp(_ call: LiveCall, asOf stamp: Stamp) {
    // A channel may be used from any task, and it is the run's right to write that counts.
    QueryContext.$storage.withValue(QueryContext(engine: engine, call: call)) {
      for filter in call.liveJob.source.covers {
        engine.matcher.withMatches(of: filter, diskChange: { .markedAll($0, .stale) }) { components, entries in
          for entry in entries { components.live.catchUp(entry, asOf: stamp) }
        }
      }
    }
  }

  @discardableResult
  private func whileCurrent<Value>(_ call: LiveCall, _ body: (Components) -> Value) -> Value? {
    engine.transition { call.isCurrent ? body($0) : nil }
  }
}
