import Foundation

extension HTTPResponse {
  /// Where the `Link` field (RFC 8288) points for a relation such as `next`, resolved against ``url``.
  ///
  /// It is nil if there is no such link. A malformed link is passed over, and the others still count.
  public func link(_ relation: String) -> URL? {
    var field = LinkField(headers["Link"] ?? "")
    while let link = field.next() {
      // With an anchor, a link starts from some other resource.
      guard link.parameters["anchor"].map({ $0.isEmpty || url(resolving: $0) == url }) ?? true,
        link.parameters["rel"]?.lowercased().split(whereSeparator: \.isWhitespace).contains(relation.lowercased()[...])
          == true,
        let target = link.target.isEmpty ? url : url(resolving: link.target)
      else { continue }
      return target
    }
    return nil
  }

  /// Resolves a link from the body, such as `?page=2` or `../authors/7`, against ``url``, as a browser would.
  ///
  /// It is nil if `reference` is nil or empty, or leads to no `http` or `https` address.
  public func url(resolving reference: String?) -> URL? {
    guard let reference, !reference.isEmpty else { return nil }
    return try? URLBuilder.url(location: reference, relativeTo: url)
  }
}

/// Reads `<target>; name=value; name="value", <target>…`, in which targets and quoted values may hold commas.
private struct LinkField {
  struct Link {
    let target: String
    var parameters: [String: String] = [:]
  }

  private var rest: Substring.UnicodeScalarView

  init(_ text: String) { rest = text[...].unicodeScalars }

  mutating func next() -> Link? {
    while !rest.isEmpty {
      _ = take(until: "<")
      guard skip("<") else { break }
      var link = Link(target: take(until: "<>"))
      guard skip(">") else { continue }
      while skip(";") {
        let name = take(until: "=;,<").lowercased()
        let value = skip("=") ? value() : ""
        // Of two parameters with one name, the first counts.
        if link.parameters[name] == nil { link.parameters[name] = value }
      }
      return link
    }
    return nil
  }

  private mutating func value() -> String {
    guard skip("\"") else { return take(until: ";,<") }
    var value = String.UnicodeScalarView()
    while let character = rest.popFirst(), character != "\"" {
      value.append(character == "\\" ? rest.popFirst() ?? character : character)
    }
    return String(value)
  }

  private mutating func take(until delimiters: String) -> String {
    let taken = rest.prefix { !delimiters.unicodeScalars.contains($0) }
    rest = rest[taken.endIndex...]
    return String(taken).trimmingCharacters(in: .whitespaces)
  }

  private mutating func skip(_ character: Unicode.Scalar) -> Bool {
    rest = rest.drop(while: \.properties.isWhitespace)
    guard rest.first == character else { return false }
    rest.removeFirst()
    return true
  }
}
