import Combine
import SwiftUI

/// Keeps an observer for as long as a view's state lasts. Every wrapper and view reaches its observer through one.
@MainActor struct ObserverBinding<Observer: AnyObject>: DynamicProperty {
  typealias Factory = @MainActor (QueryClient, ViewLink) -> Observer

  @MainActor private final class Store: @preconcurrency ObservableObject {
    let link: ViewLink = ViewLink()
    private let make: Factory
    private var kept: Observer?

    init(make: @escaping Factory) { self.make = make }

    var objectWillChange: ObservableObjectPublisher { link.redraws }

    /// Made on first need, because the client is known only once the view is in a hierarchy.
    func observer(of client: @autoclosure () -> QueryClient) -> Observer {
      if let kept { return kept }
      let made: Observer = make(client(), link)
      kept = made
      return made
    }
  }

  @Environment(\.queryEnvironment) private var environment: QueryEnvironment
  @StateObject private var store: Store
  private let ownClient: QueryClient?

  /// `client` takes the place of the environment's. `make` returns an idle observer that the link has adopted.
  init(client: QueryClient?, make: @escaping Factory) {
    ownClient = client
    _store = StateObject(wrappedValue: Store(make: make))
  }

  var observer: Observer { store.observer(of: ownClient ?? environment.client) }
  var link: ViewLink { store.link }

  /// Call from `update()`. `render` hands the observer the view's newest inputs, and must publish nothing.
  func update(_ render: (Observer, QueryClient, ViewLink) -> Void) {
    let (store, environment): (Store, QueryEnvironment) = (self.store, self.environment)
    let client: QueryClient = ownClient ?? environment.client
    store.link.viewWillUpdate(in: environment)
    render(store.observer(of: client), client, store.link)
  }
}
