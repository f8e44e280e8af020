import Combine
import Foundation
import QueryHTTP
import QueryPersistence

/// Who is signed in. It gives the client its server, its token and that user's store.
@MainActor public final class Account: ObservableObject {
  enum State {
    case signedOut(notice: String?)
    case signedIn(Session)
    case signingOut
  }

  @Published private(set) var state: State = .signedOut(notice: nil)
  let client: QueryClient
  private let file: SessionFile

  /// Resumes the session that is saved in `directory`, if there is one.
  public init(server: String, directory: URL, client: QueryClient = QueryClient()) {
    self.client = client
    file = SessionFile(directory: directory)
    client.http = HTTPConfiguration(
      baseURL: server,
      authentication: HTTPAuthentication(
        token: { [weak self] in await self?.session?.accessToken },
        refresh: { [weak self] in try await self?.renew() },
        onRefused: { [weak self] _ in self?.end(erasing: false, notice: "Your session has expired.") }))
    if let session = file.read() { begin(session) }
  }

  private var session: Session? {
    if case .signedIn(let session) = state { session } else { nil }
  }

  func signIn(_ session: Session) {
    begin(session)
    guard let store = client.store else { return }
    // What was being sent as the last session expired has failed, and deserves another try.
    for item in store.outbox where item.status == .failed { store.retry(item.id) }
  }

  func signOut() { end(erasing: true, notice: nil) }

  private func begin(_ session: Session) {
    // Before the first screen, so that its first frame has the saved data.
    client.persist(account: session.user, in: file.directory, mutations: [AddComment.self])
    state = .signedIn(session)
    // If this fails, the user only has to sign in again at the next launch.
    try? file.write(session)
  }

  private func renew() async throws {
    guard let old = session else { throw CancellationError() }
    let renewed = try await client.mutate(RenewSession(), parameter: old.refreshToken)
    if session?.refreshToken == old.refreshToken { begin(renewed) }
  }

  /// Without `erasing`, unsent comments stay on disk until the same user signs in again.
  private func end(erasing: Bool, notice: String?) {
    guard session != nil, let store = client.store else { return }
    state = .signingOut
    Task {
      var notice: String? = notice
      do {
        try file.delete()
        if erasing { try await store.wipe() }
      } catch {
        notice = "Some of your data is still on this device. \(error.localizedDescription)"
      }
      // The store is detached and memory is cleared even if this last write fails.
      try? await store.close()
      state = .signedOut(notice: notice)
    }
  }
}
