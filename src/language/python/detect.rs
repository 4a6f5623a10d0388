//! Finds a Python project, its tools, its tests and its image.

use jiff::civil::Date;

use super::manifest::Manifest;
use super::requirement;
use crate::language::version::{Images, Pin, numbers};
use crate::language::{Files, ImageChoice, LanguageId, Project};

const MANIFESTS: [&str; 5] = ["pyproject.toml", "setup.py", "setup.cfg", "requirements.txt", "Pipfile"];
const OTHER_MANIFESTS: [&str; 3] = ["package.json", "Cargo.toml", "go.mod"];
const DEFAULT: &[u32] = &[3, 12];
/// The minor versions of Python 3 on which the driver runs and that have an official image.
const MINORS: std::ops::RangeInclusive<u32> = 6..=15;

pub fn project(files: &dyn Files) -> Option<Project> {
    let has_any = |names: &[&str]| names.iter().any(|name| files.has(name));
    if !files.paths().iter().any(|path| path.ends_with(".py")) {
        return None;
    }
    let manifest = Manifest::read(files);
    let packages = manifest.packages(files);
    // Projects in other languages keep a few scripts, and sometimes the requirements of those.
    let is_a_guest = has_any(&OTHER_MANIFESTS) || files.paths().iter().any(|path| path.ends_with(".go"));
    if is_a_guest && manifest.name.is_none() && (packages.is_empty() || !has_any(&MANIFESTS)) {
        return None;
    }
    let runner = test_runner(files);
    let scripts = manifest.scripts.iter().filter_map(|path| path.rsplit('/').next());
    let commands = manifest.entry_points.get("console_scripts").into_iter().flat_map(|points| points.keys());
    Some(Project {
        language: LanguageId::Python,
        name: manifest.name.clone(),
        tools: [Some(package_manager(files)), runner].into_iter().flatten().map(Into::into).collect(),
        packages,
        commands: commands.map(String::as_str).chain(scripts).map(Into::into).collect(),
        tests: runner.map(|runner| test_line(files, runner)),
        serve: super::server::detect(files),
        runner: None,
    })
}

fn package_manager(files: &dyn Files) -> &'static str {
    let pyproject = files.read("pyproject.toml").unwrap_or_default();
    let locked = ["uv", "poetry", "pdm"].into_iter().find(|tool| files.has(&format!("{tool}.lock")));
    let configured =
        ["poetry", "pdm", "uv", "hatch"].into_iter().find(|tool| pyproject.contains(&format!("[tool.{tool}")));
    locked.or(configured).unwrap_or(if files.has("Pipfile") { "pipenv" } else { "pip" })
}

fn test_files(files: &dyn Files) -> impl Iterator<Item = &String> {
    files.paths().iter().filter(|path| {
        let name = path.rsplit('/').next().unwrap_or_default();
        name.ends_with("_test.py") || (name.starts_with("test") && name.ends_with(".py"))
    })
}

/// `unittest` where the tests need no more, since every image has it.
pub fn test_runner(files: &dyn Files) -> Option<&'static str> {
    test_files(files).next()?;
    let mentions = |path: &str, word: &str| files.read(path).is_some_and(|text| text.contains(word));
    let configured =
        ["pyproject.toml", "setup.cfg", "tox.ini", "pytest.ini"].iter().any(|path| mentions(path, "pytest"));
    let needs_pytest =
        |path: &String| mentions(path, "pytest") || mentions(path, "\ndef test") || path.ends_with("_test.py");
    let classes = test_files(files).take(50).any(|path| mentions(path, "TestCase"));
    Some(if classes && !configured && !test_files(files).take(50).any(needs_pytest) { "unittest" } else { "pytest" })
}

fn test_line(files: &dyn Files, runner: &str) -> String {
    if runner == "pytest" {
        return "python3 -m pytest -q".into();
    }
    // Discovery does not enter a folder that is no package.
    let is_loose = |folder: &&str| {
        !files.has(&format!("{folder}/__init__.py"))
            && test_files(files).any(|path| path.starts_with(&format!("{folder}/")))
    };
    let start = ["tests", "test"].into_iter().find(is_loose).map(|folder| format!(" -s {folder}"));
    format!("python3 -m unittest discover{}", start.unwrap_or_default())
}

/// The newest that had been out for half a year, so that there were wheels for it. 3.8 came in October 2019.
fn minor_on(day: Date) -> u32 {
    let minor = day.year() - if day.month() >= 4 { 2012 } else { 2013 };
    u32::try_from(minor).unwrap_or(0).clamp(*MINORS.start(), DEFAULT[1])
}

pub fn image(files: &dyn Files, reported: Option<&str>, day: Option<Date>) -> ImageChoice {
    let manifest = Manifest::read(files);
    let constraint = requirement::clauses(manifest.python.as_deref().unwrap_or_default());
    let supported = |version: &[u32]| {
        let allowed = constraint.iter().any(|clauses| clauses.iter().all(|clause| allows(clause, version)));
        matches!(version, [3, minor] if MINORS.contains(minor)) && (allowed || constraint.is_empty())
    };
    let pinned = [".python-version", "runtime.txt"].into_iter().find_map(|file| {
        let version = numbers(&files.read(file)?)?;
        supported(version.get(..2)?).then_some(Pin { version, file })
    });
    let nearest = || {
        let usual = day.map_or(DEFAULT[1], minor_on);
        let minor = MINORS.filter(|&minor| supported(&[3, minor])).min_by_key(|minor| minor.abs_diff(usual))?;
        let file = if minor == usual { "the day of the dependencies" } else { "the project's manifest" };
        (minor != DEFAULT[1]).then(|| Pin { version: vec![3, minor], file })
    };
    // The slim images have no compiler.
    let template = if manifest.native { "python:{}" } else { "python:{}-slim" };
    Images { runtime: "Python", template, parts: 2, default: DEFAULT }.choose(
        reported,
        pinned.or_else(nearest),
        supported,
    )
}

/// Whether the latest release of a minor version meets the clause.
fn allows((operator, bound): &requirement::Clause, version: &[u32]) -> bool {
    let bound = numbers(bound).unwrap_or_default();
    let latest = [version, &[u32::MAX]].concat();
    let in_series = version.iter().zip(&bound).all(|(ours, theirs)| ours == theirs);
    match operator.as_str() {
        ">=" | ">" => latest > bound,
        "<" => latest < bound,
        "<=" => latest < bound || in_series,
        "!=" => !in_series || bound.len() > 2,
        "~=" if bound.len() < 3 => latest > bound,
        _ => in_series,
    }
}
