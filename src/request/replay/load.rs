//! Reads a replay from a bundle or a kit: by its recipe, else by its report, else by `repro_kit.expect` alone.

use std::path::Path;

use super::{Kept, Replay, ReplayError, enclosing_repository};
use crate::bundle::{self, Opened, REPORT_FILE};
use crate::config::{Step, quote};
use crate::kit::{
    EXPECT_FILE, Exit, Expect, FILES_FOLDER, Matching, README_FILE, RECIPE_FILE, Recipe, Recorded, SCRIPT_FILE,
};
use crate::language::{Cell, Installs, LanguageId, Program, Snippet, TextFile};
use crate::report::{Report, ReproducerOrigin, SCHEMA_VERSION};
use crate::verdict::{Claim, Expectation, Held, Outcome, WrongOutput};

/// A kit's files travel in each container's script.
const MAX_FILES_MIB: usize = 16;

impl Replay {
    /// `path` may also be the report, the script or the expectations in a folder.
    pub fn open(path: &Path) -> Result<(Self, Opened), ReplayError> {
        let is_part = path.is_file() && [REPORT_FILE, EXPECT_FILE, SCRIPT_FILE].iter().any(|name| path.ends_with(name));
        let opened = Opened::open(&if is_part { Path::new(".").join(path).with_file_name("") } else { path.into() })?;
        let home = enclosing_repository(&opened.path)
            .and_then(|root| Some(opened.path.canonicalize().ok()?.strip_prefix(root).ok()?.to_str()?.to_owned()));
        let name = opened.path.file_stem().unwrap_or_default().to_string_lossy();
        Ok((Self::read(&opened, &home.unwrap_or_else(|| format!("repro/{name}")))?, opened))
    }

    /// `home` is the kit's folder in its repository, where a hand-written command may look for its files.
    pub fn read(opened: &Opened, home: &str) -> Result<Self, ReplayError> {
        let report = opened.report()?;
        let expect = opened.text(&opened.in_kit(EXPECT_FILE))?.map(|text| Expect::parse(&text)).transpose();
        let expect = expect.map_err(|source| ReplayError::Expect { path: opened.path.clone(), source })?;
        let mut replay = match (recipe_in(opened)?, &report, expect) {
            (Some(recipe), _, expect) => Self::of_recipe(opened, recipe, expect)?,
            (None, Some(report), _) => Self::of_report(opened, report)?,
            (None, None, Some(expect)) => Self::by_hand(opened, expect, home)?,
            (None, None, None) => {
                return Err(ReplayError::unusable(&opened.path, "it has no report.json; ask for the whole bundle"));
            }
        };
        if let Some(report) = &report {
            let pins = &mut replay.recipe.expect;
            (pins.remote, pins.sha) = (report.project.remote.clone(), report.revision.clone());
            pins.image = report.image.as_ref().map(|image| image.pin().into());
            replay.recipe.recorded = Some(Recorded::of(report));
        }
        if replay.folder().is_some_and(|folder| folder.split('/').any(|part| ["", ".."].contains(&part))) {
            return Err(ReplayError::unusable(
                &opened.path,
                "its `folder` leaves the repository; give a path from the root",
            ));
        }
        Ok(replay)
    }

    /// What a person has changed in the kit since it was written comes before the recipe.
    fn of_recipe(opened: &Opened, mut recipe: Recipe, expect: Option<Expect>) -> Result<Self, ReplayError> {
        let fingerprints = recipe.recorded.as_ref().map(|recorded| recorded.fingerprints.clone()).unwrap_or_default();
        let written = Expect::parse(&recipe.expect.to_string()).unwrap_or_default();
        let expect = expect.unwrap_or_else(|| written.clone());
        let mut held = Held { fingerprints, forbidden_stderr: expect.forbidden_stderr.clone(), ..Held::default() };
        let mut notes = Vec::new();

        let laid_over = text_files(opened, &opened.in_kit(FILES_FOLDER), &mut notes)?;
        let now = |file: &TextFile| laid_over.iter().find(|other| other.path == file.path && other.text != file.text);
        for input in &mut recipe.inputs {
            if let Some(edited) = now(input) {
                *input = edited.clone();
            }
        }
        if let (Some(snippet), Some(edited)) = (&mut recipe.snippet, recipe.shown.as_ref().and_then(now)) {
            (snippet.cells, snippet.repairs) = (vec![Cell { code: edited.text.clone(), echo: false }], Vec::new());
            notes.push(format!("{} was edited, and ran as it is now.", edited.path));
        }
        if expect.command != written.command {
            (recipe.snippet, recipe.commands, recipe.inputs) = (None, steps(opened, &expect)?, laid_over);
        }
        let sought = |expect: &Expect| {
            let Expect { expected_exit, expected_stdout_contains, expected_stderr_contains, fixed_output, .. } =
                expect.clone();
            (expected_exit, expected_stdout_contains, expected_stderr_contains, fixed_output)
        };
        if sought(&expect) != sought(&written) || expect.command != written.command {
            (recipe.claim, held) = judged_by(opened, &expect)?;
            recipe.is_aimed = true;
            notes.push(format!("{EXPECT_FILE} was edited, so its markers decide."));
        }
        Ok(Self { recipe: Recipe { expect, ..recipe }, kept: Kept { held, program: None }, notes })
    }

    fn by_hand(opened: &Opened, expect: Expect, home: &str) -> Result<Self, ReplayError> {
        let (mut commands, mut notes) = (steps(opened, &expect)?, Vec::new());
        let (claim, held) = judged_by(opened, &expect)?;
        // The pinned commit is older than the kit, so its files are put where the command may name them.
        let own = text_files(opened, &opened.in_kit(""), &mut notes)?;
        let words: Vec<&str> = expect
            .command
            .iter()
            .flat_map(|line| line.split(|c: char| c.is_whitespace() || "'\"<>=;:()".contains(c)))
            .collect();
        let names_bare = own.iter().any(|file| words.iter().any(|word| word.trim_start_matches("./") == file.path));
        let mut inputs = Vec::new();
        for file in own {
            let at_root = names_bare && file.path != README_FILE;
            let laid_over = file.path.strip_prefix(FILES_FOLDER).or(at_root.then_some(&file.path)).map(String::from);
            let paths = laid_over.into_iter().chain([format!("{home}/{}", file.path)]);
            inputs.extend(paths.map(|path| TextFile { path, text: file.text.clone() }));
        }
        let scripts = inputs.iter().filter(|file| file.text.starts_with("#!") && !file.path.ends_with(SCRIPT_FILE));
        let scripts: String = scripts.map(|file| format!(" {}", quote(&format!("./{}", file.path)))).collect();
        commands.splice(0..0, (!scripts.is_empty()).then(|| Step::new(format!("chmod +x{scripts}"))));
        Ok(Self {
            recipe: Recipe { commands, inputs, ..bare_recipe(claim, expect) },
            kept: Kept { held, program: None },
            notes,
        })
    }

    /// For the bundles of releases that wrote no recipe. The failure that was observed stands for the claim.
    fn of_report(opened: &Opened, report: &Report) -> Result<Self, ReplayError> {
        let problem = format!("its run ended as {}, before any reproducer ran", report.status.name());
        let ran = report.reproducer.as_ref().ok_or_else(|| ReplayError::unusable(&opened.path, problem))?;
        let mut notes = vec!["The bundle has no recipe, so the project's own configuration set it up.".to_owned()];
        let mut files = text_files(opened, &opened.in_kit(FILES_FOLDER), &mut notes)?;
        files.sort_by_key(|file| ran.files.iter().position(|name| name.ends_with(&format!("/{}", file.path))));
        let mut commands: Vec<Step> = ran.commands.iter().map(Step::new).collect();
        let mut recipe = Recipe { origin: ran.origin, ..bare_recipe(claim_of(report), Expect::default()) };
        let held = Held { fingerprints: Recorded::of(report).fingerprints, ..Held::default() };
        let mut kept = Kept { held, program: None };
        if let Some(name) = &ran.language {
            let unknown =
                || ReplayError::unusable(&opened.path, "its snippet's language is not known; update ReproForge");
            let language = LanguageId::named(name).ok_or_else(unknown)?;
            let snippet =
                Snippet { language, cells: vec![Cell { code: ran.source.clone(), echo: false }], ..Snippet::default() };
            let run = commands.pop().into_iter().collect();
            let program = Program { files, build: commands, run, added_lines: ran.added_lines.clone() };
            recipe.languages = vec![language];
            (recipe.snippet, kept.program) = (Some(snippet.clone()), Some((snippet, program)));
        } else {
            (recipe.commands, recipe.inputs) = (commands, files);
            recipe.is_aimed = ran.origin != ReproducerOrigin::ProjectTests || report.ledger.is_none();
        }
        Ok(Self { recipe: Recipe { ledger: report.ledger.clone(), ..recipe }, kept, notes })
    }
}

fn recipe_in(opened: &Opened) -> Result<Option<Recipe>, ReplayError> {
    let name = opened.in_kit(RECIPE_FILE);
    let Some(recipe) = opened.json(&name)? else { return Ok(None) };
    bundle::check_format(&recipe, &opened.path.join(&name))?;
    Ok(opened.json(&name)?)
}

fn bare_recipe(claim: Claim, expect: Expect) -> Recipe {
    Recipe {
        schema_version: SCHEMA_VERSION,
        reproforge_version: env!("CARGO_PKG_VERSION").into(),
        recorded: None,
        origin: ReproducerOrigin::CommandLine,
        claim,
        snippet: None,
        shown: None,
        commands: Vec::new(),
        inputs: Vec::new(),
        is_aimed: true,
        languages: Vec::new(),
        installs: Installs::default(),
        versions: Default::default(),
        as_of: None,
        seed: None,
        ledger: None,
        preparation: None,
        expect,
    }
}

fn steps(opened: &Opened, expect: &Expect) -> Result<Vec<Step>, ReplayError> {
    match expect.command.as_slice() {
        [] => Err(ReplayError::unusable(
            &opened.path,
            format!("{EXPECT_FILE} has no `command`; add the line that shows the bug"),
        )),
        lines => Ok(lines.iter().map(Step::new).collect()),
    }
}

/// Both conventions: a failure means the bug, or exit code 0 with a marker does.
fn judged_by(opened: &Opened, expect: &Expect) -> Result<(Claim, Held), ReplayError> {
    let exit = if let Some(Exit::Code(code)) = expect.expected_exit { Some(code) } else { None };
    if exit == Some(0) && !expect.has_markers() {
        let problem = "`expected_exit: 0` alone holds for working code too; add `expected_stdout_contains`";
        return Err(ReplayError::unusable(&opened.path, problem));
    }
    let (stdout, stderr) = (&expect.expected_stdout_contains, &expect.expected_stderr_contains);
    let mut held =
        Held { forbidden_stderr: expect.forbidden_stderr.clone(), may_skip: exit != Some(125), ..Held::default() };
    if expect.matching != Matching::Parts || !expect.fixed_output.is_empty() {
        let expected = Some(expect.fixed_output.join("\n")).filter(|text| !text.is_empty());
        let actual = Some([stdout.as_slice(), stderr].concat().join("\n"));
        return Ok((Claim::WrongOutput(WrongOutput { actual, expected, ..WrongOutput::default() }), held));
    }
    (held.stdout_contains, held.stderr_contains) = (stdout.clone(), stderr.clone());
    // With a marker on standard output and no code, an `Expectation` would take 0 too.
    let must_fail = expect.expected_exit == Some(Exit::NonZero);
    let stdout_contains = stdout.first().filter(|_| !must_fail).cloned();
    let expectation =
        Expectation { exit, stdout_contains, stderr_contains: stderr.first().cloned(), forbidden_stderr: None };
    Ok((Claim::Expect(expectation), held))
}

fn claim_of(report: &Report) -> Claim {
    let words = report.claim.as_deref().unwrap_or_default();
    let failure =
        report.failure.as_ref().filter(|_| report.count(Outcome::Matched) > 0).map(|observed| &observed.failure);
    let results = words.strip_prefix("Wrong result:").map(|rest| rest.split_once("\nExpected:").unwrap_or((rest, "")));
    let result = |text: &str| Some(text.get(1..)?.to_owned());
    match (results, failure) {
        (Some((actual, expected)), _) => Claim::WrongOutput(WrongOutput {
            actual: result(actual),
            expected: result(expected),
            ..WrongOutput::default()
        }),
        _ if words == Claim::Hang.describe() => Claim::Hang,
        (None, Some(failure)) if failure.kind.is_wrong_output() => {
            let marker = Some(failure.message.clone());
            let (stdout_contains, stderr_contains) =
                if words.contains("in its output") { (marker, None) } else { (None, marker) };
            Claim::Expect(Expectation { exit: Some(0), stdout_contains, stderr_contains, forbidden_stderr: None })
        }
        (None, Some(_)) => Claim::CommandFails,
        (None, None) if words == Claim::CommandFails.describe() => Claim::CommandFails,
        (None, None) => Claim::Unstated,
    }
}

/// The files whose names begin with `folder`, by their paths from it.
fn text_files(opened: &Opened, folder: &str, notes: &mut Vec<String>) -> Result<Vec<TextFile>, ReplayError> {
    let (mut files, mut size) = (Vec::new(), 0);
    for (name, path) in opened.names().filter_map(|name| Some((name, name.strip_prefix(folder)?))) {
        let content = opened.read(name)?.unwrap_or_default();
        size += content.len();
        if size > MAX_FILES_MIB << 20 {
            return Err(ReplayError::unusable(
                &opened.path,
                format!("its files are past the limit of {MAX_FILES_MIB} MiB; shrink them"),
            ));
        }
        match String::from_utf8(content).ok().filter(|text| !text.contains('\0')) {
            Some(text) => files.push(TextFile { path: path.into(), text }),
            None => notes.push(format!("{path} is no text, and was left out.")),
        }
    }
    Ok(files)
}
