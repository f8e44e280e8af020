import Foundation
import QueryHTTP
import Testing

struct EventParserTests {
  /// SplitMix64.
  private struct Generator: RandomNumberGenerator {
    var state: UInt64

    mutating func next() -> UInt64 {
      state &+= 0x9E37_79B9_7F4A_7C15
      var mixed = (state ^ (state >> 30)) &* 0xBF58_476D_1CE4_E5B9
      mixed = (mixed ^ (mixed >> 27)) &* 0x94D0_49BB_1331_11EB
      return mixed ^ (mixed >> 31)
    }
  }

  private func parse(_ pieces: [Data], limit: Int = 1000) -> [String] {
    var parser = EventStreamParser(limit: limit)
    var seen: [String] = []
    do {
      for piece in pieces {
        parser.append(piece)
        while let item = try parser.next() {
          switch item {
          case .event(let event): seen.append("\(event.name)|\(event.data)|\(event.id ?? "-")")
          case .id(let id): seen.append("id \(id ?? "-")")
          case .retry(let delay): seen.append("retry \(Int(min(delay / .milliseconds(1), 1e15)))")
          }
        }
      }
    } catch {
      return seen + ["\((error as? HTTPError)?.kind.description ?? "")"]
    }
    return seen + (parser.isInsideEvent ? ["cut"] : [])
  }

  private func split(_ bytes: [UInt8], using random: inout Generator) -> [Data] {
    let cuts = (0..<Int.random(in: 0...bytes.count, using: &random)).map { _ in
      Int.random(in: 0...bytes.count, using: &random)
    }
    let bounds = [0] + cuts.sorted() + [bytes.count]
    return zip(bounds, bounds.dropFirst()).map { Data(bytes[$0..<$1]) }
  }

  private static let samples: [(String, [String])] = [
    ("data: a\ndata:b\ndata:  c\n\n", ["message|a\nb\n c|-"]),
    ("\u{FEFF}data: é🙂\r\n\r\n\u{FEFF}data: b\r\r", ["message|é🙂|-"]),
    (": ping\n\nevent: x\n\ndata\n\ndata\ndata\n\n", ["message||-", "message|\n|-"]),
    ("event: x\nid: 1\ndata: a: b\n\ndata: c\n\nid\ndata: d\n\n", ["x|a: b|1", "message|c|1", "message|d|-"]),
    ("id: 7\n\nid: a\0b\nData: no\ndata : no\ndata: a\n\n", ["id 7", "message|a|7"]),
    (
      "retry: 250\nretry: -1\nretry: 1s\nretry:\nretry: 99999999999999999999\n",
      ["retry 250", "retry 1000000000000000"]
    ),
    ("data: a\n\ndata: b\n", ["message|a|-", "cut"]),
    ("data: a\n\n: pi", ["message|a|-"]),
  ]

  @Test(arguments: samples.indices) func readsAStreamCutAtAnyByte(index: Int) {
    let (text, expected) = Self.samples[index]
    let bytes = Array(text.utf8)
    for cut in 0...bytes.count { #expect(parse([Data(bytes[..<cut]), Data(bytes[cut...])]) == expected) }
    #expect(parse(bytes.map { Data([$0]) }) == expected)
  }

  @Test func refusesALongLineOrEventButNotALongStream() {
    let event = "data: 0123456789\n"
    #expect(parse([Data(String(repeating: event + "\n", count: 100).utf8)], limit: 20).count == 100)
    for tail in [event + event, ":" + String(repeating: "x", count: 20)] {
      #expect(parse([Data("data: a\n\n\(tail)".utf8)], limit: 20) == ["message|a|-", "responseTooLarge"])
    }
  }

  @Test func readsBackRandomEventsHoweverTheyAreSplit() {
    for seed in 0..<300 as Range<UInt64> {
      var random = Generator(state: seed)
      let words = ["a", "é", "🙂", " ", ":", "data: ", "\u{2028}", "\u{85}", "\t", "{}"]
      func text() -> String { (0..<Int.random(in: 0...4, using: &random)).map { _ in pick(words) }.joined() }
      func pick(_ options: [String]) -> String { options[Int.random(in: options.indices, using: &random)] }
      var (lines, expected): ([String], [String]) = ([], [])
      for id in 0..<Int.random(in: 1...6, using: &random) {
        let (name, data) = ("n" + text(), (0..<Int.random(in: 1...3, using: &random)).map { _ in text() })
        lines += [":" + text(), "event: " + name] + data.map { "data: " + $0 } + ["id:\(id)", "other: " + text(), ""]
        expected.append("\(name)|\(data.joined(separator: "\n"))|\(id)")
      }
      var bytes = Array(pick(["", "\u{FEFF}"]).utf8)
      for line in lines {
        // A lone line feed after a carriage return would be part of that ending.
        bytes += (line + pick(line.isEmpty && bytes.last == 0x0D ? ["\r", "\r\n"] : ["\n", "\r", "\r\n"])).utf8
      }
      #expect(parse(split(bytes, using: &random)) == expected, "seed \(seed)")
    }
  }

  @Test func splittingNeverChangesWhatNoiseMeans() {
    let parts = ["data", "id", "retry", "event", ":", " ", "\n", "\n", "\r", "1", "\0", "\u{FEFF}"].map {
      Array($0.utf8)
    }
    let pieces = parts + [[0xFF], [0xC3], [0xEF]]
    for seed in 0..<300 as Range<UInt64> {
      var random = Generator(state: seed)
      let bytes = (0..<80).flatMap { _ in pieces[Int.random(in: pieces.indices, using: &random)] }
      #expect(parse(split(bytes, using: &random), limit: 40) == parse([Data(bytes)], limit: 40), "seed \(seed)")
    }
  }
}
