import Foundation

enum Gzipped {
  /// `Book.emmaJSON`.
  static let emma = Data(base64Encoded: "H4sIAAAAAAACA6tWykxRsjLUUSrJLMlJVbJScs3NTVSqBQCHxHXmFwAAAA==")!

  /// 100,000 spaces and the digit 1.
  static let paddedOne = Data(base64Encoded: padded, options: .ignoreUnknownCharacters)!

  private static let padded = """
    H4sIAAAAAAACA+3BsQAAAAACMJUU8pdLo2NbAgAAAAAAAAAAAAAAAAAAAAAAAAAAAAAAAAAAAAAAAAAAAAAAAAAAAAAAAAAAAAAA
    AAAAAAAAAAAAAAAAAAAAAAAAAAAAAAAAAAAAAAAAAAAAAAAAAAAAAAAAAAAAAAAAALzqADLKycahhgEA
    """
}
