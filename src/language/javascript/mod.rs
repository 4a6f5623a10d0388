//! JavaScript and TypeScript projects, on Node.

mod customs;
mod detect;
mod installer;
mod linked;
mod mentions;
mod notation;
mod observe;
mod output;
mod package;
mod portable;
mod program;
mod regression;
mod roll;
mod setup;
mod syntax;
#[cfg(test)]
mod tests;
mod typescript;

use super::LanguageId;
use super::{
    Drive, Execution, Files, ImageChoice, Language, Printed, Program, Project, Setup, SetupRequest, Snippet, Tools,
};
use super::{Notation, Portable, PortableRequest, Probe, ProbeRequest, probe};
use crate::verdict::Observation;
use package::Packages;

pub struct JavaScript;

impl Language for JavaScript {
    fn id(&self) -> LanguageId {
        LanguageId::JavaScript
    }

    fn detect(&self, files: &dyn Files) -> Option<Project> {
        files.has("package.json").then(|| detect::project(self.id(), files, &Packages::read(files)))
    }

    fn image(&self, files: &dyn Files, reported: Option<&str>) -> ImageChoice {
        detect::image(files, &Packages::read(files), reported, None)
    }

    fn image_on(&self, files: &dyn Files, reported: Option<&str>, day: jiff::civil::Date) -> ImageChoice {
        detect::image(files, &Packages::read(files), reported, Some(day))
    }

    fn tests_in(&self, project: &Project, paths: &[String]) -> Option<String> {
        let takes_paths = project.tools.iter().any(|tool| ["jest", "vitest", "mocha"].contains(&tool.as_str()));
        let paths: Vec<String> = paths.iter().map(|path| crate::config::quote(&format!("./{path}"))).collect();
        Some(format!("{} -- {}", project.tests.as_ref().filter(|_| takes_paths)?, paths.join(" ")))
    }

    fn setup(&self, files: &dyn Files, request: &SetupRequest) -> Setup {
        setup::plan(files, &Packages::read(files), request)
    }

    fn portable(&self, files: &dyn Files, request: &PortableRequest) -> Portable {
        portable::plan(files, &Packages::read(files), request)
    }

    fn tools(&self) -> Tools {
        Tools {
            registries: &["registry.npmjs.org", "registry.yarnpkg.com", "repo.yarnpkg.com"],
            // Starting npm to ask for its version takes longer than most attempts.
            versions: vec![("node", "node --version"), ("typescript", include_str!("typescript-version.sh"))],
            packages: include_str!("packages.sh"),
        }
    }

    fn read_output(&self, text: &str) -> Printed {
        output::read(text)
    }

    fn program(&self, files: &dyn Files, snippet: &Snippet, drive: &Drive) -> Program {
        program::assemble(files, &Packages::read(files), snippet, drive, false)
    }

    fn observe(&self, files: &dyn Files, program: &Program, execution: &Execution) -> Observation {
        observe::observation(files, program, execution)
    }

    fn repair(&self, _files: &dyn Files, snippet: &Snippet, execution: &Execution) -> Option<Snippet> {
        observe::repaired(snippet, execution)
    }

    fn notation(&self) -> &'static dyn Notation {
        &Self
    }

    fn probe(&self, files: &dyn Files, snippet: &Snippet, ask: &ProbeRequest) -> Program {
        program::assemble(files, &Packages::read(files), &probe::echoing(snippet), &ask.drive(), true)
    }

    fn read_probe(&self, files: &dyn Files, snippet: &Snippet, program: &Program, execution: &Execution) -> Probe {
        let mut probe = probe::read(snippet, execution, self.observe(files, program, execution));
        observe::add_forms(&mut probe, snippet, execution);
        probe
    }
}
