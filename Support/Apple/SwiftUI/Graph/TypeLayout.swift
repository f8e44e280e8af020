@_silgen_name("swift_reflectionMirror_recursiveCount")
private func fieldCount(of type: Any.Type) -> Int

@_silgen_name("swift_reflectionMirror_recursiveChildOffset")
private func fieldOffset(of type: Any.Type, index: Int) -> Int

@_silgen_name("swift_reflectionMirror_recursiveChildMetadata")
private func fieldType(of type: Any.Type, index: Int, details: UnsafeMutablePointer<FieldDetails>) -> Any.Type

@_silgen_name("swift_getMetadataKind")
private func metadataKind(of type: Any.Type) -> UInt

/// Mirrors the runtime's `_FieldReflectionMetadata`.
private struct FieldDetails {
  var name: UnsafePointer<CChar>?
  var freeName: (@convention(c) (UnsafePointer<CChar>?) -> Void)?
  var isStrong: Bool = false
  var isVariable: Bool = false
}

/// Where a type keeps its stored properties. Unlike `Mirror`, this reaches them in place.
@MainActor final class TypeLayout {
  struct Field {
    let offset: Int
    let layout: TypeLayout
  }

  private static let structKind: UInt = 0x200
  private static let tupleKind: UInt = 0x301
  private static var known: [ObjectIdentifier: TypeLayout] = [:]

  let viewType: (any View.Type)?
  let propertyType: (any DynamicProperty.Type)?
  let isPrimitiveView: Bool
  let isInstallable: Bool
  /// Empty for anything but a struct or a tuple.
  private(set) var fields: [Field] = []
  private let equatableType: (any Equatable.Type)?
  private let groupType: (any ViewGroup.Type)?
  private let size: Int
  private var viewCounts: [Int?: Int?] = [:]

  static func of(_ type: Any.Type) -> TypeLayout {
    if let layout = known[ObjectIdentifier(type)] { return layout }
    let layout = TypeLayout(type)
    known[ObjectIdentifier(type)] = layout
    return layout
  }

  private init(_ type: Any.Type) {
    func size<T>(of _: T.Type) -> Int { MemoryLayout<T>.size }
    self.size = _openExistential(type, do: size)
    viewType = type as? any View.Type
    propertyType = type as? any DynamicProperty.Type
    equatableType = type as? any Equatable.Type
    groupType = type as? any ViewGroup.Type
    isPrimitiveView = type is any PrimitiveView.Type
    isInstallable = type is any InstallableProperty.Type
    guard [Self.structKind, Self.tupleKind].contains(metadataKind(of: type)) else { return }
    fields = (0..<fieldCount(of: type)).map { index in
      var details = FieldDetails()
      let stored = fieldType(of: type, index: index, details: &details)
      details.freeName?(details.name)
      // A weak or unowned reference cannot be loaded as its declared type.
      return Field(offset: fieldOffset(of: type, index: index), layout: .of(details.isStrong ? stored : UInt.self))
    }
  }

  /// How many views a view of this type stands for, as ``ViewGroup`` describes.
  func viewCount(content: Int?) -> Int? {
    func countBody<V: View>(of _: V.Type) -> Int? {
      V.Body.self == Never.self ? 1 : V.Body.staticCount(content: content)
    }
    if let known = viewCounts[content] { return known }
    let count: Int? =
      if let groupType { groupType.viewCount(content: content) } else if let viewType { countBody(of: viewType) } else {
        0
      }
    viewCounts[content] = .some(count)
    return count
  }

  /// Compares as SwiftUI does: by `==` where there is one, else field by field, and closures by address.
  static func isSame<T>(_ first: T, _ second: T) -> Bool {
    withUnsafePointer(to: first) { first in
      withUnsafePointer(to: second) { second in of(T.self).isSame(first, second) }
    }
  }

  private func isSame(_ first: UnsafeRawPointer, _ second: UnsafeRawPointer) -> Bool {
    func isEqual<T: Equatable>(as _: T.Type) -> Bool {
      first.assumingMemoryBound(to: T.self).pointee == second.assumingMemoryBound(to: T.self).pointee
    }
    if let equatableType { return isEqual(as: equatableType) }
    if !fields.isEmpty { return fields.allSatisfy { $0.layout.isSame(first + $0.offset, second + $0.offset) } }
    return UnsafeRawBufferPointer(start: first, count: size)
      .elementsEqual(UnsafeRawBufferPointer(start: second, count: size))
  }
}
