import Foundation

/// A system call that failed.
struct SocketError: Error, CustomStringConvertible {
  let call: String
  let code: Int32 = errno

  var description: String { "\(call) failed: \(String(cString: strerror(code)))" }
}

/// A connected, blocking socket. It closes only when released, so no thread can use a recycled descriptor.
final class Socket: Sendable {
  private let descriptor: Int32
  private let writes: DispatchQueue = DispatchQueue(label: "LoopbackServer.Socket")

  init(descriptor: Int32) {
    self.descriptor = descriptor
    _ = fcntl(descriptor, F_SETFD, FD_CLOEXEC)
    // On Darwin, an accepted socket inherits the listener's O_NONBLOCK.
    _ = fcntl(descriptor, F_SETFL, 0)
    enable(TCP_NODELAY, level: Int32(IPPROTO_TCP))
    #if !os(Linux)
      enable(SO_NOSIGPIPE, level: SOL_SOCKET)
    #endif
  }

  deinit { close(descriptor) }

  /// Blocks for the next bytes. Returns nil once the peer has gone.
  func receive() -> [UInt8]? {
    var count = 0
    let bytes: [UInt8] = Array(unsafeUninitializedCapacity: 65_536) { buffer, filled in
      repeat { count = recv(descriptor, buffer.baseAddress, buffer.count, 0) } while count < 0 && errno == EINTR
      filled = max(count, 0)
    }
    return count > 0 ? bytes : nil
  }

  func send(_ data: Data) async throws {
    try await withCheckedThrowingContinuation { (continuation: CheckedContinuation<Void, any Error>) in
      writes.async { continuation.resume(with: Result { try self.sendBlocking(data) }) }
    }
  }

  func sendBlocking(_ data: Data) throws {
    #if os(Linux)
      let flags = Int32(MSG_NOSIGNAL)
    #else
      let flags: Int32 = 0
    #endif
    var rest = data
    while !rest.isEmpty {
      let count = rest.withUnsafeBytes { sendto(descriptor, $0.baseAddress, $0.count, flags, nil, 0) }
      guard count >= 0 || errno == EINTR else { throw SocketError(call: "send") }
      rest = rest.dropFirst(max(count, 0))
    }
  }

  func finishSending() { shutdown(descriptor, Int32(SHUT_WR)) }

  /// Wakes every thread that is blocked on the socket.
  func disconnect() { shutdown(descriptor, Int32(SHUT_RDWR)) }

  private func enable(_ option: Int32, level: Int32) {
    var isOn: Int32 = 1
    setsockopt(descriptor, level, option, &isOn, socklen_t(MemoryLayout<Int32>.size))
  }
}
