import Foundation
import LoopbackServer
import QueryCore
import QueryHTTP
import Testing

@Suite struct DecodingTests {
  struct Empty: Decodable, Equatable {}
  struct Loose: Decodable { var title: String? }
  struct Shelf: Decodable { var books: [Book] }

  @Test(
    arguments: [String.Encoding.utf8, .utf16LittleEndian, .utf16BigEndian, .utf32LittleEndian, .utf32BigEndian],
    ["", "\u{FEFF}"])
  func readsUnicode(encoding: String.Encoding, mark: String) async throws {
    let body = try #require((mark + #"{"id":1,"title":"Émile 📚"}"#).data(using: encoding))
    #expect(try await Site(replies: Reply(body: body)).book().title == "Émile 📚")
  }

  @Test(arguments: [String.Encoding.utf8, .isoLatin1])
  func readsWhatIsLabelledLatin1(encoding: String.Encoding) async throws {
    let body = try #require(#"{"id":1,"title":"Émile"}"#.data(using: encoding))
    let site = try Site(replies: Reply(headers: ["Content-Type": "application/json; charset=ISO-8859-1"], body: body))
    #expect(try await site.book().title == "Émile")
  }

  @Test(arguments: ["text/plain", "text/html; charset=UTF-8", "application/octet-stream", "application/hal+json"])
  func ignoresTheLabelOfJSON(type: String) async throws {
    #expect(try await Site(replies: .text(Book.emmaJSON, headers: ["Content-Type": type])).book() == .emma)
  }

  @Test(arguments: [Reply(status: 204), Reply(status: 200), .json(" \r\n"), .json("\u{FEFF}")])
  func emptyBodyFitsAnEmptyOrOptionalResult(reply: Reply) async throws {
    let site = try Site(replies: reply)
    #expect(try await site.get(Book?.self) == nil)
    #expect(try await site.get(String?.self) == nil)
    #expect(try await site.get(Empty.self) == Empty())
    #expect(try await site.get(NoContent.self) == NoContent())
    #expect(try await failure { try await site.book() }.description.contains("no body to decode as Book"))
    #expect(try await failure { try await site.get(Loose.self) }.kind == .decoding)
  }

  @Test func onlyNoContentMeansAnEmptyList() async throws {
    #expect(try await Site(replies: Reply(status: 204)).get([Book].self) == [])
    #expect(try await failure { try await Site(replies: Reply(status: 200)).get([Book].self) }.kind == .decoding)
  }

  @Test func bytesAndTextNeedNoJSON() async throws {
    let site = try Site(replies: .text("<p>é"))
    #expect(try await site.get(String.self) == "<p>é")
    #expect(try await site.get(String?.self) == "<p>é")
    #expect(try await site.get(Data?.self)?.count == 5)
    #expect(try await site.get(Data.self) == Data("<p>é".utf8))
    #expect(try await site.get(NoContent.self) == NoContent())
    #expect(try await Site(replies: .json(#""quoted""#)).get(String.self) == "quoted")
  }

  @Test(arguments: [
    (#"{"books":[{"id":1,"title":"a"},{"id":"2","title":"b"}]}"#, "books[1].id", "Int"),
    (#"{"books":[{"id":1}]}"#, "books[0].title", "missing"),
    (#"{"books":[{"id":1,"title":null}]}"#, "books[0].title", "null"),
  ])
  func namesTheFieldAtFault(json: String, path: String, cause: String) async throws {
    let error = try await failure { try await Site(replies: .json(json)).get(Shelf.self) }
    #expect(error.kind == .decoding && error.isPermanent)
    #expect(error.fieldPath == path)
    #expect(error.localizedDescription.contains("Shelf at \(path)") && error.localizedDescription.contains(cause))
    #expect(error.response?.text == json)
  }

  @Test(arguments: [
    Data(#"{"id":1,"title":"Em"#.utf8), Data(repeating: UInt8(ascii: "["), count: 100_000),
    Data(#"{"id":1,"title":""#.utf8) + [0xFF, 0x22, 0x7D], Data(#"{"id":1,""#.utf8) + [0xFF] + Data(#"":1}"#.utf8),
    Data([0xFF, 0xFE, 0x00]), Data("<?xml?><book/>".utf8), Data(#"{"id":1e999,"title":""}"#.utf8),
  ])
  func refusesMalformedJSON(body: Data) async throws {
    #expect(try await failure { try await Site(replies: Reply(body: body)).book() }.kind == .decoding)
  }

  @Test(arguments: [
    Reply.json("\n<!DOCTYPE html><title>Wi-Fi</title>"),
    .text("<br><b>Warning", headers: ["Content-Type": "text/html"]),
  ])
  func recognisesAnHTMLPage(reply: Reply) async throws {
    let error = try await failure { try await Site(replies: reply).book() }
    #expect(error.kind == .unexpectedHTML && error.localizedDescription.contains("HTML page where JSON was expected"))
  }

  @Test(arguments: [
    ("2024-02-29T12:30:45Z", 1_709_209_845.0), ("2024-02-29T12:30:45.25Z", 1_709_209_845.25),
    ("2024-02-29T12:30:45.250000000+00:00", 1_709_209_845.25), ("2024-02-29T18:00:45+05:30", 1_709_209_845),
    ("2024-02-29T04:30:45.5-0800", 1_709_209_845.5), ("2024-02-29 13:30:45+01", 1_709_209_845),
    ("2024-02-29T12:30:45", 1_709_209_845), ("2024-02-29T12:30:45.5", 1_709_209_845.5),
    ("2024-02-29T12:30Z", 1_709_209_800), ("20240229T123045Z", 1_709_209_845), ("2024-02-29", 1_709_164_800),
    ("1969-12-31T23:59:59.5Z", -0.5), ("0001-01-01T00:00:00", -62_135_596_800),
  ])
  func readsDates(text: String, seconds: Double) throws {
    #expect(try HTTPResponse.json(#"["\#(text)"]"#).decode([Date].self) == [Date(timeIntervalSince1970: seconds)])
  }

  @Test(arguments: [
    #""2023-02-29""#, #""01/02/2024""#, #""2024-13-01""#, #""2024-01-01T25:00:00Z""#, #""2024-01-01T10:00:00Zx""#,
    #""2024-01-01T10:00:00.Z""#, #""""#, "1709209845",
  ])
  func refusesToGuessAtDates(json: String) async throws {
    let error = try await failure { try HTTPResponse.json("[\(json)]").decode([Date].self) }
    #expect(error.fieldPath == "[0]" && error.description.contains("dateDecodingStrategy"))
  }

  @Test(arguments: [
    "2024-02-29T12:30:45Z", "2024-02-29T12:30:45.023Z", "2024-01-01T10:00:00.413878Z", "2024-12-31T23:59:59.999999Z",
    "1969-12-31T23:59:59.000001Z", "0001-01-01T00:00:00Z", "0001-01-01T00:00:00.123Z", "1582-10-10T00:00:00Z",
    "1500-03-01T00:00:00Z", "9000-06-01T00:00:00.123Z", "9999-12-31T23:59:59Z", "9999-12-31T23:59:59.999999Z",
  ])
  func aDateIsWrittenAsItWasRead(text: String) throws {
    let json = #"["\#(text)"]"#
    #expect(try HTTPResponse.encoding(HTTPResponse.json(json).decode([Date].self)).text == json)
  }

  @Test func datesOfEveryYearSurviveARoundTrip() throws {
    let sent = (0..<2000).map { Date(timeIntervalSince1970: Double($0) * 157_768_948.123_457 - 62_135_596_800) }
    let received = try HTTPResponse.encoding(sent).decode([Date].self)
    #expect(received.count == 2000 && zip(sent, received).allSatisfy { abs($0.timeIntervalSince($1)) <= 0.000_001 })
    let almost = Date(timeIntervalSinceReferenceDate: 59.999_999_9)
    #expect(
      try HTTPResponse.encoding([.distantPast, almost]).text == #"["0001-01-01T00:00:00Z","2001-01-01T00:01:00Z"]"#)
  }

  @Test(arguments: [-1e12, 1e12, .nan, .infinity])
  func aDateThatCouldNotBeReadIsNotWritten(seconds: Double) {
    #expect(throws: EncodingError.self) { try HTTPResponse.encoding([Date(timeIntervalSince1970: seconds)]) }
  }

  @Test(arguments: [
    (#"{"id":1.5,"title":""}"#, "number does not fit"),
    (#"{"id":99999999999999999999,"title":""}"#, "number does not fit"),
    (#"{"id":1e999,"title":""}"#, "number does not fit"), (#"{"id":1,"title" ""}"#, "around"),
    (#"{"id":1,"#, "end of file"),
  ])
  func tellsANumberFromASyntaxError(json: String, cause: String) async throws {
    let error = try await failure { try HTTPResponse.json(json).decode(Book.self) }
    #expect(error.kind == .decoding && error.description.contains(cause))
    #expect(error.description.contains("not valid JSON") != cause.contains("fit"))
  }

  @Test(arguments: [
    ("; charset=windows-1251", String.Encoding.windowsCP1251, "Привет"), (#";Charset="Shift_JIS""#, .shiftJIS, "本"),
    ("; charset=utf-16be", .utf16BigEndian, "Emma"), ("; charset=iso-8859-1", .windowsCP1252, "5 €"),
    ("; charset=iso-8859-1", .utf8, "5 €"), ("; charset=utf8", .utf8, "é"), ("", .utf16, "é"),
  ])
  func readsTheDeclaredCharset(label: String, encoding: String.Encoding, text: String) throws {
    let plain = HTTPResponse(
      headers: ["Content-Type": "text/plain" + label], body: try #require(text.data(using: encoding)))
    #expect(try plain.decode(String.self) == text && plain.text == text)
    let json = HTTPResponse(
      headers: ["Content-Type": "application/json" + label], body: try #require(#"["\#(text)"]"#.data(using: encoding)))
    #expect(try json.decode([String].self) == [text])
  }

  @Test(arguments: ["utf-8", "no-such-charset"])
  func textIsNeverGarbled(charset: String) async throws {
    let reply = HTTPResponse(
      headers: ["Content-Type": "text/plain; charset=\(charset)"], body: Data([0x41, 0xCF, 0xF0]))
    #expect(try await failure { try reply.decode(String.self) }.description.contains("charset \(charset)"))
    #expect(reply.text == "A\u{FFFD}\u{FFFD}")
  }

  @MainActor @Test func decodesOffTheMainThread() async throws {
    struct Probe: Decodable {
      let wasOnMain = Thread.isMainThread
      init(from decoder: any Decoder) {}
    }
    let site = try Site(replies: .json("{}"))
    #expect(try await site.client.fetchQuery(Get<Probe>()).wasOnMain == false)
    #expect(try await Get<Probe>(url: site.server.url).run().wasOnMain == false)
  }
}
