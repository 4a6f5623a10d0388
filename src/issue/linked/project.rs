//! A reporter's own project, made to run against the checkout.

use super::{Linked, is_paperwork, steps};
use crate::config::quote;
use crate::issue::blocks::{Classified, Content};
use crate::issue::codebase::{Codebase, is_source};
use crate::issue::reading::{Folder, Hypothesis, Statement};
use crate::issue::{Cue, Page, installs};
use crate::language::{self, Dependent, Files, MemoryFiles, TextFile, any_has};

/// Looking for a file's lines in all of the project's source is slow.
const MAX_COMPARED_FILES: usize = 50;
const LEAST_COPIED_LINES: usize = 12;
const MAX_GUESSES: usize = 3;

pub struct LinkedProject<'a> {
    pub(super) linked: &'a Linked,
    pub(super) files: Vec<TextFile>,
    /// `None` if its own code cannot be made to use the checkout.
    pub(super) dependent: Option<Dependent>,
    /// It is a fork of the project. The files that it adds are run in the checkout.
    is_fork: bool,
    repairs: Vec<String>,
}

impl<'a> LinkedProject<'a> {
    /// The first that has to do with this project.
    pub fn of(all: &'a [Linked], codebase: &Codebase) -> Option<Self> {
        all.iter().filter(|linked| linked.is_project()).find_map(|linked| Self::new(linked, codebase))
    }

    fn new(linked: &'a Linked, codebase: &Codebase) -> Option<Self> {
        let (checkout, mut compared) = (codebase.files()?, 0);
        let is_fork = language::detect(&view(&linked.files))
            .iter()
            .any(|one| one.name.as_ref().is_some_and(|name| codebase.names().first() == Some(name)));
        let is_copy = |file: &TextFile| {
            let parts: Vec<&str> = file.path.split('/').collect();
            let (name, folders) = parts.split_last().unwrap_or((&"", &[]));
            let is_named = |part: &str| {
                codebase.is_named(part)
                    || part.rsplit_once('-').is_some_and(|(name, version)| {
                        codebase.is_named(name) && version.starts_with(|first: char| first.is_ascii_digit())
                    })
            };
            let is_code = is_source(name);
            let is_long = is_code && file.text.lines().nth(LEAST_COPIED_LINES).is_some();
            compared += usize::from(is_long);
            folders.iter().any(|folder| is_named(folder))
                || is_code
                    && is_named(name.trim_end_matches(|c| c != '.').trim_end_matches('.').trim_end_matches(".min"))
                || is_long && compared <= MAX_COMPARED_FILES && codebase.holds(&file.text)
        };
        let wanted =
            linked.files.iter().filter(|file| !is_paperwork(&file.path) && !is_for_another_machine(&file.path));
        let added = wanted.filter(|file| !is_fork || !checkout.has(file.name()));
        let (copies, mut files): (Vec<TextFile>, Vec<TextFile>) = added.cloned().partition(is_copy);
        let mut repairs: Vec<String> = copies
            .first()
            .map(|copy| format!("Left out the link's own copy of the project, such as {}", copy.path))
            .into_iter()
            .collect();
        let dependent = codebase.languages().find_map(|one| one.dependent(&view(&files), checkout, Folder::PATH));
        for file in &mut files {
            if let Some(manifest) = dependent.iter().flat_map(|one| &one.manifests).find(|one| one.path == file.path) {
                repairs.push(format!("Pointed {} at the checkout", file.path));
                file.text.clone_from(&manifest.text);
            } else if let Some(text) = without_installs(file) {
                repairs.push(format!("Left out the lines of {} that install", file.path));
                file.text = text;
            }
        }
        (!files.is_empty()).then_some(Self { linked, files, dependent, is_fork, repairs })
    }

    pub fn packages(&self) -> &[String] {
        self.dependent.as_ref().filter(|_| !self.is_fork).map_or(&[], |dependent| &dependent.packages)
    }

    /// Whether any of its own code could reach the project.
    pub(super) fn names_project(&self, codebase: &Codebase) -> bool {
        self.files.iter().any(|file| !file.is_encoded() && codebase.is_named_in(&file.text))
    }

    pub fn hypotheses(&self, page: &Page) -> Vec<Hypothesis> {
        let with = |(statements, lacks): (Vec<Statement>, Option<String>)| {
            self.around(page, Hypothesis { statements, lacks, ..Hypothesis::default() })
        };
        steps::find(page, self).into_iter().take(MAX_GUESSES).map(with).collect()
    }

    /// The same steps, within this project.
    pub fn around(&self, page: &Page, given: Hypothesis) -> Hypothesis {
        let squeezed = |text: &str| text.split_whitespace().collect::<String>();
        let texts: Vec<String> = self.files.iter().map(|file| squeezed(&file.text)).collect();
        let is_shown = |text: &str| texts.iter().any(|own| own.contains(&squeezed(text)));
        let is_input = |one: &&Classified| matches!(one.content, Content::Script { .. }) || one.cue == Cue::Input;
        let (shown, others): (Vec<_>, Vec<_>) =
            page.blocks.iter().filter(is_input).partition(|one| is_shown(&one.block.text));
        let left_out = others.iter().find(|one| !given.file_blocks.contains(&one.block.spot()));
        let lacks = (left_out
            .map(|one| format!("the linked project was run without the block at {}", one.block.place())))
        .or(self.is_fork.then(|| "the link is a copy of the project, and only its new files were used".into()));
        let scripts = self.files.iter().filter(|file| file.text.starts_with("#!"));
        let top = if self.is_fork { "." } else { Folder::PATH };
        let runnable = scripts.map(|file| format!("chmod +x {}", quote(&format!("{top}/{}", file.path))));
        let binding = self.dependent.iter().flat_map(|one| one.binding.clone()).chain(runnable).collect();
        let is_new = |file: &&TextFile| self.files.iter().all(|own| own.path != file.path);
        Hypothesis {
            files: self.files.iter().chain(given.files.iter().filter(is_new)).cloned().collect(),
            file_blocks: shown.iter().map(|one| one.block.spot()).chain(given.file_blocks).collect(),
            lacks: given.lacks.or(lacks),
            folder: (!self.is_fork).then(|| Folder { binding, ..Folder::default() }),
            repairs: self.repairs.clone(),
            ..given
        }
    }
}

fn view(files: &[TextFile]) -> impl Files + use<> {
    let texts = files.iter().map(|file| (file.path.as_str(), file.text.trim_start_matches('\u{feff}')));
    MemoryFiles::new(&texts.collect::<Vec<_>>())
}

/// Locks, registries and toolchains would bring in a release of the project, or a download. And only the project's own
/// maintainers configure ReproForge.
fn is_for_another_machine(path: &str) -> bool {
    let is_installed = path.split('/').any(|part| any_has(|one| one.dependency_folders, part));
    is_installed
        || pattern!(
            r"(?i)(?:^|/)(?:\.reproforge\.ya?ml|[^/]*\.lock|[^/]*-lock\.\w+|\w+\.(?:sum|work)|\.(?:npm|yarn)rc[.\w]*|\w+-toolchain[.\w]*)$",
            r"|(?:^|/)(?:\.cargo|\.github|vendor)/"
        )
        .is_match(path)
}

/// A shell script without what makes the reporter's environment, if it has any of that.
fn without_installs(file: &TextFile) -> Option<String> {
    let prepares = |line: &str| {
        !line.contains(['&', ';', '\\', '#'])
            && (installs::is_install(line.trim()) || pattern!(r"venv\b").is_match(line))
    };
    let line = |line| if prepares(line) { ":\n" } else { line };
    Some(file).filter(|file| file.path.ends_with(".sh") && file.text.lines().any(prepares))?;
    Some(file.text.split_inclusive('\n').map(line).collect())
}
