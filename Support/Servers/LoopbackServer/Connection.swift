import Foundation

/// One exchange. Its thread reads the request, and then goes on reading to notice the client hanging up.
struct Connection {
  let socket: Socket
  let journal: Journal

  func serve(_ handler: @escaping LoopbackServer.Handler, beforeReading: @escaping @Sendable () -> Void) {
    guard journal.admit(socket) else { return }
    Thread.detachNewThread {
      defer { journal.release(socket) }
      beforeReading()
      var reader = RequestReader(socket: socket)
      guard let request = reader.read() else { return }
      journal.update { $0.requests.append(request) }
      let reply = Task { await answer(request, with: handler) }
      while socket.receive() != nil {}
      reply.cancel()
    }
  }

  private func answer(_ request: LoopbackServer.Request, with handler: LoopbackServer.Handler) async {
    let response: LoopbackServer.Response
    do {
      response = try await handler(request)
    } catch {
      response = .text("\(error)", status: 500)
    }
    var hungUp = Task.isCancelled
    do {
      try await response.write(LoopbackServer.Writer(socket: socket, omitsBody: request.method == "HEAD"))
    } catch {
      hungUp = true
    }
    socket.finishSending()
    if hungUp { journal.update { $0.hangUps += 1 } }
  }
}
