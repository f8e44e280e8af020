import Foundation
import QueryPersistence
import QueryTesting
import Testing

@MainActor struct SavedEntityTests {
  let scratch = Scratch()
  let wall = Wall(newest: 8, noteSize: 1)
  let detail = SavedNote(id: 2)
  let search = SavedNote(id: 2, screen: "search")

  private func inLaunch(after elapsed: TimeInterval, _ body: (Launch) async throws -> Void) async throws {
    let app = Launch(scratch, after: elapsed)
    try await body(app)
    try await app.quit()
    #expect(app.problems == [])
  }

  private func likes(inTimelineOf app: Launch) -> Int? {
    app.client.getQueryData(wall.timeline)?.rows.first { $0.id == 2 }?.likes
  }

  /// The second launch is an hour later, or the device's date has been set back.
  @Test(arguments: [3600.0, -3600], [false, true])
  func theLaterCopyWinsWhicheverIsLoadedFirst(elapsed: TimeInterval, loadsListFirst: Bool) async throws {
    try await inLaunch(after: 0) { try await $0.load(wall.timeline, pages: 2) }
    try await inLaunch(after: elapsed) { $0.client.setQueryData(detail, data: Note(id: 2, likes: 5)) }
    try await inLaunch(after: 7200) { app in
      if loadsListFirst { #expect(likes(inTimelineOf: app) == 0) }
      #expect(app.client.getQueryData(detail)?.likes == 5 && likes(inTimelineOf: app) == 5)
    }
  }

  @Test func aPagesCopyWinsOverAnEarlierDetail() async throws {
    try await inLaunch(after: 0) { $0.client.setQueryData(detail, data: Note(id: 2, likes: 5)) }
    wall.state.withLock { $0.likes[2] = 7 }
    try await inLaunch(after: -60) { try await $0.load(wall.timeline, pages: 2) }
    try await inLaunch(after: 60) { app in
      #expect(likes(inTimelineOf: app) == 7 && app.client.getQueryData(detail)?.likes == 7)
    }
  }

  @Test func entriesThatFollowedAreSavedWithTheirOwnAgeAndTheNewStamp() async throws {
    try await inLaunch(after: 0) { app in
      try await app.load(wall.timeline, pages: 2)
      await app.test.advance(by: .seconds(10))
      app.client.setQueryData(search, data: Note(id: 2, likes: 1))
    }
    try await inLaunch(after: 60) { app in
      #expect(likes(inTimelineOf: app) == 1)
      app.client.setQueryData(detail, data: Note(id: 2, likes: 2))
      app.client.removeQueries(filter: .key(detail, exact: true))
    }
    try await inLaunch(after: 120) { app in
      // The search result is the younger entry, and holds the older copy.
      #expect(likes(inTimelineOf: app) == 2 && app.client.getQueryData(search)?.likes == 2)
      #expect(app.client.getQuery(key: wall.timeline)?.dataUpdatedAt == Launch.firstDay)
    }
  }

  @Test func anAnswerWinsOverACopyThatAWidgetSavedEarlier() async throws {
    let app = Launch(scratch)
    app.test.isAppActive = false
    await app.test.advance(by: .seconds(7200))
    try await inLaunch(after: 3600) { $0.client.setQueryData(search, data: Note(id: 2, text: "From the widget")) }
    app.test.isAppActive = true
    await app.test.settle()
    #expect(app.client.getQueryData(search)?.text == "From the widget")
    _ = try await app.client.fetchQuery(detail)
    #expect([detail, search].map { app.client.getQueryData($0)?.text } == ["From the server", "From the server"])
  }
}
