/// A client's default options, and what other options come to over them.
///
/// A view asks for the same options in each evaluation, and the rows of a list for the same as each other, so equal
/// options share one ``Settings`` object. It has a lock of its own, which may be taken under the engine's.
struct SettingsCache: Sendable {
  private struct State {
    var defaults: Settings
    var mostRecent: Settings?
  }

  private let state: Locked<State>
  let mutationDefaults: Locked<MutationOptions> = Locked(.default)

  init(defaults: QueryOptions) { state = Locked(State(defaults: Settings(defaults))) }

  var defaults: Settings { state.withLock { $0.defaults } }

  func setDefaults(_ options: QueryOptions) { state.exchange(\.self, with: State(defaults: Settings(options))) }

  /// `earlier` is what the caller's last options came to.
  func settings(for options: QueryOptions, earlier: Settings? = nil) -> Settings {
    let known: Settings? = state.withLock { state in
      if options.isEmpty { return state.defaults }
      if earlier?.stand(for: options, over: state.defaults) == true { return earlier }
      return state.mostRecent?.stand(for: options, over: state.defaults) == true ? state.mostRecent : nil
    }
    if let known { return known }
    let settings = Settings(options, over: defaults)
    // Options with closures are not kept, as those may hold a screen.
    if settings.isComparable { state.exchange(\.mostRecent, with: settings) }
    return settings
  }
}
