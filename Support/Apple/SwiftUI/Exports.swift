// A headless stand-in for SwiftUI on Linux: state, identity, environment and lifecycle, without layout.
// Whatever is public here has Apple's signature and availability. What a host needs is `package`.
@_exported import Combine
@_exported import Foundation
@_exported import Observation
