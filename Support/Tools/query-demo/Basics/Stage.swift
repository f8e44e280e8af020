import QueryCore

#if os(Linux)
  import HeadlessHost
  import SwiftUI
  import SwiftUIQuery
#endif

/// A way to put viewers of one query on show.
@MainActor struct Stage {
  /// Starts the named viewers, and returns a way to read them. They leave when that is released.
  let open: (_ names: [String], _ key: AddressQuery, _ client: QueryClient) -> () -> [String]

  static var observers: Self {
    Self { names, key, client in
      let observers = names.map { _ in
        QueryObserver(client: client, request: QueryRequest(key))
      }
      for observer in observers { observer.subscribe() }
      return { zip(names, observers).flatMap { ["\($0) observer: \($1.status), \($1.fetchStatus)"] + $1.details } }
    }
  }
}

extension QueryObserver<JSONSummary> {
  fileprivate var details: [String] {
    let activity =
      isFetching ? (failureCount > 0 ? "(retrying)" : data == nil ? "(loading)" : "(refreshing)") : nil
    return [data.map { "data: \($0.text)" }, activity].compactMap { $0 }.map { "  \($0)" }
  }
}

#if os(Linux)
  extension Stage {
    static var screens: Self {
      Self { names, key, client in
        let host = ViewHost {
          ForEach(names, id: \.self) { Viewer(name: $0, key: key) }.queryClient(client)
        }
        return { host.lines }
      }
    }
  }

  private struct Viewer: View {
    private let name: String
    @Query<JSONSummary> private var summary: QueryObserver<JSONSummary>

    init(name: String, key: AddressQuery) {
      self.name = name
      _summary = Query(key)
    }

    var body: some View {
      Text("\(name) view")
      ForEach(summary.details, id: \.self) { Text($0) }
    }
  }
#endif
