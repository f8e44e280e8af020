// The part of Combine that observable objects and observers need. Signatures are Apple's; demand is ignored.

public protocol Publisher<Output, Failure> {
  associatedtype Output
  associatedtype Failure: Error
  func receive<S: Subscriber>(subscriber: S) where S.Failure == Failure, S.Input == Output
}

public protocol Subscriber<Input, Failure> {
  associatedtype Input
  associatedtype Failure: Error
  func receive(subscription: any Subscription)
  func receive(_ input: Input) -> Subscribers.Demand
}

public protocol Cancellable {
  func cancel()
}

public protocol Subscription: Cancellable {
  func request(_ demand: Subscribers.Demand)
}

public enum Subscribers {
  public struct Demand: Sendable {
    public static let none: Demand = Demand()
    public static let unlimited: Demand = Demand()
  }
}

public final class AnyCancellable: Cancellable, Hashable {
  private var action: (() -> Void)?

  public init(_ cancel: @escaping () -> Void) { action = cancel }
  deinit { cancel() }

  public func cancel() { action.take()?() }
  public func store(in set: inout Set<AnyCancellable>) { set.insert(self) }
  public func hash(into hasher: inout Hasher) { hasher.combine(ObjectIdentifier(self)) }
  public static func == (lhs: AnyCancellable, rhs: AnyCancellable) -> Bool { lhs === rhs }
}

public struct Empty<Output, Failure: Error>: Publisher {
  public init(completeImmediately: Bool = true) {}
  public func receive<S: Subscriber>(subscriber: S) where S.Failure == Failure, S.Input == Output {}
}

extension Publisher where Failure == Never {
  public func sink(receiveValue: @escaping (Output) -> Void) -> AnyCancellable {
    let sink = Sink(receiveValue)
    receive(subscriber: sink)
    return AnyCancellable { sink.subscription.take()?.cancel() }
  }
}

private final class Sink<Input>: Subscriber {
  typealias Failure = Never

  var subscription: (any Subscription)?
  private let receiveValue: (Input) -> Void

  init(_ receiveValue: @escaping (Input) -> Void) { self.receiveValue = receiveValue }

  func receive(subscription: any Subscription) { self.subscription = subscription }

  func receive(_ input: Input) -> Subscribers.Demand {
    receiveValue(input)
    return .none
  }
}

/// Sends values to subscribers in the order in which they came.
final class Broadcast<Output> {
  private struct Ticket: Subscription {
    let remove: () -> Void
    func request(_ demand: Subscribers.Demand) {}
    func cancel() { remove() }
  }

  private var receivers: [(id: Int, receive: (Output) -> Void)] = []
  private var lastID: Int = 0

  func add<S: Subscriber>(_ subscriber: S) where S.Input == Output {
    lastID += 1
    let id = lastID
    receivers.append((id, { _ = subscriber.receive($0) }))
    subscriber.receive(subscription: Ticket { [weak self] in self?.receivers.removeAll { $0.id == id } })
  }

  func send(_ value: Output) {
    for receiver in receivers { receiver.receive(value) }
  }
}
