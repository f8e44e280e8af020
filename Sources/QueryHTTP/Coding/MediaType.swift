/// The types of the files that apps most often send. The system's own table differs between its versions.
enum MediaType {
  static let unknown: String = "application/octet-stream"

  static func of(_ filename: String) -> String {
    filename.lastIndex(of: ".").flatMap { byExtension[filename[$0...].dropFirst().lowercased()] } ?? unknown
  }

  private static let byExtension: [String: String] = [
    "avif": "image/avif", "gif": "image/gif", "heic": "image/heic", "heif": "image/heif", "jpeg": "image/jpeg",
    "jpg": "image/jpeg", "png": "image/png", "svg": "image/svg+xml", "tiff": "image/tiff", "webp": "image/webp",
    "mov": "video/quicktime", "mp4": "video/mp4", "webm": "video/webm",
    "aac": "audio/aac", "m4a": "audio/mp4", "mp3": "audio/mpeg", "wav": "audio/wav",
    "csv": "text/csv", "html": "text/html", "md": "text/markdown", "txt": "text/plain",
    "gz": "application/gzip", "json": "application/json", "pdf": "application/pdf", "xml": "application/xml",
    "zip": "application/zip",
  ]
}
