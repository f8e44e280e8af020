/// Fills in one node of canonical JSON. Each container's generic `encode` also serves for the primitive types.
struct CanonicalEncoder: Encoder, SingleValueEncodingContainer {
  let node: CanonicalJSON.Node
  var codingPath: [any CodingKey] { [] }
  var userInfo: [CodingUserInfoKey: Any] { JSON.userInfo }

  func container<Key: CodingKey>(keyedBy type: Key.Type) -> KeyedEncodingContainer<Key> {
    KeyedEncodingContainer(Members(node: node))
  }

  func unkeyedContainer() -> any UnkeyedEncodingContainer {
    node.elements = node.elements ?? []
    return Elements(node: node)
  }

  func singleValueContainer() -> any SingleValueEncodingContainer { self }
  func encodeNil() { node.literal = "null" }
  func encode(_ value: some Encodable) throws { try node.store(value) }

  private struct Members<Key: CodingKey>: KeyedEncodingContainerProtocol {
    let node: CanonicalJSON.Node
    var codingPath: [any CodingKey] { [] }

    func encodeNil(forKey key: Key) { encoder(key.stringValue).encodeNil() }
    func encode(_ value: some Encodable, forKey key: Key) throws { try node.member(key.stringValue).store(value) }
    func superEncoder() -> any Encoder { encoder("super") }
    func superEncoder(forKey key: Key) -> any Encoder { encoder(key.stringValue) }

    func nestedContainer<Nested: CodingKey>(keyedBy type: Nested.Type, forKey key: Key) -> KeyedEncodingContainer<
      Nested
    > {
      encoder(key.stringValue).container(keyedBy: type)
    }

    func nestedUnkeyedContainer(forKey key: Key) -> any UnkeyedEncodingContainer {
      encoder(key.stringValue).unkeyedContainer()
    }

    private func encoder(_ name: String) -> CanonicalEncoder { CanonicalEncoder(node: node.member(name)) }
  }

  private struct Elements: UnkeyedEncodingContainer {
    let node: CanonicalJSON.Node
    var codingPath: [any CodingKey] { [] }
    var count: Int { node.elements?.count ?? 0 }

    func encodeNil() { next().encodeNil() }
    func encode(_ value: some Encodable) throws { try node.appendElement().store(value) }
    func superEncoder() -> any Encoder { next() }
    func nestedUnkeyedContainer() -> any UnkeyedEncodingContainer { next().unkeyedContainer() }

    func nestedContainer<Nested: CodingKey>(keyedBy type: Nested.Type) -> KeyedEncodingContainer<Nested> {
      next().container(keyedBy: type)
    }

    private func next() -> CanonicalEncoder { CanonicalEncoder(node: node.appendElement()) }
  }
}
