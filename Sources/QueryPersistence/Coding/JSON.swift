import Foundation
import QueryCore

/// How values and mutations are encoded. These settings are part of the store's format.
enum JSON {
  /// A local id is saved as it is, even by code that runs where it would be sent as the server's id or as null.
  static let userInfo: [CodingUserInfoKey: Bool] = LocalID.savingKey.map { [$0: true] } ?? [:]

  static func encode(_ value: some Encodable) throws -> Data {
    let encoder = JSONEncoder()
    encoder.outputFormatting = .sortedKeys
    encoder.userInfo = userInfo
    encoder.nonConformingFloatEncodingStrategy = .convertToString(
      positiveInfinity: "inf", negativeInfinity: "-inf", nan: "nan")
    return try encoder.encode(value)
  }

  static func decode<Value: Decodable>(_ type: Value.Type, from data: Data) throws -> Value {
    let decoder = JSONDecoder()
    decoder.nonConformingFloatDecodingStrategy = .convertFromString(
      positiveInfinity: "inf", negativeInfinity: "-inf", nan: "nan")
    return try decoder.decode(type, from: data)
  }
}
