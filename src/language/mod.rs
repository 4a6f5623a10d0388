//! What ReproForge knows about each language: how to find a project, set it up, run a snippet and read a failure.

mod braced;
mod c;
mod commands;
mod conduct;
mod customs;
mod files;
mod go;
mod id;
mod java;
mod javascript;
mod junit;
mod linked;
mod mentions;
mod native;
mod nested;
mod node;
mod notation;
mod observe;
mod origin;
mod other;
pub mod parts;
mod portable;
mod probe;
mod project;
mod python;
pub mod regression;
mod roll;
mod rust;
mod settings;
mod snippet;
mod tables;
mod version;

pub use commands::{calls_test_runner, checks_types, compiling, only_builds};
pub use conduct::{EditedFile, MARKED_EXIT};
pub use customs::{Customs, FixedFile, any_has, any_of, is_product, of_all};
pub use files::{Files, MemoryFiles};
pub use id::{LANGUAGES, LanguageId};
pub use linked::{Dependent, Playground, split_served};
pub use mentions::{OTHER_RUNTIMES, is_plausible};
pub use native::lacking_build_tool;
pub use nested::package_elsewhere;
pub use notation::{Notation, Piece, PieceKind, Tool, TypedCommand};
pub use observe::{CommandOutput, Execution, Printed, observe_shell, read_output};
pub use origin::{locate_observed, locate_reported};
pub use other::{UnknownLanguage, configured_project, unknown_language};
pub use portable::{Portable, PortableRequest, quoted};
pub use probe::{Chain, Channel, Effect, Form, Latent, Probe, ProbeRequest, Supplied};
pub use project::{Dating, ImageChoice, Installs, Project, Setup, SetupRequest, Tools};
pub use roll::{Roll, TestState};
pub use snippet::{Cell, Drive, ENCODED, Program, Snippet, Surroundings, TextFile};
pub use tables::{TableTest, fitting as fitting_tables};

use crate::verdict::Observation;

/// Where the checkout is in every container, and the working directory of every command.
pub const WORKSPACE: &str = "/workspace";
/// Writable and outside the checkout, for languages whose [`Setup`] asks for it. It keeps what set-up left there.
pub const CACHE: &str = "/cache";
/// A set-up step that is sure to have left the root file system alone may add a dot to this file. If all do, nothing
/// searches the image for changes.
pub const ROOT_UNTOUCHED: &str = "/tmp/.reproforge-untouched";
/// The folder of the workspace for the reproducer and its driver. It is left out of patches.
pub const REPRODUCER_DIR: &str = "_reproforge";
/// The variable that names the file in which a driver records what it saw.
pub const RECORD_VARIABLE: &str = "REPROFORGE_RECORD";

/// The projects at the root of the tree, one for each language found. One that has nearly all the source comes first.
pub fn detect(files: &dyn Files) -> Vec<Project> {
    let mut projects: Vec<Project> = LANGUAGES.iter().filter_map(|language| language.detect(files)).collect();
    let count = |project: &Project| project.language.count_in(files);
    let (all, most) = (projects.iter().map(count).sum::<usize>(), projects.iter().map(count).max().unwrap_or(0));
    // Many projects keep a few scripts in another language.
    let has_manifest =
        |project: &Project| project.language.get().conventions().manifests.iter().any(|name| files.has(name));
    projects
        .retain(|project| project.name.is_some() || has_manifest(project) || 2 * count(project) > most || most == 0);
    projects.sort_by_cached_key(|project| 5 * count(project) < 4 * all);
    projects
}

pub trait Language: Customs + regression::WritesTests + Sync {
    fn id(&self) -> LanguageId;

    fn detect(&self, files: &dyn Files) -> Option<Project>;

    /// The official image: at the reporter's runtime version if the project supports it, else at the repository's own
    /// pin, else at a default. `reported` is a stranger's text, of which only a version number may be used.
    fn image(&self, files: &dyn Files, reported: Option<&str>) -> ImageChoice;

    /// The same, with a default that was current on that day.
    fn image_on(&self, files: &dyn Files, reported: Option<&str>, _day: jiff::civil::Date) -> ImageChoice {
        self.image(files, reported)
    }

    /// The shell line that runs only the tests in these files, if the project's runner can be told.
    fn tests_in(&self, _project: &Project, _paths: &[String]) -> Option<String> {
        None
    }

    fn setup(&self, files: &dyn Files, request: &SetupRequest) -> Setup;

    /// The set-up of a kit's script.
    fn portable(&self, files: &dyn Files, request: &PortableRequest) -> Portable;

    fn tools(&self) -> Tools;

    /// Where its registries send large downloads. Anyone can store files there, so these are open only while its
    /// own installer fetches the dependencies, which must then run none of their code.
    fn download_hosts(&self) -> &'static [&'static str] {
        &[]
    }

    /// The variable that seeds what its runtime otherwise draws at each start, if there is one.
    fn seed_variable(&self) -> Option<&'static str> {
        None
    }

    /// Finds this language's traces, test results and compiler errors in any text, a report's too. Frames come back
    /// as printed, with no origin.
    fn read_output(&self, text: &str) -> Printed;

    /// Completes a snippet and puts it under the driver.
    fn program(&self, files: &dyn Files, snippet: &Snippet, drive: &Drive) -> Program;

    /// What a run of [`Language::program`] showed, with the origin of each frame.
    fn observe(&self, files: &dyn Files, program: &Program, execution: &Execution) -> Observation;

    /// The snippet with more `repairs`, when the errors of its build or run say what it lacks.
    fn repair(&self, files: &dyn Files, snippet: &Snippet, execution: &Execution) -> Option<Snippet>;

    fn notation(&self) -> &'static dyn Notation;

    /// A program that shows what each cell does. A cell is one statement, and an empty one does nothing.
    fn probe(&self, files: &dyn Files, snippet: &Snippet, ask: &ProbeRequest) -> Program {
        self.program(files, &probe::echoing(snippet), &ask.drive())
    }

    /// What a run of [`Language::probe`] showed, with one step for each cell.
    fn read_probe(&self, files: &dyn Files, snippet: &Snippet, program: &Program, execution: &Execution) -> Probe {
        probe::read(snippet, execution, self.observe(files, program, execution))
    }
}
