//! C and C++: Make, CMake and Meson, signals, assertions and sanitizers, and snippets that are linked to the project.

mod checks;
mod complete;
mod customs;
mod detect;
mod includes;
mod notation;
mod output;
mod program;
mod regression;
mod sanitizers;
mod setup;
mod stack;
#[cfg(test)]
mod tests;

use super::{Drive, Execution, Files, ImageChoice, Language, LanguageId, Printed, Program, Project};
use super::{Notation, Portable, PortableRequest, Setup, SetupRequest, Snippet, Tools};
use crate::verdict::Observation;

pub struct C;

impl Language for C {
    fn id(&self) -> LanguageId {
        LanguageId::C
    }

    fn detect(&self, files: &dyn Files) -> Option<Project> {
        detect::project(files)
    }

    /// A reporter's compiler is as often Clang or MSVC, so its version chooses nothing.
    fn image(&self, _files: &dyn Files, _reported: Option<&str>) -> ImageChoice {
        ImageChoice {
            name: "gcc:13".into(),
            reason: "the default for C and C++".into(),
            nearest: vec!["gcc:14".into()],
        }
    }

    fn setup(&self, files: &dyn Files, request: &SetupRequest) -> Setup {
        setup::plan(files, request)
    }

    fn portable(&self, files: &dyn Files, request: &PortableRequest) -> Portable {
        setup::portable(files, request)
    }

    fn tools(&self) -> Tools {
        Tools { registries: &["deb.debian.org"], versions: vec![("cc", "cc --version")], packages: "true" }
    }

    fn read_output(&self, text: &str) -> Printed {
        output::read(text)
    }

    fn program(&self, files: &dyn Files, snippet: &Snippet, drive: &Drive) -> Program {
        program::of(files, snippet, drive)
    }

    fn observe(&self, files: &dyn Files, program: &Program, execution: &Execution) -> Observation {
        program::observe(files, program, execution)
    }

    fn repair(&self, files: &dyn Files, snippet: &Snippet, execution: &Execution) -> Option<Snippet> {
        program::repaired(files, snippet, execution)
    }

    fn notation(&self) -> &'static dyn Notation {
        &Self
    }
}
