import Foundation

/// What the program has allocated and not freed, by the count of the sanitizer's allocator.
///
/// Unlike the resident size, that leaves out the sanitizer's shadow memory and its history of accesses.
struct Heap {
  private typealias Probe = @convention(c) () -> Int

  private let probe: Probe

  init?() {
    guard let symbol = dlsym(dlopen(nil, RTLD_NOW), "__sanitizer_get_current_allocated_bytes")
    else { return nil }
    probe = unsafeBitCast(symbol, to: Probe.self)
  }

  var allocatedBytes: Int { probe() }
}
