import Foundation
import QueryHTTP

/// A repository on the Gitea that Scripts/test-gitea has started, as its owner sees it without the app.
struct Gitea {
  static let environment = ProcessInfo.processInfo.environment
  static let url = environment["GITEA_URL"] ?? ""
  static let password = environment["GITEA_PASSWORD"] ?? ""
  /// A folder that the script deletes.
  static let scratch = URL(filePath: environment["GITEA_SCRATCH"] ?? "")

  struct Issue: Decodable {
    struct Asset: Decodable {
      let name: String
      let browserDownloadUrl: String
    }

    let title: String
    let state: String
    let comments: Int
    let assets: [Asset]
  }

  var owner = "ada"
  let name: String

  var repository: String { "\(owner)/\(name)" }

  func create(issues titles: [String] = []) async throws -> Gitea {
    try await send(.post, "/user/repos", ["name": name])
    for title in titles {
      try await send(.post, "/repos/\(repository)/issues", ["title": title, "body": "On \(title)"])
    }
    return self
  }

  /// Newest first.
  func issues() async throws -> [Issue] {
    try await send(.get, "/repos/\(repository)/issues?state=all").decode(using: .http(keys: .convertFromSnakeCase))
  }

  @discardableResult
  func send(_ method: HTTPMethod, _ path: String, _ body: [String: String]? = nil) async throws -> HTTPResponse {
    let headers: HTTPHeaders = [
      "Authorization": "Basic " + Data("\(owner):\(Self.password)".utf8).base64EncodedString(),
      "Content-Type": "application/json",
    ]
    let url = URL(string: path.hasPrefix("/") ? "\(Self.url)/api/v1\(path)" : path)!
    let response = try await URLSessionTransport().send(
      HTTPRequest(url: url, method: method, headers: headers, body: try body.map(JSONEncoder().encode)))
    guard response.status < 300 else { throw Refusal(description: "\(method) \(path): \(response.text)") }
    return response
  }

  private struct Refusal: Error, CustomStringConvertible {
    let description: String
  }
}
