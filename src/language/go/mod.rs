//! Go: modules and workspaces, panics, `go test` and the compiler, and snippets under a driver.

mod complete;
mod customs;
mod detect;
mod imports;
mod linked;
mod mentions;
mod notation;
mod output;
mod portable;
mod program;
mod record;
mod regression;
mod repair;
mod roll;
mod setup;
mod syntax;
#[cfg(test)]
mod tests;

use super::LanguageId;
use super::{Drive, Execution, Files, ImageChoice, Language, Printed, Program, Project};
use super::{Notation, Portable, PortableRequest};
use super::{Setup, SetupRequest, Snippet, Tools};
use crate::verdict::Observation;

pub struct Go;

impl Language for Go {
    fn id(&self) -> LanguageId {
        LanguageId::Go
    }

    fn detect(&self, files: &dyn Files) -> Option<Project> {
        detect::project(files)
    }

    fn image(&self, files: &dyn Files, reported: Option<&str>) -> ImageChoice {
        detect::image(files, reported)
    }

    fn setup(&self, files: &dyn Files, request: &SetupRequest) -> Setup {
        setup::plan(files, request)
    }

    fn portable(&self, files: &dyn Files, request: &PortableRequest) -> Portable {
        portable::plan(files, request)
    }

    fn tools(&self) -> Tools {
        Tools {
            registries: &["proxy.golang.org", "sum.golang.org"],
            versions: vec![("go", "go version")],
            packages: "go list -e -deps -f '{{with .Module}}{{if not .Main}}{{.Path}} {{.Version}}{{end}}{{end}}' ./... | sort -u",
        }
    }

    fn download_hosts(&self) -> &'static [&'static str] {
        &["storage.googleapis.com"]
    }

    fn read_output(&self, text: &str) -> Printed {
        output::read(text)
    }

    fn program(&self, files: &dyn Files, snippet: &Snippet, drive: &Drive) -> Program {
        program::of(files, snippet, drive)
    }

    fn observe(&self, files: &dyn Files, program: &Program, execution: &Execution) -> Observation {
        record::observe(files, program, execution)
    }

    fn repair(&self, files: &dyn Files, snippet: &Snippet, execution: &Execution) -> Option<Snippet> {
        repair::mended(files, snippet, execution)
    }

    fn notation(&self) -> &'static dyn Notation {
        &Self
    }
}
