import Foundation

/// What a server has seen, who waits for more of it, and which sockets are open.
/// `lock` guards every variable.
final class Journal: @unchecked Sendable {
  struct Record {
    var requests: [LoopbackServer.Request] = []
    var hangUps: Int = 0
  }

  private let lock: NSLock = NSLock()
  private var record: Record = Record()
  private var watchers: [UUID: AsyncStream<Void>.Continuation] = [:]
  private var sockets: [ObjectIdentifier: Socket] = [:]
  private var isClosed: Bool = false

  var requests: [LoopbackServer.Request] { lock.withLock { record.requests } }

  func update(_ change: (inout Record) -> Void) {
    let waiting = lock.withLock {
      change(&record)
      return Array(watchers.values)
    }
    for watcher in waiting { watcher.yield() }
  }

  func wait(until condition: (Record) -> Bool) async {
    let id = UUID()
    let changes: AsyncStream<Void> = AsyncStream(bufferingPolicy: .bufferingNewest(1)) { watcher in
      lock.withLock { watchers[id] = watcher }
      watcher.yield()
    }
    defer { lock.withLock { watchers[id] = nil } }
    for await _ in changes where lock.withLock({ isClosed || condition(record) }) { return }
  }

  /// Returns false if the server has stopped.
  func admit(_ socket: Socket) -> Bool {
    lock.withLock {
      if !isClosed { sockets[ObjectIdentifier(socket)] = socket }
      return !isClosed
    }
  }

  func release(_ socket: Socket) {
    lock.withLock { sockets[ObjectIdentifier(socket)] = nil }
  }

  func close() {
    let open = lock.withLock {
      isClosed = true
      return Array(sockets.values)
    }
    for socket in open { socket.disconnect() }
    update { _ in }
  }
}
