import Foundation
import QueryTesting
import Testing

@MainActor struct WrappedErrorTests {
  private struct Wrapper: WrappingError, RetryAdvising {
    let wrappedError: (any Error)?
    var retryAdvice = RetryAdvice.standard
  }

  private struct Endless: WrappingError {
    var wrappedError: (any Error)? { self }
  }

  private func callTimes(failingWith error: any Error) async -> [Double] {
    let world = World(QueryOptions(retry: 1))
    world.failure.value = error
    let observer = world.observe()
    await world.wait(100)
    #expect(observer.error.map { type(of: $0) == type(of: error) } == true)
    return world.callTimes.value
  }

  @Test func adviceIsFoundThroughWrappers() async {
    let permanent = Advised(retryAdvice: .permanent)
    #expect(await callTimes(failingWith: Wrapper(wrappedError: Wrapper(wrappedError: permanent))) == [0])
    #expect(await callTimes(failingWith: Wrapper(wrappedError: Advised(retryAdvice: .after(.seconds(9))))) == [0, 10])
    #expect(await callTimes(failingWith: Wrapper(wrappedError: permanent, retryAdvice: .after(.seconds(4)))) == [0, 5])
    #expect(await callTimes(failingWith: Wrapper(wrappedError: nil)) == [0, 2])
    #expect(await callTimes(failingWith: Endless()) == [0, 2])
  }

  @Test func aKindOfErrorIsMatchedThroughWrappers() {
    let error = Wrapper(wrappedError: QueryFileError(.diskFull, URL(fileURLWithPath: "/photo.jpg"), "no room"))
    #expect(QueryFileError.Kind.diskFull ~= error)
    #expect(!(QueryFileError.Kind.notReadable ~= error))
  }

  @Test func wrappedCancellationIsNoError() async {
    let world = World()
    world.failure.value = Wrapper(wrappedError: QueryError.cancelled)
    let observer = world.observe()
    await world.wait(100)
    #expect(observer.status == .idle && world.calls.value.count == 1)
  }
}
