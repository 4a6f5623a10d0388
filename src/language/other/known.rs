//! Languages that are not built in, and the `snippet` to propose for each.

use crate::config::SnippetRunner;
use crate::language::{Files, LANGUAGES, LanguageId};

pub struct Known {
    pub title: &'static str,
    /// The first is that of a script.
    endings: &'static [&'static str],
    run: &'static str,
    pub image: Option<&'static str>,
}

const fn known(title: &'static str, endings: &'static [&'static str], run: &'static str) -> Known {
    Known { title, endings, run, image: None }
}

const KNOWN: [Known; 16] = [
    Known { image: Some("ruby:3.4"), ..known("Ruby", &["rb"], "ruby -Ilib {file}") },
    Known { image: Some("php:8.4-cli"), ..known("PHP", &["php"], "php {file}") },
    Known { image: Some("perl:5.40"), ..known("Perl", &["pl", "pm"], "perl -Ilib {file}") },
    known("Lua", &["lua"], "lua {file}"),
    known("Elixir", &["exs", "ex"], "mix run {file}"),
    known("Erlang", &["erl"], "escript {file}"),
    known("Haskell", &["hs"], "runghc -isrc {file}"),
    known("Julia", &["jl"], "julia --project {file}"),
    known("R", &["R"], "Rscript {file}"),
    known("Kotlin", &["kts", "kt"], "kotlin {file}"),
    known("Scala", &["scala"], "scala {file}"),
    known("Clojure", &["clj"], "clojure -M {file}"),
    known("C#", &["cs"], "dotnet run {file}"),
    known("Swift", &["swift"], "swift {file}"),
    known("Dart", &["dart"], "dart run {file}"),
    known("Tcl", &["tcl"], "tclsh {file}"),
];

/// Those of them that are no usual name of a member, as `matrix.R` is.
pub const ENDINGS: &[&str] = &[
    "rb", "php", "pl", "pm", "lua", "exs", "ex", "erl", "hs", "jl", "kt", "scala", "clj", "cs", "swift", "dart", "tcl",
];

pub struct UnknownLanguage {
    pub title: &'static str,
    pub runner: SnippetRunner,
    pub image: Option<&'static str>,
    pub tests: Option<String>,
}

fn count(files: &dyn Files, language: &Known) -> usize {
    files
        .paths()
        .iter()
        .filter_map(|path| path.rsplit_once('.'))
        .filter(|(_, ending)| language.endings.contains(ending))
        .count()
}

pub fn most_used(files: &dyn Files) -> Option<&'static Known> {
    KNOWN.iter().filter(|language| count(files, language) > 0).max_by_key(|language| count(files, language))
}

/// The language that the project is mainly written in, if it is none of those that are built in.
pub fn unknown_language(files: &dyn Files) -> Option<UnknownLanguage> {
    let language = most_used(files)?;
    let built_in = LANGUAGES.iter().map(|one| one.id()).filter(|&id| id != LanguageId::Other);
    if built_in.map(|id| id.count_in(files)).any(|other| other >= count(files, language)) {
        return None;
    }
    let has_folder = |folder: &str| files.paths().iter().any(|path| path.starts_with(folder));
    // Reporters leave out the line that loads the library.
    let libraries = files.paths().iter().filter_map(|path| pattern!(r"^lib/([\w-]+)\.rb$").captures(path));
    let (run, tests) = match (language.title, &libraries.collect::<Vec<_>>()[..]) {
        ("Ruby", libraries) => (
            if let [only] = libraries { format!("ruby -Ilib -r{} {{file}}", &only[1]) } else { language.run.into() },
            if has_folder("spec/") { Some("rspec") } else { files.has("Rakefile").then_some("rake test") },
        ),
        ("PHP", _) if files.has("composer.json") => {
            ("php -d auto_prepend_file=vendor/autoload.php {file}".into(), None)
        }
        ("Perl", _) => (language.run.into(), has_folder("t/").then_some("prove -l")),
        _ => (language.run.into(), None),
    };
    let runner = SnippetRunner { extension: language.endings[0].into(), run };
    Some(UnknownLanguage { title: language.title, runner, image: language.image, tests: tests.map(Into::into) })
}
