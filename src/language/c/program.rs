//! Links a completed snippet to the project and the driver, and reads what came of that.

use super::complete::{self, ABSENT, CFile, NAMESPACE};
use super::{output, setup, stack};
use crate::config::Step;
use crate::language::{
    CommandOutput, Drive, Execution, Files, Program, REPRODUCER_DIR, Snippet, TextFile, braced, locate_observed,
};
use crate::verdict::{Ending, Failure, FailureKind, Frame, Observation, Obstacle, Origin, Witness};

const DRIVER: &str = include_str!("scripts/driver.c");
pub const BINARY: &str = "/tmp/reproforge-snippet";
/// A repair: the snippet uses more of C++ than the project's standard has.
const NEWER_STANDARD: &str = "newer-standard";
/// What our `valgrind` ends with when it has found an error.
const VALGRINDS_EXIT: i32 = 99;

pub fn of(files: &dyn Files, snippet: &Snippet, drive: &Drive) -> Program {
    let CFile { source, marked, is_cpp, .. } = complete::snippet(files, snippet);
    let file = |name: &str, text: String| TextFile { path: format!("{REPRODUCER_DIR}/{name}"), text };
    let name = if is_cpp { "repro.cpp" } else { "repro.c" };
    let (added_lines, has_marks) = (braced::added_lines(&source, snippet), marked != source);
    let mut written =
        vec![file(name, source), file("driver/driver.c", DRIVER.into()), file("driver/link.sh", setup::linker(files))];
    let declaration = if is_cpp { r#"extern "C" void reproforge_cell(int);"# } else { "void reproforge_cell(int);" };
    let marked = format!("{declaration}\n#line 1 \"{}\"\n{marked}", written[0].path);
    written.extend(has_marks.then(|| file(&format!("driver/marked-{name}"), marked)));
    let compiled = &written[if has_marks { 3 } else { 0 }].path;
    let standard = if snippet.repairs.iter().any(|repair| repair == NEWER_STANDARD) { " -std=gnu++20" } else { "" };
    let build = format!("sh {} {BINARY} {compiled} -Wl,--wrap=main {}{standard}", written[2].path, written[1].path);

    let whole_echo = snippet.cells.iter().rposition(|cell| cell.echo).filter(|_| !has_marks);
    let variables = [
        drive.hang_after.map(|limit| format!("REPROFORGE_HANG_AFTER={} ", limit.as_secs())),
        whole_echo.map(|index| format!("REPROFORGE_ECHO={index} ")),
    ];
    let call = format!(
        "{}$REPROFORGE_C_RUNNER {BINARY}{}",
        variables.into_iter().flatten().collect::<String>(),
        braced::arguments(snippet)
    );
    // The driver reads each cell's output back from the file.
    let run = match has_marks {
        true => {
            format!("REPROFORGE_OUTPUT={BINARY}.out {call} >{BINARY}.out; status=$?; cat {BINARY}.out; exit $status")
        }
        false => call,
    };
    Program {
        files: written,
        build: vec![Step::new(build).purpose("compile the snippet")],
        run: vec![Step::new(run).purpose("run the snippet")],
        added_lines,
    }
}

fn is_ours(frame: &Frame) -> bool {
    frame.file.contains(&format!("{REPRODUCER_DIR}/"))
}

pub fn observe(files: &dyn Files, program: &Program, execution: &Execution) -> Observation {
    let mut seen = execution.plain_observation(Witness::Driver { reached_end: false });
    let has = |mark: &str| execution.record.lines().any(|line| line == mark);
    let printed =
        || output::read(&seen.stderr).failures.into_iter().filter(|failure| failure.kind != FailureKind::CompilerError);
    match seen.ending {
        _ if let Some(build) = execution.build.last().filter(|build| !build.ending.is_success()) => {
            failed_build(&mut seen, build)
        }
        _ if has("hang") => {
            let frames = printed().next_back().map(|dump| dump.frames).unwrap_or_default();
            seen.failures = vec![Failure {
                frames,
                ..Failure::new(FailureKind::Timeout, None, "did not end within the time limit")
            }];
            seen.ending = Ending::TimedOut;
        }
        // The snippet can print what it likes, so a report counts only where the program died of it.
        Ending::Exited(VALGRINDS_EXIT | 129..) if printed().next().is_some() => seen.failures = printed().collect(),
        Ending::Exited(code @ 1..) if seen.failures.is_empty() => {
            let said = seen.stderr.lines().next_back().unwrap_or_default();
            seen.failures.push(Failure::new(FailureKind::NonZeroExit, Some(&format!("exit {code}")), said));
        }
        _ => {}
    }
    for failure in &mut seen.failures {
        failure.frames.retain(|frame| !frame.file.ends_with("driver/driver.c") && frame.file != stack::NO_SOURCE);
        locate_observed(&mut failure.frames, files);
    }
    braced::read_echoes(&execution.record, &mut seen);
    let source = program.files.first().map_or("", |file| file.text.as_str());
    let opened = pattern!(r#"\b(?:fopen\(|ifstream \w+[({]|\w*[Ff]ile\w*\() *"([^"%]+\.\w+)"(?:, *"r|\s*[)}])"#)
        .captures_iter(source);
    let is_here = |path: &str| {
        files.has(path.trim_start_matches("./")) || program.files.iter().any(|file| path.ends_with(&file.path))
    };
    let absent = opened.map(|found| found[1].to_owned()).find(|path| {
        !is_here(path) && source.matches(path.as_str()).count() == 1 && !execution.written.contains_key(path)
    });
    let absent =
        absent.map(|path| Obstacle::IncompleteSnippet(format!("it reads {path}, which the report does not hold")));
    seen.obstacle = seen.obstacle.take().or(absent);
    Observation { witness: Witness::Driver { reached_end: has("end") && seen.obstacle.is_none() }, ..seen }
}

/// An error may be the reported one, as when a template of the project's rejects good code.
fn failed_build(seen: &mut Observation, build: &CommandOutput) {
    let printed = output::read(&build.stderr);
    let reason = match (printed.failures.first(), build.ending) {
        (Some(error), _) if error.message.ends_with("`main'") => "it only defines things, and runs none of them".into(),
        (Some(error), _) => error.message.clone(),
        (None, Ending::Exited(_)) => build.stderr.lines().next_back().unwrap_or("it does not compile").into(),
        (None, _) => "compiling it hit the limit on time or memory".into(),
    };
    seen.obstacle = seen.obstacle.take().or(printed.obstacle).or(Some(Obstacle::IncompleteSnippet(reason)));
    seen.failures = printed.failures;
    seen.failures
        .iter_mut()
        .flat_map(|failure| &mut failure.frames)
        .filter(|frame| is_ours(frame))
        .for_each(|frame| frame.origin = Origin::Reproducer);
}

pub fn repaired(files: &dyn Files, snippet: &Snippet, execution: &Execution) -> Option<Snippet> {
    let build = execution.build.last().filter(|build| !build.ending.is_success())?;
    let CFile { source, body, is_cpp, .. } = complete::snippet(files, snippet);
    let said = build.stderr.replace(['‘', '’'], "'");
    let suggested = pattern!(
        r"(?:not declared in this scope|does not name a type|undeclared identifier '\w+'|unknown type name '\w+'); did you mean '([\w:]+)::\w+'"
    );
    let mut repairs: Vec<String> =
        suggested.captures_iter(&said).map(|found| format!("{NAMESPACE}{}", &found[1])).collect();
    repairs.extend(
        (is_cpp && pattern!(r"-std=(?:c|gnu)\+\+(?:1[147]|2)|only available from C\+\+").is_match(&said))
            .then(|| NEWER_STANDARD.into()),
    );
    // A header that only Windows or the reporter has is often not needed.
    let absent = pattern!(r"repro\.c\w*:\d+:\d+: fatal error: (stdafx\.h|pch\.h|[wW]indows\.h|conio\.h|tchar\.h)");
    repairs.extend(absent.captures(&said).map(|found| format!("{ABSENT}{}", &found[1])));
    repairs.retain(|repair| !snippet.repairs.contains(repair));
    if repairs.is_empty() {
        // An error inside a macro or a template names the snippet's line in a note.
        let places =
            pattern!(r"repro\.c\w*:(\d+):\d+: +(?:error|note: in expansion|required from)").captures_iter(&said);
        repairs = body.silenced(&source, &places.filter_map(|found| found[1].parse().ok()).collect::<Vec<u32>>());
    }
    repairs.dedup();
    (!repairs.is_empty()).then(|| Snippet { repairs: [snippet.repairs.clone(), repairs].concat(), ..snippet.clone() })
}
