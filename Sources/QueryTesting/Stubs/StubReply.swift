/// What a stubbed call does in place of the app's fetcher or mutation.
///
/// `Input` is what ``run(_:)`` receives: a key, a page's parameter or a mutation's parameter.
public struct StubReply<Input: Sendable, Value: Sendable>: Sendable {
  enum Action {
    case answer(@Sendable (Input) async throws -> Value)
    case hang
    case callOriginal
  }

  let action: Action
  private(set) var delays: [Duration] = []

  /// Succeeds with `value`.
  public static func value(_ value: Value) -> Self { run { _ in value } }

  /// Throws `error`, which is retried like any other.
  public static func failure(_ error: any Error) -> Self { run { _ in throw error } }

  /// Loads until the call is cancelled. `settle()` does not wait for it.
  public static var loading: Self { Self(action: .hang) }

  /// Succeeds or throws as `body` does, off the main actor.
  public static func run(_ body: @escaping @Sendable (Input) async throws -> Value) -> Self {
    Self(action: .answer(body))
  }

  /// Calls the app's own fetcher or mutation.
  public static var original: Self { Self(action: .callOriginal) }

  /// The same reply, `delay` later on the client's clock: virtual time in a test, real time in a preview.
  public func after(_ delay: Duration) -> Self { Self(action: action, delays: delays + [delay]) }
}
