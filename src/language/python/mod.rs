//! Python: projects of any packaging tool, tracebacks and test runners, and snippets under a driver.

mod complete;
mod customs;
mod detect;
mod imports;
mod linked;
mod manifest;
mod mentions;
mod names;
mod notation;
mod output;
mod portable;
mod probe;
mod pyproject;
mod record;
mod regression;
mod requirement;
mod runners;
mod server;
mod setup;
mod setuptools;
mod syntax;
mod test_settings;
#[cfg(test)]
mod tests;

use super::LanguageId;
use super::{Drive, Execution, Files, ImageChoice, Language, Printed, Program, Project};
use super::{Notation, Portable, PortableRequest, Probe, ProbeRequest};
use super::{Setup, SetupRequest, Snippet, Tools};
use crate::verdict::Observation;

pub struct Python;

impl Language for Python {
    fn id(&self) -> LanguageId {
        LanguageId::Python
    }

    fn detect(&self, files: &dyn Files) -> Option<Project> {
        detect::project(files)
    }

    fn image(&self, files: &dyn Files, reported: Option<&str>) -> ImageChoice {
        detect::image(files, reported, None)
    }

    fn image_on(&self, files: &dyn Files, reported: Option<&str>, day: jiff::civil::Date) -> ImageChoice {
        detect::image(files, reported, Some(day))
    }

    fn tests_in(&self, project: &Project, paths: &[String]) -> Option<String> {
        let runner = project.tests.as_ref().filter(|line| line.contains("pytest"))?;
        let paths: Vec<String> = paths.iter().map(|path| crate::config::quote(&format!("./{path}"))).collect();
        Some(format!("{runner} {}", paths.join(" ")))
    }

    fn setup(&self, files: &dyn Files, request: &SetupRequest) -> Setup {
        setup::plan(files, request)
    }

    fn portable(&self, files: &dyn Files, request: &PortableRequest) -> Portable {
        portable::plan(files, request)
    }

    fn tools(&self) -> Tools {
        Tools {
            registries: &["pypi.org", "files.pythonhosted.org"],
            versions: vec![("python", "python3 --version")],
            packages: concat!("python3 -I -B - <<'END'\n", include_str!("scripts/packages.py"), "END"),
        }
    }

    fn seed_variable(&self) -> Option<&'static str> {
        Some("PYTHONHASHSEED")
    }

    fn read_output(&self, text: &str) -> Printed {
        output::read(text)
    }

    fn program(&self, files: &dyn Files, snippet: &Snippet, drive: &Drive) -> Program {
        complete::program(files, snippet, drive)
    }

    fn observe(&self, files: &dyn Files, program: &Program, execution: &Execution) -> Observation {
        record::observe(files, program, execution)
    }

    fn repair(&self, files: &dyn Files, snippet: &Snippet, execution: &Execution) -> Option<Snippet> {
        complete::repair(files, snippet, &record::undefined_names(execution))
    }

    fn notation(&self) -> &'static dyn Notation {
        &Self
    }

    fn probe(&self, files: &dyn Files, snippet: &Snippet, ask: &ProbeRequest) -> Program {
        match probe::is_whole_file(snippet) {
            true => self.program(files, &super::probe::echoing(snippet), &ask.drive()),
            false => probe::program(files, snippet, ask),
        }
    }

    fn read_probe(&self, files: &dyn Files, snippet: &Snippet, program: &Program, execution: &Execution) -> Probe {
        match probe::is_whole_file(snippet) {
            true => super::probe::read(snippet, execution, self.observe(files, program, execution)),
            false => probe::read(files, snippet, execution),
        }
    }
}
