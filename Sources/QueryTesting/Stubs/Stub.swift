/// What a stub is for.
enum StubTarget: Hashable {
  case query(AnyHashable)
  case queryType(ObjectIdentifier)
  case mutation(AnyHashable)
  case mutationType(ObjectIdentifier)
  case closureMutation(parameter: ObjectIdentifier)
  case everything

  static func query(key: any QueryIdentity) -> Self { .query(AnyHashable(key.canonical)) }

  /// The targets that could answer a call, the most specific first.
  static func candidates(for call: RecordedCall) -> [Self] {
    if let key = call.queryKey {
      return [.query(key: key), .queryType(ObjectIdentifier(type(of: key))), .everything]
    }
    if let key = call.mutationKey {
      return [.mutation(AnyHashable(key)), .mutationType(ObjectIdentifier(type(of: key))), .everything]
    }
    return [.closureMutation(parameter: ObjectIdentifier(type(of: call.parameter ?? ()))), .everything]
  }
}

/// A sequence of replies with its types erased, and how far each key has got in it.
struct Stub {
  typealias Reply = StubReply<RecordedCall, any Sendable>

  private let replies: [Reply]
  /// Kept by key, so that what one key gets does not depend on a race with another.
  private var positions: [StubTarget: Int] = [:]

  /// Nil without replies. `input` returns nil for a call that does not pass an `Input`.
  init?<Input, Value>(_ replies: [StubReply<Input, Value>], input: @escaping @Sendable (RecordedCall) -> Input?) {
    guard !replies.isEmpty else { return nil }
    self.replies = replies.map { reply in
      let erased: Reply =
        switch reply.action {
        case .hang: .loading
        case .callOriginal: .original
        case .answer(let answer):
          .run { call in
            guard let input = input(call) else { throw StubError.mismatch(for: call, takes: Input.self) }
            return try await answer(input)
          }
        }
      return reply.delays.reduce(erased) { $0.after($1) }
    }
  }

  /// Whether it settles on the app's own code.
  var callsOriginal: Bool { if case .callOriginal? = replies.last?.action { true } else { false } }

  /// The key's next reply. The last one repeats.
  mutating func nextReply(for key: StubTarget) -> Reply {
    let position = positions[key] ?? 0
    if position + 1 < replies.count { positions[key] = position + 1 }
    return replies[position]
  }
}
