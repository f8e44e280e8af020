/// The kinds of trouble. The simulation fails unless each has happened in some run.
enum Fault: String, Codable, CaseIterable {
  case delayedReply, reordering, unreachableServer, droppedRequest, droppedReply, slowServer
  case redirectToSignIn, redirectToData, unauthorized, conflict, rateLimit, serverError, gatewayError
  case offline, unnoticedOffline, background, kill, killWhileSending, accountSwitch, signOut, refusedRefresh
  case retriedWrite, discardedWrite, notification, push, silentChange, gap, droppedConnection, missedPush
  case chainOfDrafts, killInChain, draftInDoubt
}

/// A rule that a run broke.
struct Violation: Error {
  enum Rule: String, Codable {
    case wrongScreen, missingEdit, copiesDiffer, relaunchDiffers, lostWrite, gaveUp, doubledWrite, writeOutOfOrder,
      changedRequest, revivedWrite, wrongID
    case crossedAccounts, survivedWipe, neverQuiet, strayRequest, storeProblem, notRepeatable, crash
  }

  let rule: Rule
  let message: String

  init(_ rule: Rule, _ message: String) {
    self.rule = rule
    self.message = message
  }
}

/// What happened in a run: each step, and under it what the app and the server did.
@MainActor final class Trace {
  private(set) var lines: [String] = []
  private(set) var faults: [Fault: Int] = [:]

  func begin(_ heading: String) { lines.append(heading) }

  /// Takes back a step that turned out not to apply.
  func retract() { lines.removeLast() }

  func note(_ consequence: String) { lines.append("    " + consequence) }

  func count(_ fault: Fault) { faults[fault, default: 0] += 1 }
}

/// FNV-1a, which unlike `Hasher` is the same in every process.
struct Digest: CustomStringConvertible {
  private let value: UInt64

  init(_ bytes: some Sequence<UInt8>) {
    value = bytes.reduce(0xCBF2_9CE4_8422_2325) { ($0 ^ UInt64($1)) &* 0x100_0000_01B3 }
  }

  var description: String { String(value, radix: 16) }
}
