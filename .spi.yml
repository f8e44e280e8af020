version: 1
builder:
  configs:
    - documentation_targets: [SwiftUIQuery, QueryCore, QueryHTTP, QueryPersistence, QueryTesting, QueryDevtools]
