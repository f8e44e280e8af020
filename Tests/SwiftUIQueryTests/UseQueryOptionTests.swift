import HeadlessHost
import QueryTesting
import SwiftUI
import SwiftUIQuery
import Testing

/// Each loose parameter reaches the option that it names, in both of `UseQuery`'s forms and in `UseInfiniteQuery`.
@MainActor struct UseQueryOptionTests {
  enum Form: CaseIterable { case plain, selecting, paged }

  struct Parameters {
    var stale: TimeInterval?, gc: TimeInterval?, foreground: Bool?, reconnect: Bool?, appear: RefetchOnAppear?
    var retry = RetryConfig.inherited
    var delay: RetryDelayFunction?, enabled: Bool?, poll: TimeInterval?, background: Bool?
    var placeholder: String?, initial: String?, initialDate: Date?, isThrown: Bool?, meta: QueryMeta?
  }

  func show(_ system: System, _ form: Form, _ p: Parameters, failing: Bool = false) -> Stage {
    let stage = Stage(system)
    if failing { stage.server.failing = ["a"] }
    let fetch = stage.key("a").run
    let placeholder = p.placeholder
    let pages: @Sendable (String?) -> InfiniteData<String, Int>? = { $0.map { .init(pages: [$0], pageParams: [0]) } }
    stage.show {
      Group {
        switch form {
        case .plain:
          UseQuery(
            key: "a", queryFn: fetch, staleTime: p.stale, gcTime: p.gc, refetchOnAppForeground: p.foreground,
            refetchOnNetworkReconnect: p.reconnect, refetchOnAppear: p.appear, retry: p.retry, retryDelay: p.delay,
            enabled: p.enabled, refetchInterval: p.poll, refetchIntervalInBackground: p.background,
            placeholderData: { _ in placeholder }, initialData: p.initial, initialDataUpdatedAt: p.initialDate,
            throwOnError: p.isThrown, meta: p.meta, content: { Text($0.data ?? "none") })
        case .selecting:
          UseQuery(
            key: "a", queryFn: fetch, staleTime: p.stale, gcTime: p.gc, refetchOnAppForeground: p.foreground,
            refetchOnNetworkReconnect: p.reconnect, refetchOnAppear: p.appear, retry: p.retry, retryDelay: p.delay,
            enabled: p.enabled, refetchInterval: p.poll, refetchIntervalInBackground: p.background, select: { [$0] },
            placeholderData: { _ in placeholder }, initialData: p.initial, initialDataUpdatedAt: p.initialDate,
            throwOnError: p.isThrown, meta: p.meta, content: { Text($0.data?[0] ?? "none") })
        case .paged:
          UseInfiniteQuery(
            key: "a", queryFn: { _ in try await fetch() }, initialPageParam: 0,
            getNextPageParam: { _, _, _, _ in nil }, staleTime: p.stale, gcTime: p.gc,
            refetchOnAppForeground: p.foreground, refetchOnNetworkReconnect: p.reconnect, refetchOnAppear: p.appear,
            retry: p.retry, retryDelay: p.delay, enabled: p.enabled, refetchInterval: p.poll,
            refetchIntervalInBackground: p.background,
            select: { InfiniteData(pages: [""] + $0.pages, pageParams: $0.pageParams) },
            placeholderData: { _ in pages(placeholder) }, initialData: pages(p.initial),
            initialDataUpdatedAt: p.initialDate, throwOnError: p.isThrown, meta: p.meta,
            content: { Text($0.data?.pages[1] ?? "none") })
        }
      }
      .errorBoundary()
    }
    return stage
  }

  @Test(arguments: System.allCases, Form.allCases) func freshnessAndInitialData(system: System, form: Form) async {
    let cases: [(Parameters, String)] = [
      (Parameters(stale: 60, initial: "seed"), "seed"),
      (Parameters(stale: .infinity, initial: "seed"), "seed"),
      (Parameters(stale: -5, initial: "seed"), "a1"),
      (Parameters(stale: 60, initial: "seed", initialDate: .distantPast), "a1"),
      (Parameters(stale: 60, appear: .always, initial: "seed"), "a1"),
      (Parameters(enabled: false, placeholder: "soon"), "soon"),
    ]
    for (parameters, expected) in cases {
      let stage = show(system, form, parameters)
      await stage.wait()
      #expect(stage.text == expected)
    }
  }

  @Test(arguments: System.allCases, Form.allCases) func triggers(system: System, form: Form) async {
    for foreground in [true, false] {
      let stage = show(system, form, Parameters(foreground: foreground, reconnect: !foreground))
      await stage.wait()
      for isActive in [false, true] { stage.test.isAppActive = isActive }
      await stage.wait()
      #expect(stage.text == (foreground ? "a2" : "a1"))
      for isConnected in [false, true] { stage.test.isConnected = isConnected }
      await stage.wait()
      #expect(stage.text == "a2")
    }
  }

  @Test(arguments: System.allCases, Form.allCases) func pollingCollectionAndMeta(system: System, form: Form) async {
    let stage = show(system, form, Parameters(gc: 20, poll: 5, background: true, meta: ["screen": "home"]))
    stage.test.isAppActive = false
    await stage.wait(8)
    #expect(stage.text == "a2")
    stage.show {}
    await stage.wait(19, step: 19)
    #expect(stage.client.getQuery(key: "a")?.meta?.data["screen"] as? String == "home")
    await stage.wait(2)
    #expect(stage.client.getQuery(key: "a") == nil)
  }

  @Test(arguments: System.allCases, Form.allCases) func retriesAndThrowing(system: System, form: Form) async {
    let stage = show(system, form, Parameters(retry: 1, delay: { _, _ in 7 }, isThrown: true), failing: true)
    await stage.wait(8)
    #expect(stage.text == "none")
    await stage.wait()
    #expect(stage.lines.contains("a is down") && stage.requests.count == 2)
  }
}
