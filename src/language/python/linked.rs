//! A reporter's own Python project. The checkout is installed already, so its imports find that.

use super::manifest::Manifest;
use crate::config::quote;
use crate::language::Files;
use crate::language::linked::{Dependent, programs};

pub fn dependent(linked: &dyn Files) -> Dependent {
    let run = |path: &str| format!("python3 {}", quote(path));
    let has_tests = linked.paths().iter().any(|path| pattern!(r"(?:^|/)test_\w*\.py$|_test\.py$").is_match(path));
    let scripts = linked.paths().iter().filter(|path| path.ends_with(".py"));
    Dependent {
        packages: Manifest::read(linked).requirements.iter().map(|wanted| wanted.replace(' ', "")).collect(),
        entries: (programs(linked, &["py"]).into_iter().map(run))
            .chain(has_tests.then(|| "python3 -m pytest".into()))
            .collect(),
        synonyms: scripts.map(|path| (format!("uv run {path}"), run(path))).collect(),
        ..Dependent::default()
    }
}
