import Foundation

/// Accepts connections on 127.0.0.1. It needs no lock: `source` is thread-safe, though not marked so on Linux.
final class Listener: @unchecked Sendable {
  let port: Int
  private let source: any DispatchSourceRead

  init(onAccept: @escaping @Sendable (Socket) -> Void) throws {
    #if os(Linux)
      let descriptor = socket(AF_INET, Int32(SOCK_STREAM.rawValue), 0)
    #else
      let descriptor = socket(AF_INET, SOCK_STREAM, 0)
    #endif
    guard descriptor >= 0 else { throw SocketError(call: "socket") }
    do {
      port = try Self.listenOnLoopback(descriptor)
    } catch {
      close(descriptor)
      throw error
    }
    source = DispatchSource.makeReadSource(
      fileDescriptor: descriptor, queue: DispatchQueue(label: "LoopbackServer.Listener"))
    source.setEventHandler {
      let accepted = accept(descriptor, nil, nil)
      if accepted >= 0 { onAccept(Socket(descriptor: accepted)) }
    }
    source.setCancelHandler { close(descriptor) }
    source.resume()
  }

  func stop() { source.cancel() }

  private static func listenOnLoopback(_ descriptor: Int32) throws -> Int {
    _ = fcntl(descriptor, F_SETFD, FD_CLOEXEC)
    _ = fcntl(descriptor, F_SETFL, O_NONBLOCK)
    var address = sockaddr_in()
    address.sin_family = sa_family_t(AF_INET)
    address.sin_addr.s_addr = UInt32(0x7F00_0001).bigEndian
    var size = socklen_t(MemoryLayout<sockaddr_in>.size)
    try withUnsafeMutablePointer(to: &address) { pointer in
      try pointer.withMemoryRebound(to: sockaddr.self, capacity: 1) { generic in
        guard bind(descriptor, generic, size) == 0 else { throw SocketError(call: "bind") }
        guard listen(descriptor, SOMAXCONN) == 0 else { throw SocketError(call: "listen") }
        guard getsockname(descriptor, generic, &size) == 0 else { throw SocketError(call: "getsockname") }
      }
    }
    return Int(UInt16(bigEndian: address.sin_port))
  }
}
