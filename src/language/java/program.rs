//! Puts a completed snippet under the driver, and learns from the compiler's errors what it lacks.

use super::complete::{self, JavaFile, PACKAGE, UNUSED, WayIn};
use super::{output, stand_ins};
use crate::config::{Step, quote};
use crate::language::{Drive, Execution, Files, Program, REPRODUCER_DIR, Snippet, TextFile, braced};

const DRIVER: &str = include_str!("scripts/Driver.java");
pub const CLASSES: &str = "/tmp/reproforge-classes";
/// A repair: the project has no JUnit.
const STAND_INS: &str = "stand-ins";
/// A short run is over before the optimising compiler would pay.
const QUICK: &str = "-J-XX:TieredStopAtLevel=1 -J-XX:+UseSerialGC";

pub fn of(files: &dyn Files, snippet: &Snippet, drive: &Drive) -> Program {
    let JavaFile { source, marked, name, class, entry, .. } = complete::snippet(files, snippet);
    let file = |name: &str, text: String| TextFile { path: format!("{REPRODUCER_DIR}/{name}"), text };
    let added_lines = braced::added_lines(&source, snippet);
    let whole_echo = snippet.cells.iter().rposition(|cell| cell.echo).filter(|_| !marked.contains("Driver.cell("));
    let mut compiled = vec![file("driver/Driver.java", DRIVER.into())];
    compiled.extend((marked != source).then(|| file(&format!("driver/marked/{name}.java"), marked)));
    let skipped = compiled.len() - 1;
    if has_stand_ins(snippet) {
        compiled
            .extend(stand_ins::of(&source).into_iter().map(|(name, text)| file(&format!("junit/{name}.java"), text)));
    }
    compiled.insert(0, file(&format!("{name}.java"), source));

    let paths: Vec<String> = compiled[skipped..].iter().map(|file| quote(&file.path)).collect();
    let build = format!(
        "mkdir -p {CLASSES} && javac {QUICK} -g -nowarn -proc:none -implicit:none -encoding UTF-8 -d {CLASSES} {}",
        paths.join(" ")
    );
    let options = [
        drive.hang_after.map(|limit| format!(" -Dreproforge.hangAfter={}", limit.as_millis())),
        whole_echo.map(|index| format!(" -Dreproforge.echo={index}")),
        (entry == WayIn::Tests).then(|| " -Dreproforge.tests=true".into()),
    ];
    let run = format!(
        r#"java -ea -XX:-OmitStackTraceInFastThrow -Dfile.encoding=UTF-8{} -cp "{CLASSES}:$CLASSPATH" reproforge.Driver {}{}"#,
        options.into_iter().flatten().collect::<String>(),
        quote(&class),
        braced::arguments(snippet)
    );
    Program {
        files: compiled,
        build: vec![Step::new(build).purpose("compile the snippet")],
        run: vec![Step::new(run).purpose("run the snippet")],
        added_lines,
    }
}

fn has_stand_ins(snippet: &Snippet) -> bool {
    snippet.repairs.iter().any(|repair| repair == STAND_INS)
}

pub fn repaired(files: &dyn Files, snippet: &Snippet, execution: &Execution) -> Option<Snippet> {
    let build = execution.build.last().filter(|build| !build.ending.is_success())?;
    let JavaFile { source, body, .. } = complete::snippet(files, snippet);
    let (mut repairs, mut void_lines) = (Vec::new(), Vec::new());
    for error in output::read(&build.stderr).failures {
        let number = error.frames.first().and_then(|frame| frame.line).unwrap_or(0);
        let line = source.lines().nth((number as usize).saturating_sub(1)).unwrap_or_default().trim();
        let hidden = pattern!(r"is not public in (?:([a-z][\w.]*);|(\w+);)").captures(&error.message);
        if error.message.contains("'void' type not allowed") {
            void_lines.push(number);
        } else if line.starts_with("import ") && line.contains(" org.junit.") && !has_stand_ins(snippet) {
            repairs.push(STAND_INS.to_owned());
        } else if line.starts_with("import ") && hidden.is_none() {
            let name = line.trim_end_matches(';').rsplit('.').next().unwrap_or_default();
            let is_unused = braced::words(&source).filter(|word| *word == name).count() <= 1;
            repairs.extend(is_unused.then(|| format!("{UNUSED}{line}")));
        } else if let Some(found) = hidden {
            let of_class = |class: &str| {
                let mut imports = source.lines().filter_map(|line| line.strip_prefix("import "));
                imports.find_map(|path| path.strip_suffix(&format!(".{class};"))).map(String::from)
            };
            let package =
                found.get(1).map(|name| name.as_str().to_owned()).or_else(|| of_class(found.get(2)?.as_str()));
            repairs.extend(package.map(|package| format!("{PACKAGE}{package}")));
        }
    }
    repairs.extend(body.silenced(&source, &void_lines));
    let mut mended = snippet.clone();
    for repair in repairs {
        if !mended.repairs.contains(&repair) {
            mended.repairs.push(repair);
        }
    }
    (mended != *snippet).then_some(mended)
}
