import SwiftUI

extension Query {
  /// The same query, which waits for its view to appear instead of starting when SwiftUI evaluates it.
  ///
  /// Use it in rows that a list evaluates off screen, as it does those whose body is an `if` or a `switch`.
  ///
  /// ```swift
  /// init(id: Int) { _book = Query(BookQuery(id: id)).startingOnAppear() }
  /// ```
  ///
  /// Until then it shows what is cached, or else says that it is loading, and neither fetches nor polls. The view
  /// needs `attach(_:)`, and must show something while it loads, because empty content never appears.
  public func startingOnAppear() -> Self { modified(self) { $0.binding.startsOnAppear = true } }
}

extension PhaseQuery {
  /// The same query, which waits for its view to appear, as ``Query/startingOnAppear()`` describes.
  public func startingOnAppear() -> Self { modified(self) { $0.query.binding.startsOnAppear = true } }
}

extension InfiniteQuery {
  /// The same query, which waits for its view to appear, as ``Query/startingOnAppear()`` describes.
  public func startingOnAppear() -> Self { modified(self) { $0.binding.startsOnAppear = true } }
}

extension FetcherQuery {
  /// The same query, which waits for its view to appear, as ``Query/startingOnAppear()`` describes.
  public func startingOnAppear() -> Self { modified(self) { $0.binding.startsOnAppear = true } }
}

extension Queries {
  /// The same queries, which wait for their view to appear, as ``Query/startingOnAppear()`` describes.
  public func startingOnAppear() -> Self { modified(self) { $0.binding.startsOnAppear = true } }
}

extension UseQuery {
  /// The same view, whose query waits for it to appear, as ``Query/startingOnAppear()`` describes.
  public func startingOnAppear() -> Self { modified(self) { $0.query.binding.startsOnAppear = true } }
}

extension UseInfiniteQuery {
  /// The same view, whose query waits for it to appear, as ``Query/startingOnAppear()`` describes.
  public func startingOnAppear() -> Self { modified(self) { $0.query.binding.startsOnAppear = true } }
}

@MainActor private func modified<Value>(_ value: Value, _ change: (inout Value) -> Void) -> Value {
  var copy = value
  change(&copy)
  return copy
}
