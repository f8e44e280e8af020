import Foundation
import QueryHTTP
import Testing

@Suite struct LinkTests {
  private func reply(link: String? = nil) -> HTTPResponse {
    var reply = HTTPResponse(url: URL(string: "https://a.test/v1/books?page=1"))
    reply.headers["Link"] = link
    return reply
  }

  @Test(arguments: [
    #"<https://a.test/v1/books?page=2>; rel="next", <https://a.test/v1/books?page=9>; rel="last""#,
    #"</v1/books?page=0>;rel=prev,<?page=2>;REL=Next"#,
    #"<books?page=2> ; title="a, <b>; rel=\"last\"" ; rel = "next last""#,
    #"</x>; title="<y>; rel=next"; rel=up; rel=next, <//a.test/v1/books?page=2>; hidden; rel=next"#,
    #"</x>; rel=next; anchor="/other", </y>; rel=next-archive, <../v1/books?page=2#top>; rel=next"#,
    #"junk; rel=next, <unclosed; rel=next, <ftp://a.test>; rel=next,, <?page=2>; rel=next"#,
  ])
  func findsTheLink(field: String) {
    #expect(reply(link: field).link("next")?.absoluteString == "https://a.test/v1/books?page=2")
  }

  @Test func aTargetKeepsItsCommasAndEscapes() {
    #expect(reply(link: "<?ids=1,2;3&q=a%2Bb c>; rel=next").link("NEXT")?.query == "ids=1,2;3&q=a%2Bb%20c")
  }

  @Test(arguments: [
    nil, "", "<", "<>", "</a>", "</a>; rel", "</a>; rel=", "</a; rel=next", "/a; rel=next",
    #"</a>; title="x; rel=next"#,
    #"</a>; rel="\"#, "<https://a b/>; rel=next", String(repeating: "<;", count: 5000),
  ])
  func aMalformedLinkIsNone(field: String?) { #expect(reply(link: field).link("next") == nil) }

  @Test(
    arguments: [
      ("?page=2", "https://a.test/v1/books?page=2"), ("authors/é", "https://a.test/v1/authors/%C3%A9"),
      ("/v2/books", "https://a.test/v2/books"), ("http://b.test/x", "http://b.test/x"), ("", nil), (nil, nil),
      ("mailto:a@a.test", nil),
    ] as [(String?, String?)])
  func resolvesALinkFromTheBody(reference: String?, expected: String?) {
    #expect(reply().url(resolving: reference)?.absoluteString == expected)
  }

  @Test func linksResolveAgainstTheAddressThatAnswered() async throws {
    struct Next: HttpQueryKey {
      var url: String { "/old" }
      func decode(_ response: HTTPResponse) -> URL? { response.link("next") }
    }
    let site = try Site(replies: .redirect(to: "/new/1"), .json("[]", headers: ["Link": "<2>; rel=next"]))
    #expect(try await site.client.send(Next())?.absoluteString == site.server.url + "/new/2")
  }
}
