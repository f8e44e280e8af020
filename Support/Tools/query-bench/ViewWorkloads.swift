#if os(Linux)
  import HeadlessHost
  import SwiftUI
  import SwiftUIQuery

  private struct Row: View {
    @Query<User> private var user: QueryObserver<User>

    init(id: Int) { _user = Query(UserKey(id: id)) }

    var body: some View { Text(verbatim: "\(user.data?.age ?? 0)") }
  }

  /// Lends out a `@Query` that the host has installed.
  private struct Lender: View {
    @Query<User> private var user: QueryObserver<User>
    let lend: (Query<User>) -> Void

    init(options: QueryOptions, lend: @escaping (Query<User>) -> Void) {
      _user = Query(UserKey(id: 0), options: options)
      self.lend = lend
    }

    var body: some View {
      lend(_user)
      return Color.clear
    }
  }

  @MainActor private enum ViewWorkloads {
    /// All that the library does when a parent redraws: the view's initializer makes a new wrapper, SwiftUI gives it the
    /// old one's state and updates it, and the body reads its data. The double's own work is left out.
    static func reevaluate(options: @escaping () -> QueryOptions) async throws -> Double {
      let operations: Int = 100_000
      let client = freshClient(entries: 1)
      // Updating two installed copies in turn hands the observer a new request each time.
      var installed: [Query<User>] = []
      let host = ViewHost { EmptyView() }
      for _ in 0..<2 { host.show { Lender(options: options()) { installed.append($0) }.queryClient(client) } }
      try check(installed.count, is: 2, "the number of evaluations")
      var sum = 0
      let cost = await time(operations) {
        for index in 0..<operations {
          withExtendedLifetime(Query(UserKey(id: 0), options: options())) { installed[index % 2].update() }
          sum += installed[index % 2].wrappedValue.data?.age ?? 0
        }
      }
      try check(sum, is: operations * 30, "the sum of ages")
      try check(client.getQuery(key: UserKey(id: 0))?.observerCount, is: 1, "the number of observers")
      host.close()
      return cost
    }

    /// How many of 1,000 rows evaluate their bodies after `change`.
    static func bodies(showing age: Int, after change: (QueryClient) async throws -> Void) async throws -> Double {
      let client = freshClient(entries: 1000)
      let host = ViewHost { List(0..<1000, id: \.self) { Row(id: $0) }.queryClient(client) }
      await host.settle()
      let before = host.bodyCount(of: Row.self)
      try check(before, is: 1000, "the number of first evaluations")
      try await change(client)
      await host.settle()
      try check(host.lines[500], is: "\(age)", "the middle row")
      return Double(host.bodyCount(of: Row.self) - before)
    }

    private static func freshClient(entries: Int) -> QueryClient {
      let client: QueryClient = .filled(entries)
      client.defaultOptions = QueryOptions(staleTime: .forever)
      return client
    }
  }
#endif

extension Workload {
  /// These need the headless SwiftUI, which exists only on Linux.
  static var views: [Workload] {
    #if os(Linux)
      [
        Workload("query_reevaluation", .lookups(22)) { @MainActor in try await ViewWorkloads.reevaluate { .default } },
        Workload("query_reevaluation_options") { @MainActor in
          try await ViewWorkloads.reevaluate { QueryOptions(staleTime: .minutes(60)) }
        },
        Workload("bodies_one_row_of_1k", .atMost(1)) { @MainActor in
          try await ViewWorkloads.bodies(showing: 31) {
            $0.setQueryData(UserKey(id: 500), data: User(id: 500, age: 31))
          }
        },
        Workload("bodies_equal_refetch", .atMost(0)) { @MainActor in
          try await ViewWorkloads.bodies(showing: 30) { client in
            await client.refetchQueries()
            try check(UserKey.calls.take(), is: 1000, "the number of calls")
          }
        },
      ]
    #else
      []
    #endif
  }
}
