#if Alamofire
  import Foundation
  import LoopbackServer
  import QueryCore
  import QueryHTTP
  import Testing

  /// Run with `swift test --traits Alamofire --filter Alamofire`.
  @MainActor @Suite(.timeLimit(.minutes(5))) struct AlamofireStreamTests {
    private func site(_ handler: @escaping LoopbackServer.Handler) throws -> Site {
      let site = try Site(handler)
      site.client.http.transport = AlamofireTransport()
      return site
    }

    @Test func eventsArriveInOrderBeforeTheReplyEnds() async throws {
      let (gate, rest) = (Promise<Void>(), (0..<200).map(String.init))
      let site = try site { _ in
        .events { writer in
          try await writer.chunk("data: a\n\n")
          try await gate.value()
          for token in rest { try await writer.chunk("data: \(token)\n\n") }
        }
      }
      let observer = QueryObserver(client: site.client, request: QueryRequest(Tokens()))
      observer.onChange { if $0.partialData == ["a"] { gate.resolve(.success(())) } }
      observer.subscribe()
      #expect(try await site.client.fetchQuery(Tokens()) == ["a"] + rest)
      withExtendedLifetime(observer) {}
    }

    @Test func aStreamFollowsARefreshAndARedirect() async throws {
      let site = try site { request in
        guard request.header("Authorization") == "Bearer new" else { return .json("{}", status: 401) }
        return request.path == "/tokens" ? .redirect(to: "/v2") : .events("data: a\n\n")
      }
      let token = Locked("old")
      site.client.http.authentication = HTTPAuthentication(
        token: { token.withLock { $0 } }, refresh: { token.withLock { $0 = "new" } })
      #expect(try await site.client.fetchQuery(Tokens()) == ["a"])
      #expect(site.server.requests.map(\.path) == ["/tokens", "/tokens", "/v2"])
    }

    @Test func aRefusalComesWithItsBody() async throws {
      let site = try site { _ in .json(#"{"why":"no"}"#, status: 403) }
      let error = try await failure { try await site.client.fetchQuery(Tokens()) }
      #expect(error.status == 403 && error.response?.text == #"{"why":"no"}"#)
    }

    @Test func aCutIsAnError() async throws {
      let site = try site { _ in
        .events { writer in
          try await writer.chunk("data: a\n\n")
          throw CancellationError()
        }
      }
      #expect(try await failure { try await site.client.fetchQuery(Tokens()) }.kind == .connection)
    }

    @Test func aSourceResumesAfterACutAndHangsUpWhenCleared() async throws {
      let site = try site { request in
        .events { writer in
          guard request.header("Last-Event-ID") == "1" else {
            try await writer.chunk("retry: 10\nid: 1\ndata: 1\n\nid: 2\ndata: 2")
            throw CancellationError()
          }
          try await writer.chunk("id: 2\ndata: 2\n\n")
          try await writer.stall()
        }
      }
      site.client.setQueryData(Numbers(), data: [])
      let connection = site.client.follow(NumberEvents())
      #expect(try await site.client.numbers(through: 2) == [1, 2])
      #expect(connection.status == .connected && site.sent("Last-Event-ID") == [nil, "1"])
      site.client.clear()
      await site.server.waitForHangUps(2)
    }
  }
#endif
