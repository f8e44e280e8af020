public final class CurrentValueSubject<Output, Failure: Error>: Publisher {
  private let broadcast: Broadcast<Output> = Broadcast()
  private var current: Output

  public init(_ value: Output) { current = value }

  public func send(_ input: Output) {
    current = input
    broadcast.send(input)
  }

  public func receive<S: Subscriber>(subscriber: S) where S.Failure == Failure, S.Input == Output {
    broadcast.add(subscriber)
    _ = subscriber.receive(current)
  }
}

public struct AnyPublisher<Output, Failure: Error>: Publisher {
  fileprivate let base: any Publisher<Output, Failure>

  public func receive<S: Subscriber>(subscriber: S) where S.Failure == Failure, S.Input == Output {
    func attach(to publisher: some Publisher<Output, Failure>) { publisher.receive(subscriber: subscriber) }
    attach(to: base)
  }
}

extension Publisher {
  public func eraseToAnyPublisher() -> AnyPublisher<Output, Failure> { AnyPublisher(base: self) }
}
