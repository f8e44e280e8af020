/// Which tries of a fetch or mutation pause while the device is offline.
public struct NetworkMode: Sendable, Hashable {
  /// Every try waits for the network.
  public static var online: Self { Self(triesWithoutNetwork: 0) }

  /// No try waits, which suits work that needs no network.
  public static var always: Self { Self(triesWithoutNetwork: .max) }

  /// The first try runs, as it may be answered locally, and retries wait.
  public static var offlineFirst: Self { Self(triesWithoutNetwork: 1) }

  private let triesWithoutNetwork: Int

  func needsNetwork(afterFailures count: Int) -> Bool { count >= triesWithoutNetwork }
}
