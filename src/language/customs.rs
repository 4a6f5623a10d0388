//! What the rest of ReproForge asks of a language: how its files are laid out, and what its commands mean.

use std::collections::BTreeSet;

use regex::Regex;
use serde_json::Value;

use super::linked::{Dependent, Playground};
use super::mentions::Mentions;
use super::parts::Grammar;
use super::roll::Roll;
use super::tables::TableForm;
use super::{Files, LANGUAGES, Project};
use crate::verdict::Frame;

type Words = &'static [&'static str];

/// A language's plain facts. A list of patterns holds alternatives of a regular expression.
pub struct Conventions {
    /// See [`super::LanguageId::name`].
    pub name: &'static str,
    /// For people.
    pub title: &'static str,
    /// Of its source files.
    pub endings: Words,
    pub grammars: &'static [Grammar],
    pub mentions: &'static Mentions,

    /// The kinds of node whose children are arguments or elements.
    pub list_nodes: Words,
    /// The kinds of node whose children are statements.
    pub body_nodes: Words,
    /// How the statements start that print.
    pub prints: Words,
    /// How a value is shown as at a prompt, unless the completion of a snippet does that.
    pub echo: Option<Echo>,
    pub tables: Option<TableForm>,

    /// Whether a source file is the product, where the names of its folders would mislead, as `com/example` does.
    pub is_product: Option<fn(&str) -> bool>,
    pub manifests: Words,
    /// Patterns for the names of other files that its build reads.
    pub build_files: Words,
    /// Patterns for the names of tests, and of the files that tell a runner what to do with them.
    pub test_files: Words,
    /// Files that a runner reads for all the tests in their folder and below.
    pub shared_test_files: Words,
    /// A file that makes its folder a package.
    pub package_markers: Words,
    /// What the path of an import may lack of its file's.
    pub module_endings: Words,
    /// The ending of a file that is a whole package.
    pub one_file_packages: Words,
    /// Paths that a reporter's own program is as likely to have as the project.
    pub usual_paths: Words,
    /// The names of the folders that dependencies are installed in.
    pub dependency_folders: Words,
    /// Those of them that set-up puts into the checkout.
    pub installed_in_checkout: Words,
    /// Parts of the paths at which the runtime and downloaded packages lie.
    pub foreign_paths: Words,
    /// How the paths of its drivers end, if they print no runner's summary and record their end after the tests.
    pub counting_drivers: Words,

    /// The programs that open a prompt when they get no script.
    pub prompts: Words,
    /// The words before a file that run it.
    pub interpreters: Words,
    /// The programs that run a file of the project as it is.
    pub script_programs: Words,
    /// Patterns for the programs that say so in a shell's words when their script is missing.
    pub missing_script_programs: Words,
    /// The programs that run tests when `test` or `--test` follows.
    pub test_tools: Words,
    /// The test runners whose output is read.
    pub test_runners: Words,
    /// Other runners, and other names of those.
    pub other_test_runners: Words,
    /// Patterns for the start of a plain call of a test runner.
    pub test_calls: Words,
    /// Patterns for the commands that only build or install.
    pub builds: Words,
    /// Each command that compiles and then runs, and the same with nothing run.
    pub compiled_runs: &'static [(&'static str, &'static str)],
    /// Patterns for the words of a command that checks types.
    pub type_checkers: Words,
    /// Patterns for `grep -E`, for the lines of output that [`Customs::read_roll`] needs.
    pub roll_lines: Words,

    /// Patterns for the first line of one of its traces, where the reader's own do not find it.
    pub trace_starts: Words,
    /// Patterns for the start of an assertion, likewise.
    pub assertions: Words,

    /// Patterns for the functions that end the process.
    pub exits: Words,
    /// Patterns for code that catches or silences errors.
    pub catches: Words,
    /// Patterns for code that draws on chance or on the clock.
    pub chances: Words,
    /// Patterns for code that looks at who called or started it.
    pub introspections: Words,
}

pub struct Echo {
    pub opening: &'static str,
    pub closing: &'static str,
    /// What makes a last expression a statement.
    pub terminator: &'static str,
}

impl Conventions {
    /// For the lists in which a language has nothing.
    pub(super) const NONE: Self = Self {
        name: "",
        title: "",
        endings: &[],
        grammars: &[],
        mentions: &Mentions::NONE,
        list_nodes: &[],
        body_nodes: &[],
        prints: &[],
        echo: None,
        tables: None,
        is_product: None,
        manifests: &[],
        build_files: &[],
        test_files: &[],
        shared_test_files: &[],
        package_markers: &[],
        module_endings: &[],
        one_file_packages: &[],
        usual_paths: &[],
        dependency_folders: &[],
        installed_in_checkout: &[],
        foreign_paths: &[],
        counting_drivers: &[],
        prompts: &[],
        interpreters: &[],
        script_programs: &[],
        missing_script_programs: &[],
        test_tools: &[],
        test_runners: &[],
        other_test_runners: &[],
        test_calls: &[],
        builds: &[],
        compiled_runs: &[],
        type_checkers: &[],
        roll_lines: &[],
        trace_starts: &[],
        assertions: &[],
        exits: &[],
        catches: &[],
        chances: &[],
        introspections: &[],
    };
}

/// One list of every language, for a path or a command whose language is not known.
pub fn of_all<T: Copy + 'static>(list: impl Fn(&Conventions) -> &'static [T]) -> impl Iterator<Item = T> {
    LANGUAGES.iter().flat_map(move |language| list(language.conventions())).copied()
}

pub fn any_has(list: impl Fn(&Conventions) -> Words, word: &str) -> bool {
    of_all(list).any(|known| known == word)
}

/// What a file's language says of it, if that has a rule. See [`Conventions::is_product`].
pub fn is_product(path: &str) -> Option<bool> {
    Some(super::LanguageId::of_path(path)?.get().conventions().is_product?(path))
}

/// The patterns of every language as one. With none, it matches nothing.
pub fn any_of(patterns: impl Fn(&Conventions) -> Words) -> String {
    let all: Vec<&str> = of_all(patterns).collect();
    if all.is_empty() { r"(?:\z.)".into() } else { format!("(?:{})", all.join("|")) }
}

/// The part of [`super::Language`] that has nothing to do with running a snippet.
pub trait Customs {
    fn conventions(&self) -> &'static Conventions;

    /// The shell line that installs one version of a package.
    fn pin_line(&self, package: &str, version: &str) -> String;

    /// What an address holds, if it is one of this language's playground.
    fn playground(&self, _address: &url::Url) -> Option<Playground> {
        None
    }

    /// How a `linked` project, which will lie in `folder`, is made to use the checkout. With `None`, only the
    /// checkout's own commands are run on its files.
    fn dependent(&self, _linked: &dyn Files, _checkout: &dyn Files, _folder: &str) -> Option<Dependent> {
        None
    }

    /// The repair that gives a snippet these arguments, which are a list of strings.
    fn arguments_repair(&self, _arguments: &Value) -> Option<String> {
        None
    }

    /// The names that a source file gives to its users, where a keyword does not stand before each.
    fn definitions<'a>(&self, _source: &'a str) -> Vec<&'a str> {
        Vec::new()
    }

    /// The project's file for one of its frames, where the printed path is not enough to find it.
    fn source_of(&self, _files: &dyn Files, _frame: &Frame) -> Option<String> {
        None
    }

    /// The modules that code imports, as paths that may lack their ending.
    fn imports(&self, _code: &str) -> Vec<String> {
        Vec::new()
    }

    /// The name by which a manifest would ship this file as a module.
    fn module_name(&self, _path: &str) -> Option<String> {
        None
    }

    /// The paths that a `word` of a command may stand for, going by the word `before` it.
    fn spellings(&self, _before: &str, _word: &str, _runs_tests: bool) -> Vec<String> {
        Vec::new()
    }

    /// The name and the line of the manifest's script that a command starts.
    fn named_script(&self, _files: &dyn Files, _words: &[&str]) -> Option<(String, String)> {
        None
    }

    /// Whether a file is the project's own source, where the language has a rule for that. `is_entry_point` is asked
    /// about a name.
    fn is_own_source(&self, _files: &dyn Files, _path: &str, _is_entry_point: &dyn Fn(&str) -> bool) -> Option<bool> {
        None
    }

    /// Whether the runtime runs this file by itself before any program.
    fn is_start_up_hook(&self, _path: &str) -> bool {
        false
    }

    /// For a file that holds both the project's code and a part of a reproducer: its text with the fix, but with that
    /// part as it was. `None` if the fix leaves that part alone.
    fn with_reproducer_restored(&self, _file: &FixedFile) -> Option<String> {
        None
    }

    /// Shell code that has its test runners go through every test and name each. `$roll` is a folder for its files,
    /// whose `bin` comes first on the path, and `$roll_command` is the line that will run.
    fn roll_hook(&self) -> String;

    /// Adds the tests that its runners print, where they get no hook that writes them down.
    fn read_roll(&self, _lines: &[&str], _roll: &mut Roll) {}

    /// What in an agent's script can replace the project's code, run other code, or forge a stack.
    fn forgery(&self) -> &'static Regex;

    /// Whether [`Customs::forgery`] must look into comments too.
    fn comments_can_forge(&self) -> bool {
        true
    }

    /// Whether code loads a file of the project without naming its package.
    fn imports_by_path(&self, _code: &str) -> bool {
        false
    }

    /// Whether a call runs the project's own program and nothing else, if it is one of this language's tools that has
    /// rules of its own. The files in `foreign_folder` are not the project's.
    fn runs_the_project(&self, _words: &[&str], _projects: &[Project], _foreign_folder: &str) -> Option<bool> {
        None
    }
}

/// A file that a fix changes, and what the reproducer runs.
pub struct FixedFile<'a> {
    pub path: &'a str,
    pub before: &'a dyn Files,
    pub after: &'a dyn Files,
    /// The manifest's scripts.
    pub scripts: &'a BTreeSet<String>,
    pub runs_tests: bool,
}

impl FixedFile<'_> {
    pub(super) fn name(&self) -> &str {
        self.path.rsplit('/').next().unwrap_or_default()
    }
}
