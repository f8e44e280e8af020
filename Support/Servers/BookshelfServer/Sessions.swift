import Foundation

/// The tokens that have been handed out. A refresh token works once.
struct Sessions {
  struct Session: Encodable {
    let user: String
    let accessToken: String = UUID().uuidString
    let refreshToken: String = UUID().uuidString
  }

  private var usersByAuthorization: [String: String] = [:]
  private var usersByRefreshToken: [String: String] = [:]

  func user(authorizedBy header: String?) -> String? { header.flatMap { usersByAuthorization[$0] } }

  mutating func open(for user: String) -> Session {
    let session: Session = Session(user: user)
    usersByAuthorization["Bearer \(session.accessToken)"] = user
    usersByRefreshToken[session.refreshToken] = user
    return session
  }

  mutating func renew(_ refreshToken: String) -> Session? {
    usersByRefreshToken.removeValue(forKey: refreshToken).map { open(for: $0) }
  }

  mutating func expireAccessTokens() { usersByAuthorization = [:] }
}
