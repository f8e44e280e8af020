/// A closure that chooses options by the data, and what it last chose.
///
/// The closure is app code, so it runs outside the engine's lock. Its result can be read anywhere.
final class OptionChoice: Sendable {
  private let choose: @Sendable (AnyValue) -> QueryOptions
  private let last: Locked<(value: AnyValue?, options: QueryOptions)> = Locked((nil, .default))

  init(_ choose: @escaping @Sendable (AnyValue) -> QueryOptions) { self.choose = choose }

  var options: QueryOptions { last.withLock { $0.options } }

  func isFor(_ value: AnyValue?) -> Bool { last.withLock { $0.value === value } }

  /// Chooses for `value`, unless it already has.
  func update(for value: AnyValue?) {
    if !isFor(value) { chooseAgain(for: value) }
  }

  func chooseAgain(for value: AnyValue?) {
    LockRule.assertUnlocked()
    last.exchange(\.self, with: (value, value.map(choose) ?? .default))
  }
}
