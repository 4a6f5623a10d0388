//! Java: Maven, Gradle or a JDK alone, traces and test runners, and snippets under a driver.

mod complete;
mod customs;
mod detect;
mod imports;
mod notation;
mod output;
mod program;
mod record;
mod regression;
mod setup;
mod stand_ins;
#[cfg(test)]
mod tests;

use super::{Drive, Execution, Files, ImageChoice, Language, LanguageId, Printed, Program, Project};
use super::{Notation, Portable, PortableRequest, Setup, SetupRequest, Snippet, Tools};
use crate::verdict::Observation;

pub struct Java;

impl Language for Java {
    fn id(&self) -> LanguageId {
        LanguageId::Java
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
        setup::portable(files, request)
    }

    fn tools(&self) -> Tools {
        Tools {
            registries: &[
                "repo.maven.apache.org",
                "repo1.maven.org",
                "plugins.gradle.org",
                "plugins-artifacts.gradle.org",
                "services.gradle.org",
            ],
            versions: vec![("java", "{ javac -version 2>&1; }")],
            packages: r#"echo "$CLASSPATH" | tr : '\n' | sed -n 's|.*/\([^/]*\)-\([0-9][^/]*\)\.jar$|\1 \2|p'"#,
        }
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
        program::repaired(files, snippet, execution)
    }

    fn notation(&self) -> &'static dyn Notation {
        &Self
    }
}
