import QueryCore

/// The server's word of a change that another device made.
struct Push: Sendable {
  let write: Write
  let receipt: Receipt

  func write<Kind>(as kind: Kind.Type, to cache: inout CacheWrites) {
    let note: NoteOf<Kind>? = receipt.note?.converted()
    switch write.change {
    // Only the change, which must count once.
    case .like(let id) where !write.writesReply:
      cache.editRow(NoteOf<Kind>.self, id: NoteID(id)) { $0.likes += 1 }
    case .like, .retitle:
      if let note { cache.replaceRow(note) }
    case .setStatus:
      if let profile: ProfileOf<Kind> = receipt.profile?.converted() { cache.replaceRow(profile) }
    case .create(let id):
      if let note { for list in lists(of: kind) { cache.insertRow(note, into: list, at: .start) } }
      cache.invalidate(.key(OneNote<Kind>(id: NoteID(id))))
    case .delete(let id):
      cache.removeRow(NoteOf<Kind>.self, id: NoteID(id))
      cache.invalidate(.key(OneNote<Kind>(id: NoteID(id))))
    }
  }
}
