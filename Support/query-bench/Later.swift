extension Workload {
  static var views: [Workload] { [] }
  static var persistence: [Workload] { [] }
}
