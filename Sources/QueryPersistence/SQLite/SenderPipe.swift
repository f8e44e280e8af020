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
  init?(in folder: StoreFolder) {
    let pipe = folder.senderPipe
    let opened = Self.ifAbandoned(in: folder) {
      unlink(pipe)
      mkfifo(pipe, 0o600)
      return open(pipe, O_RDONLY | O_NONBLOCK | O_CLOEXEC)
    }
    guard let opened else { return nil }
    path = pipe
    reader = opened
  }

  deinit {
    guard reader >= 0 else { return }
    // Unlink first. Once the pipe is closed, another process may put its own at this path.
    unlink(path)
    close(reader)
  }

  static func removeIfAbandoned(in folder: StoreFolder) {
    _ = ifAbandoned(in: folder) { unlink(folder.senderPipe) }
  }

  /// Runs `body` if the pipe has no reader. The folder is locked for that instant, so that of two who ask, one wins.
  private static func ifAbandoned(in folder: StoreFolder, _ body: () -> Int32) -> Int32? {
    let directory = open(folder.path, O_RDONLY | O_CLOEXEC)
    guard directory >= 0 else { return body() }
    defer { close(directory) }
    if flock(directory, LOCK_EX | LOCK_NB) != 0, errno == EWOULDBLOCK { return nil }
    // Closing alone would not unlock while a child process that is starting shares the descriptor.
    defer { flock(directory, LOCK_UN) }
    let probe = open(folder.senderPipe, O_WRONLY | O_NONBLOCK | O_CLOEXEC)
    guard probe >= 0 else { return body() }
    close(probe)
    return nil
  }
}
