import Foundation

/// The local ids in one mutation's key and parameter.
package struct LocalIDUse: Sendable {
  /// The id that it resolves, if it is a create.
  package let created: LocalID?
  /// The others, each of which has to be resolved before it is sent.
  package let needed: Set<LocalID>

  /// Nil if there are none.
  init?(key: (any MutationKey)?, parameter: Any) {
    let held = LocalID.all(in: parameter).union(key.map { LocalID.all(in: $0) } ?? [])
    guard !held.isEmpty else { return nil }
    let created = (key as? any CreatingMutationKey)?.localID(of: parameter)
    self.created = created
    needed = held.filter { $0 != created }
  }
}

extension MutationPlan {
  /// Notes the local ids that it holds, if any. `replan` makes the same plan again.
  mutating func findLocalIDs(replan: @escaping @Sendable (ResolvedIDs) -> MutationPlan) {
    guard let use = LocalIDUse(key: key, parameter: parameter.base) else { return }
    (localIDs, self.replan) = (use, replan)
    guard let id = use.created, let key = key as? any CreatingMutationKey else { return }
    @Sendable func checked(_ result: AnyValue) throws -> AnyValue {
      guard key.id(ofResult: result)?.serverJSON != nil else { throw QueryError.missingID(in: "\(type(of: key))") }
      return result
    }

    alreadyApplied = { [alreadyApplied] in try await alreadyApplied().map(checked) }
    send = { [send] interceptor in
      try checked(try await LocalID.$beingCreated.withValue(id) { try await send(interceptor) })
    }
    if let encode = encodePayload {
      encodePayload = { try await LocalID.$beingCreated.withValue(id) { try await encode() } }
    }
  }

  /// With its scope, edits and `invalidates` worked out for the ids that are resolved by now. Calls app code.
  func translated(by ids: ResolvedIDs) -> MutationPlan {
    var plan = self
    plan.resolvedCount = localIDs?.needed.count(where: ids.contains) ?? 0
    if plan.resolvedCount > 0, let again = ids.resolving(.spelling, { replan?(ids) }) {
      (plan.scope, plan.edits, plan.invalidates) = (again.scope, again.edits, again.invalidates)
    }
    plan.edits = plan.edits.map { $0.translated(by: ids) }
    return plan
  }

  /// Whether an id that it needs has been resolved since it was translated.
  func isBehind(_ ids: ResolvedIDs) -> Bool { localIDs?.needed.count(where: ids.contains) ?? 0 > resolvedCount }
}

extension ResolvedIDs {
  /// With the server's ids, so that a draft on screen names its parent as the parent's own row does by now. It stays as it
  /// is unless `==` shows that coding changes nothing else.
  func translated<Parameter>(parameter: Parameter) -> Parameter {
    guard let original = parameter as? any Equatable else { return parameter }
    // Nor can `==` tell that a file would lose track of its copy.
    let refuse = QueryFile.Visitor { _ in throw QueryError.cancelled }
    let copy = QueryFile.$visitor.withValue(refuse) { translated(parameter) }
    return resolving(.equality) { original.isEqual(toValue: copy) } ? copy : parameter
  }
}
