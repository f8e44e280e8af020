import QueryCore

/// A recorded sequence of user actions, with the server that answers them. Times are milliseconds.
package struct Scenario: Decodable, Sendable {
  struct Client: Decodable {
    let gcTime: Time
    let retry: Int
    let networkMode: String
  }

  struct Reply: Decodable {
    let ms: Int
    let ok: Bool
  }

  struct Pages: Decodable {
    let initial: Int
    let last: Int
    let maxPages: Int?
  }

  struct Step: Decodable {
    let `do`: String
    let id: String?
    let key: String?
    let prefix: String?
    let ms: Int?
    let options: Options?
    let enabled: Bool?
    let staleTime: Time?
    let data: String?
    let refetch: String?
    let server: [Reply]?
    let retry: Int?
    let scope: String?
    let invalidates: String?
  }

  struct Options: Decodable {
    var staleTime: Time?
    var refetchOnAppear: String?
    var refetchOnReconnect: String?
    var refetchOnSceneActive: String?
    var enabled: Bool?
    var refetchInterval: Time?
    var refetchIntervalInBackground: Bool?
    var keepPreviousData: Bool?
    var initialData: String?
    var initialDataAge: Int?
  }

  /// Milliseconds, or "forever".
  struct Time: Decodable {
    let duration: Duration

    init(from decoder: any Decoder) throws {
      let container = try decoder.singleValueContainer()
      let isForever: Bool = (try? container.decode(String.self)) == "forever"
      duration = isForever ? .forever : .milliseconds(try container.decode(Int.self))
    }
  }

  package let name: String
  let client: Client
  let server: [String: [Reply]]
  let pages: Pages?
  let steps: [Step]
}

/// A scenario that cannot be replayed.
struct ScenarioError: Error, CustomStringConvertible {
  let description: String
}

/// The value of a field that a step needs.
func required<Value>(_ value: Value?, _ name: String) throws -> Value {
  guard let value else { throw ScenarioError(description: "missing or unknown \(name)") }
  return value
}

extension Scenario.Options {
  var queryOptions: QueryOptions {
    get throws {
      QueryOptions(
        staleTime: staleTime?.duration, refetchOnAppear: try trigger(refetchOnAppear),
        refetchOnReconnect: try trigger(refetchOnReconnect), refetchOnSceneActive: try trigger(refetchOnSceneActive),
        enabled: enabled, refetchInterval: refetchInterval?.duration,
        refetchIntervalInBackground: refetchIntervalInBackground)
    }
  }

  private func trigger(_ name: String?) throws -> RefetchTrigger? {
    try name.map { try required(["always": .always, "never": .never, "ifStale": .ifStale][$0], "trigger \($0)") }
  }
}

extension String {
  /// `user/1` as `["user", "1"]`.
  var path: [String] { split(separator: "/").map(String.init) }
}
