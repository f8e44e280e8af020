/// Checks, in debug builds, the rule that no app code runs under the engine's lock.
///
/// App code may call the client, and the lock is not recursive, so breaking the rule is a deadlock that only some apps
/// would meet. Whatever calls an app's closure, `==` or encoder asserts this first.
enum LockRule {
  #if DEBUG
    @TaskLocal private static var isLocked: Bool = false
  #endif

  /// Marks `body` as running under the engine's lock.
  static func whileLocked<Value>(_ body: () -> Value) -> Value {
    #if DEBUG
      $isLocked.withValue(true, operation: body)
    #else
      body()
    #endif
  }

  static func assertLocked(file: StaticString = #fileID, line: UInt = #line) {
    #if DEBUG
      assert(isLocked, "The engine's state was used without its lock.", file: file, line: line)
    #endif
  }

  static func assertUnlocked(file: StaticString = #fileID, line: UInt = #line) {
    #if DEBUG
      assert(!isLocked, "App code, or the client, was called under the engine's lock.", file: file, line: line)
    #endif
  }
}
