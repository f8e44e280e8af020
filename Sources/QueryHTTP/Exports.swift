// So that a file of HTTP keys needs one import.
@_exported import QueryCore
