//! The languages that are built in.

use std::fmt;

use serde::{Deserialize, Serialize};

use super::{Files, Language, c, go, java, javascript, other, python, rust};

/// In the order in which their projects are listed.
pub const LANGUAGES: &[&dyn Language] =
    &[&python::Python, &javascript::JavaScript, &rust::Rust, &go::Go, &java::Java, &c::C, &other::Other];

/// Sorted as its names are, which are part of the bundle's format.
#[derive(Debug, Clone, Copy, PartialEq, Eq, PartialOrd, Ord, Hash, Default, Serialize, Deserialize)]
#[serde(rename_all = "lowercase")]
pub enum LanguageId {
    /// C++ too.
    C,
    Go,
    Java,
    /// TypeScript too.
    JavaScript,
    /// Whichever the configuration's `snippet` runs.
    Other,
    #[default]
    Python,
    Rust,
}

impl LanguageId {
    pub fn get(self) -> &'static dyn Language {
        match self {
            Self::C => &c::C,
            Self::Go => &go::Go,
            Self::Java => &java::Java,
            Self::JavaScript => &javascript::JavaScript,
            Self::Other => &other::Other,
            Self::Python => &python::Python,
            Self::Rust => &rust::Rust,
        }
    }

    /// As it is written in a bundle and on a fence.
    pub fn name(self) -> &'static str {
        self.get().conventions().name
    }

    pub fn named(name: &str) -> Option<Self> {
        LANGUAGES.iter().map(|language| language.id()).find(|id| id.name() == name)
    }

    /// How many source files are in it.
    pub fn count_in(self, files: &dyn Files) -> usize {
        let endings = files.paths().iter().filter_map(|path| Some(path.rsplit_once('.')?.1));
        endings.filter(|ending| self.get().conventions().endings.contains(ending)).count()
    }

    /// Whether no other language has more of them.
    pub fn prevails_in(self, files: &dyn Files) -> bool {
        let count = self.count_in(files);
        count > 0 && LANGUAGES.iter().all(|other| other.id().count_in(files) <= count)
    }

    /// That of a source file.
    pub fn of_path(path: &str) -> Option<Self> {
        let (_, ending) = path.rsplit_once('.')?;
        LANGUAGES.iter().find(|language| language.conventions().endings.contains(&ending)).map(|language| language.id())
    }
}

impl fmt::Display for LanguageId {
    fn fmt(&self, f: &mut fmt::Formatter) -> fmt::Result {
        f.write_str(self.name())
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn each_language_has_one_name_and_keeps_it() {
        let ids: Vec<LanguageId> = LANGUAGES.iter().map(|language| language.id()).collect();
        assert_eq!(serde_json::to_string(&ids).unwrap(), r#"["python","javascript","rust","go","java","c","other"]"#);
        for id in ids {
            assert_eq!(serde_json::to_value(id).unwrap(), id.name());
            assert_eq!((LanguageId::named(id.name()), id.get().id()), (Some(id), id));
        }
    }
}
