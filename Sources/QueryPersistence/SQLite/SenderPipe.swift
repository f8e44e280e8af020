import Foundation

/// The right to send a folder's outbox, held by keeping a named pipe open for reading.
///
/// The system knows whether a pipe has a reader, and forgets one that dies, as it would a lock. But this is no lock,
/// so iOS does not end an app that is suspended with it. A lease would make a relaunch wait for it to run out, and a
/// process id can be reused. Nothing is ever written to the pipe.
final class SenderPipe: OutboxClaim {
  private let path: String
  /// Negative where the system allows no pipe. The claim then excludes nobody, and `sendsOutbox` alone decides.
  private let reader: Int32

  /// Fails while another process, or another store in this one, has the right.
  init?(in folder: StoreFolder, timeout: Int32) {
    let pipe = folder.senderPipe
    // The lock makes sure that of two who ask at once, one wins.
    let opened: Int32? = try? folder.withLock(timeout: timeout) {
      guard Self.removeUnlessHeld(pipe) else { return nil }
      mkfifo(pipe, 0o600)
      return open(pipe, O_RDONLY | O_NONBLOCK | O_CLOEXEC)
    }
    guard let opened else { return nil }
    path = pipe
    reader = opened
  }

  deinit {
    guard reader >= 0 else { return }
    // Unlink first. Once the pipe is closed or deleted, another process may put its own at this path.
    if !wasDeleted { unlink(path) }
    close(reader)
  }

  var wasDeleted: Bool {
    var (held, named) = (stat(), stat())
    guard fstat(reader, &held) == 0 else { return false }
    return lstat(path, &named) == 0 ? named.st_ino != held.st_ino : errno == ENOENT
  }

  static func removeIfAbandoned(in folder: StoreFolder) {
    _ = try? folder.withLock(timeout: 0) { removeUnlessHeld(folder.senderPipe) }
  }

  /// Clears the path, unless a pipe with a reader is there. A restored or copied folder may have a plain file instead.
  private static func removeUnlessHeld(_ path: String) -> Bool {
    var file = stat()
    guard lstat(path, &file) == 0 else { return true }
    guard file.st_mode & S_IFMT == S_IFIFO else {
      try? FileManager.default.removeItem(atPath: path)
      return true
    }
    // Opening a pipe for writing, without waiting, succeeds only if it has a reader.
    let probe = open(path, O_WRONLY | O_NONBLOCK | O_CLOEXEC)
    if probe >= 0 { close(probe) } else { unlink(path) }
    return probe < 0
  }
}
