import Foundation

/// What a server needs to say that a cached value is still current, and what that holds for.
///
/// A 304 vouches for a body, but the cache holds what was decoded from it. So a validator holds only while the same
/// code would decode the same reply to the same request.
///
/// It is saved with the value, so it has digests of whatever could hold credentials.
struct Validator {
  private(set) var entityTag: String?
  private(set) var lastModified: String?
  /// A digest of the app's build and the type that decoded the reply.
  private let reader: String
  /// The request's fields that chose the reply.
  private let varying: [String]
  /// A digest of those fields and the address.
  private let request: String
  /// A digest of the address that answered, after redirects.
  private let resource: String
  /// Digests of the reply's fields that went into the value, such as `Link`, by their names.
  private let fields: [String: String]

  /// Nil if the reply cannot be revalidated. `names` are those of the fields that decoding read.
  init?(of type: Any.Type, from response: HTTPResponse, to sent: HTTPRequest, reading names: Set<String>, now: Date) {
    let vary = (response.headers["Vary"] ?? "").lowercased().split { ", \t".contains($0) }.map(String.init)
    // A transport may add these out of sight, and one date can stand for several variants.
    let variesUnseen = ["cookie", "authorization", "accept-language"].contains {
      vary.contains($0) && sent.headers[$0] == nil
    }
    entityTag = response.entityTag
    lastModified = variesUnseen ? nil : response.settledModificationDate(now: now)
    guard (200..<300).contains(response.status), entityTag != nil || lastModified != nil, !vary.contains("*")
    else { return nil }
    reader = Self.digest(of: type)
    varying = Set(vary + ["accept", "accept-language"]).sorted()
    request = Self.digest(of: sent, varying: varying)
    resource = Self.digest([response.url?.absoluteString])
    // In a 304 these describe nothing.
    let names = names.subtracting(["content-type", "content-length", "content-encoding"])
    fields = Dictionary(uniqueKeysWithValues: names.map { ($0, Self.digest([response.headers[$0]])) })
  }

  func holds(for sent: HTTPRequest) -> Bool { request == Self.digest(of: sent, varying: varying) }

  /// The validator after a 304, or nil if that does not vouch for the value. The fields that a 304 carries replace
  /// those of the earlier reply, and the others stand (RFC 9111, section 4.3.4).
  func renewed(by reply: HTTPResponse, to sent: HTTPRequest, now: Date) -> Validator? {
    guard holds(for: sent), resource == Self.digest([reply.url?.absoluteString]),
      fields.allSatisfy({ name, digest in reply.headers[name].map { Self.digest([$0]) == digest } ?? true })
    else { return nil }
    var renewed = self
    renewed.entityTag = reply.entityTag ?? entityTag
    if lastModified != nil { renewed.lastModified = reply.settledModificationDate(now: now) ?? lastModified }
    return renewed
  }
}

// MARK: On disk

extension Validator {
  /// Six lines, and then one for each of `fields`.
  var stored: String {
    let lines = [entityTag ?? "", lastModified ?? "", request, resource, reader, varying.joined(separator: ",")]
    return (lines + fields.map { "\($0.value) \($0.key)" }.sorted()).joined(separator: "\n")
  }

  /// Nil unless this build of the app made it, for `type`.
  init?(stored: String, of type: Any.Type) {
    let lines = stored.components(separatedBy: "\n")
    guard lines.count >= 6, lines[4] == Self.digest(of: type) else { return nil }
    entityTag = lines[0].isEmpty ? nil : lines[0]
    lastModified = lines[1].isEmpty ? nil : lines[1]
    (request, resource, reader) = (lines[2], lines[3], lines[4])
    varying = lines[5].components(separatedBy: ",")
    let pairs = lines[6...].map { (String($0.drop { $0 != " " }.dropFirst()), String($0.prefix { $0 != " " })) }
    fields = Dictionary(pairs) { first, _ in first }
  }
}

// MARK: Digests

extension Validator {
  /// During development the version stays the same, but the executable's place or size does not.
  private static let build: String = {
    let executable = Bundle.main.executableURL
    let size = try? executable?.resourceValues(forKeys: [.fileSizeKey]).fileSize
    let versions = ["CFBundleShortVersionString", "CFBundleVersion"].map { Bundle.main.infoDictionary?[$0] as? String }
    return digest(versions + [executable?.path, size.map(String.init)])
  }()

  private static func digest(of type: Any.Type) -> String { digest([build, String(reflecting: type)]) }

  private static func digest(of request: HTTPRequest, varying names: [String]) -> String {
    digest([request.method.rawValue, request.url.absoluteString] + names.map { request.headers[$0] })
  }

  /// FNV-1a, because `Hasher` differs from launch to launch.
  private static func digest(_ parts: [String?]) -> String {
    let bytes = parts.map { $0 ?? "\0" }.joined(separator: "\n").utf8
    return String(bytes.reduce(0xCBF2_9CE4_8422_2325) { ($0 ^ UInt64($1)) &* 0x100_0000_01B3 }, radix: 16)
  }
}

extension HTTPResponse {
  fileprivate var entityTag: String? {
    headers["ETag"].flatMap { $0.isEmpty || $0.utf8.contains(where: \.isControlCharacter) ? nil : $0 }
  }

  /// A resource that changed in the second of the reply can change again under that date (RFC 9110, 8.8.2.2).
  fileprivate func settledModificationDate(now: Date) -> String? {
    guard let modified = date("Last-Modified", now: now), modified < date("Date", now: now) ?? .distantFuture
    else { return nil }
    return headers["Last-Modified"]
  }
}
