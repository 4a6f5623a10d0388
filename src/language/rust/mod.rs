//! Rust projects, built by Cargo.

mod complete;
mod customs;
mod detect;
mod exports;
mod linked;
mod manifest;
mod mentions;
mod notation;
mod observe;
mod output;
mod portable;
mod program;
mod regression;
mod repair;
mod roll;
mod setup;
#[cfg(test)]
mod tests;

use super::LanguageId;
use super::{
    Drive, Execution, Files, ImageChoice, Language, Printed, Program, Project, Setup, SetupRequest, Snippet, Tools,
};
use super::{Notation, Portable, PortableRequest, Probe, ProbeRequest, probe};
use crate::verdict::Observation;
use manifest::Crates;

pub struct Rust;

impl Language for Rust {
    fn id(&self) -> LanguageId {
        LanguageId::Rust
    }

    fn detect(&self, files: &dyn Files) -> Option<Project> {
        files.has("Cargo.toml").then(|| detect::project(self.id(), &Crates::read(files)))
    }

    fn image(&self, files: &dyn Files, reported: Option<&str>) -> ImageChoice {
        detect::image(files, &Crates::read(files), reported)
    }

    fn setup(&self, files: &dyn Files, request: &SetupRequest) -> Setup {
        setup::plan(files, &Crates::read(files), request)
    }

    fn portable(&self, files: &dyn Files, request: &PortableRequest) -> Portable {
        portable::plan(&Crates::read(files), request)
    }

    fn tools(&self) -> Tools {
        Tools {
            registries: &["index.crates.io", "static.crates.io", "static.rust-lang.org"],
            versions: vec![("rust", "rustc --version"), ("cargo", "cargo --version")],
            packages: r#"cat Cargo.lock /cache/snippet/Cargo.lock 2>/dev/null | awk -F'"' '/^name/ {name = $2} /^version = "/ {version = $2} /^source/ {print name, version}' | sort -u"#,
        }
    }

    fn read_output(&self, text: &str) -> Printed {
        output::read(text)
    }

    fn program(&self, files: &dyn Files, snippet: &Snippet, drive: &Drive) -> Program {
        program::assemble(&Crates::read(files), snippet, drive, false)
    }

    fn observe(&self, files: &dyn Files, _program: &Program, execution: &Execution) -> Observation {
        observe::observation(files, execution)
    }

    fn repair(&self, files: &dyn Files, snippet: &Snippet, execution: &Execution) -> Option<Snippet> {
        repair::repaired(files, &Crates::read(files), snippet, execution)
    }

    fn notation(&self) -> &'static dyn Notation {
        &Self
    }

    fn probe(&self, files: &dyn Files, snippet: &Snippet, ask: &ProbeRequest) -> Program {
        program::assemble(&Crates::read(files), &probe::echoing(snippet), &ask.drive(), true)
    }

    fn read_probe(&self, files: &dyn Files, snippet: &Snippet, program: &Program, execution: &Execution) -> Probe {
        let mut probe = probe::read(snippet, execution, self.observe(files, program, execution));
        observe::add_forms(&mut probe, snippet, execution);
        probe
    }
}
