/// A view that stands for any number of others, unlike a text or a stack, which is always one.
///
/// SwiftUI works that number out from types where it can, and then evaluates only what it has to show. Where it
/// cannot, it evaluates the view to find out, even off screen.
protocol ViewGroup {
  /// Nil if it depends on the value. `content` is the count of what the enclosing modifier is applied to.
  @MainActor static func viewCount(content: Int?) -> Int?

  /// Whether this value has no views, as far as can be told without evaluating a body.
  @MainActor var isEmpty: Bool { get }
}

extension View {
  static func staticCount(content: Int? = nil) -> Int? { TypeLayout.of(Self.self).viewCount(content: content) }

  var isKnownEmpty: Bool { (self as? any ViewGroup)?.isEmpty ?? (Self.staticCount() == 0) }
}

extension EmptyView: ViewGroup {
  static func viewCount(content: Int?) -> Int? { 0 }
  var isEmpty: Bool { true }
}

extension TupleView: ViewGroup {
  static func viewCount(content: Int?) -> Int? {
    let counts = TypeLayout.of(T.self).fields.map { $0.layout.viewCount(content: content) }
    return counts.contains(nil) ? nil : counts.compactMap(\.self).reduce(0, +)
  }

  var isEmpty: Bool { members.allSatisfy { $0.isKnownEmpty } }
}

extension _ConditionalContent: ViewGroup where First: View, Second: View {
  /// Even branches of equal length differ in their ids.
  static func viewCount(content: Int?) -> Int? {
    First.staticCount(content: content) == 0 && Second.staticCount(content: content) == 0 ? 0 : nil
  }

  var isEmpty: Bool {
    switch self {
    case .first(let view): view.isKnownEmpty
    case .second(let view): view.isKnownEmpty
    }
  }
}

extension Optional: ViewGroup where Wrapped: View {
  static func viewCount(content: Int?) -> Int? { Wrapped.staticCount(content: content) == 0 ? 0 : nil }
  var isEmpty: Bool { self?.isKnownEmpty ?? true }
}

extension AnyView: ViewGroup {
  static func viewCount(content: Int?) -> Int? { nil }
  var isEmpty: Bool { view.isKnownEmpty }
}

extension ForEach: ViewGroup where Content: View {
  static func viewCount(content: Int?) -> Int? { nil }
  var isEmpty: Bool { data.isEmpty }
}

extension Section: ViewGroup {
  static func viewCount(content: Int?) -> Int? { nil }
  var isEmpty: Bool { false }
}

extension _ViewModifier_Content: ViewGroup {
  static func viewCount(content: Int?) -> Int? { content }
  var isEmpty: Bool { view.isKnownEmpty }
}

extension ModifiedContent: ViewGroup where Content: View, Modifier: ViewModifier {
  static func viewCount(content: Int?) -> Int? {
    Modifier.Body.staticCount(content: Content.staticCount(content: content))
  }

  var isEmpty: Bool { Modifier.Body.staticCount(content: 0) == 0 && content.isKnownEmpty }
}

/// A group whose views are those of its content.
protocol TransparentGroup: ViewGroup {
  associatedtype Content: View
  @MainActor var content: Content { get }
}

extension TransparentGroup {
  @MainActor static func viewCount(content: Int?) -> Int? { Content.staticCount(content: content) }
  @MainActor var isEmpty: Bool { content.isKnownEmpty }
}

extension Group: ViewGroup, TransparentGroup where Content: View {}

/// What a built-in modifier returns: a primitive that keeps the type of what it modifies.
struct Decorated<Content: View> {
  let content: Content
  let primitive: Primitive
}

extension Decorated: View, PrimitiveWrapper, TransparentGroup {
  typealias Body = Never
}
