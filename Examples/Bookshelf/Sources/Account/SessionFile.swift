import Foundation

/// Keeps the session between launches. A real app uses the Keychain; a file lets this one run on Linux too.
struct SessionFile {
  let directory: URL

  private var url: URL { directory.appendingPathComponent("session.json") }

  func read() -> Session? { try? JSONDecoder().decode(Session.self, from: Data(contentsOf: url)) }

  func write(_ session: Session) throws {
    try FileManager.default.createDirectory(atPath: directory.path, withIntermediateDirectories: true)
    try JSONEncoder().encode(session).write(to: url, options: .atomic)
  }

  func delete() throws {
    if FileManager.default.fileExists(atPath: url.path) { try FileManager.default.removeItem(atPath: url.path) }
  }
}
