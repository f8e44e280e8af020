@_exported import QueryCore
