//! Whether an attempt changed the project's source. It is asked of an agent's reproducer, in follow-ups too.

use crate::harness::{self, FOLDER};
use crate::language::{Files, TextFile};
use crate::sandbox::Changes;
use crate::verdict::Tampering;

/// A file that is changed and put back counts.
pub fn tampering(checkout: &dyn Files, brought: &[TextFile], changes: &Changes) -> Option<Tampering> {
    let is_brought =
        |path: &str, content: &[u8]| brought.iter().any(|file| file.path == path && file.text.as_bytes() == content);
    let could_shadow =
        |path: &str| harness::is_source(path) && !path.starts_with(FOLDER) && !path.starts_with("reproforge-snippet.");
    let mut written =
        changes.written.iter().filter(|(path, now)| !is_brought(path, &now.content)).map(|(path, _)| path);
    let changed = written.find(|path| checkout.has(path) || could_shadow(path));
    match changed.or(changes.deleted(checkout.paths()).first().copied()) {
        Some(path) => Some(Tampering::Source(path.clone())),
        None => changes.partial.then_some(Tampering::Unchecked),
    }
}
