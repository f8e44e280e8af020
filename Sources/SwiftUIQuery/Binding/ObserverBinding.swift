import Combine
import SwiftUI

/// Keeps an observer for as long as a view's state lasts. Every wrapper and view reaches its observer through one.
///
/// It is not generic and holds no closure, because each evaluation of a parent makes a new one for every row.
@MainActor struct ObserverBinding: DynamicProperty {
  @MainActor private final class Store: @preconcurrency ObservableObject {
    let link: ViewLink = ViewLink()
    var observer: AnyObject?

    var objectWillChange: ObservableObjectPublisher { link.redraws }
  }

  @Environment(\.queryEnvironment) private var environment: QueryEnvironment
  @StateObject private var store: Store = Store()
  private let ownClient: QueryClient?
  /// Only the value that the view first has counts.
  var startsOnAppear: Bool = false

  /// `client` takes the place of the environment's.
  init(client: QueryClient?) { ownClient = client }

  var link: ViewLink { store.link }

  /// The view's observer. On first need `make` returns an idle one, which the link has adopted.
  ///
  /// A binding must always be asked for the same type, as it is by the one wrapper that holds it.
  @inline(__always)
  func observer<Observer: AnyObject>(_ make: (QueryClient, ViewLink) -> Observer) -> Observer {
    let store = self.store
    if let kept = store.observer { return unsafeDowncast(kept, to: Observer.self) }
    if startsOnAppear { store.link.waitForAppearance() }
    let made = make(ownClient ?? environment.client, store.link)
    store.observer = made
    return made
  }

  /// Call once from `update()`, and hand the client that it returns to the observer with the view's newest inputs.
  func beginUpdate() -> QueryClient {
    let environment = self.environment
    let client = ownClient ?? environment.client
    link.viewWillUpdate(in: environment, client: client)
    return client
  }
}
