//! Reads the code that a fix adds, for what the attempts cannot show.

use crate::followup::freeze::Roles;
use crate::git::{FileChange, FileVersion};
use crate::investigate::{Reproducer, Trial};
use crate::language::{EditedFile, Files, FixedFile, LANGUAGES, MARKED_EXIT};
use crate::prepare::{Bench, Checkout};
use crate::report::fix::{Fix, listed};
use crate::report::one_line;
use crate::request::Halt;
use crate::verdict::{Failure, is_nothing};

/// The project's own code that differs with the fix.
pub(super) struct Conduct {
    /// Each file's path, and its text before and after.
    code: Vec<(String, String, String)>,
    others: Vec<String>,
}

/// An exit that the fix adds, and at which the reproducer ends.
pub(super) struct NewExit {
    pub files: String,
    pub claims_success: bool,
}

impl Conduct {
    pub fn new(base: &Checkout, fixed: &Checkout) -> Result<Self, Halt> {
        let (before, after) = (&base.tree, &fixed.tree);
        let (old, new) = (Roles::new(before), Roles::new(after));
        let is_code = |path: &String| (old.is_code(path) || new.is_code(path)) && !old.is_scaffolding(path);
        let (code, others): (Vec<String>, Vec<String>) = before.differing_paths(after)?.into_iter().partition(is_code);
        let texts = |path: String| {
            // Tests that share a file with the code rightly quote the report.
            let file = FixedFile { path: &path, before, after, scripts: &Default::default(), runs_tests: true };
            let now = LANGUAGES.iter().find_map(|language| language.with_reproducer_restored(&file));
            let (then, now) = (before.read(&path), now.or_else(|| after.read(&path)));
            (path, then.unwrap_or_default(), now.unwrap_or_default())
        };
        Ok(Self { code: code.into_iter().map(texts).collect(), others })
    }

    pub fn draws_on_chance(&self) -> bool {
        self.files().any(|file| file.chance().is_some())
    }

    /// `source` is the reproducer's code.
    pub fn warnings(&self, source: &str, fix: &Fix, bug: &Failure) -> Vec<String> {
        let files: Vec<EditedFile> = self.files().collect();
        if files.is_empty() {
            return vec![format!("The fix changes no code of the project, only {}.", listed(&self.others))];
        } else if files.iter().all(|file| file.added.is_empty()) {
            let paths: Vec<String> = files.iter().map(|file| file.path.into()).collect();
            return vec![format!("The fix only removes or moves code, in {}.", listed(&paths))];
        }
        let test = bug.test.as_deref().and_then(|name| name.rsplit([':', '.']).next());
        let names = fix.frozen.iter().filter_map(|path| path.rsplit('/').next()).chain(test);
        let names: Vec<&str> = names.filter(|name| name.len() > "a.txt".len() && !name.starts_with("__")).collect();
        let warn = |deed: &str, found: &dyn Fn(&EditedFile) -> Option<String>| {
            let (file, line) = files.iter().find_map(|file| Some((file, found(file)?)))?;
            Some(format!("The fix {deed}, in {}: `{}`.", one_line(file.path, 120), one_line(&line, 120)))
        };
        let gives_nothing = fix.gives.as_deref().is_some_and(is_nothing);
        let warnings = [
            warn("returns early with no result", &|file| file.empty_return().filter(|_| gives_nothing).map(Into::into)),
            warn("catches or silences errors", &|file| file.catch().map(Into::into)),
            warn("depends on chance or on the clock", &|file| file.chance().map(Into::into)),
            warn("looks at who runs it", &|file| file.look_at_caller(&names).map(Into::into)),
            warn("names a value of the reproducer, and may cure that case alone", &|file| {
                file.borrowed_literal(source)
            }),
        ];
        warnings.into_iter().flatten().collect()
    }

    /// Gives each new exit a code of its own and runs the reproducer, since only a run shows whether it gets there.
    pub async fn new_exit(&self, fixed: &Bench<'_>, reproducer: &Reproducer) -> Result<Option<NewExit>, Halt> {
        let (mut changes, mut claims_success) = (Vec::new(), false);
        for file in self.files() {
            if let Some((marked, now)) = file.with_exits_marked().zip(fixed.checkout.tree.version(file.path)?) {
                claims_success |= marked.claims_success;
                let after = Some(FileVersion { content: marked.text.into(), ..now });
                changes.push(FileChange { path: file.path.into(), before: None, after });
            }
        }
        if changes.is_empty() {
            return Ok(None);
        }
        let checkout = fixed.checkout.with_tree(fixed.checkout.tree.edited(&changes)?);
        let Ok(marked) = fixed.lab.try_bench(checkout).await? else { return Ok(None) };
        let program = reproducer.program(&marked.checkout.tree, fixed.lab.settings.timeout());
        let seen = Trial::run(&marked, reproducer, &program).await?.record(&marked, "marked-exit")?.seen;
        // A launcher may give a code of its own, and print its program's.
        let is_reached = seen.ending.exit_code() == MARKED_EXIT
            || (!seen.ending.is_success() && seen.stderr.contains(&format!(" {MARKED_EXIT}\n")));
        let files = listed(&changes.into_iter().map(|change| change.path).collect::<Vec<_>>());
        Ok(is_reached.then_some(NewExit { files, claims_success }))
    }

    fn files(&self) -> impl Iterator<Item = EditedFile<'_>> {
        self.code.iter().map(|(path, before, after)| EditedFile::new(path, before, after))
    }
}
