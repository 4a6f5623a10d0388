//! Whether an observed failure is the one that a report describes.

use super::wording::{contains_run, is_stack_overflow, last_name, message_words};
use super::{ClaimedFailure, Failure, FailureKind, Frame, Observation, Obstacle, Origin, Witness, same_output};

/// Fewer words than this say too little to be found inside a longer text.
const TELLING_WORDS: usize = 3;
/// Fewer of the project's frames than this are shared by failures that have nothing else in common.
const TELLING_FRAMES: usize = 3;

/// The rule by which it is the reported failure, or the reason why it is not.
pub fn compare(claimed: &ClaimedFailure, failure: &Failure, seen: &Observation) -> Result<String, &'static str> {
    let message = claimed.message.as_deref().filter(|message| !message_words(message).is_empty());
    let in_project = failure.project_frames().next().is_some();
    let claims_project = claimed.project_frames().next().is_some();
    if seen.obstacle.as_ref().is_some_and(|obstacle| message.is_none() || !may_be_the_bug(obstacle, failure)) {
        return Err("The bug was never tried.");
    }
    if is_the_sandboxes(failure, seen) {
        return Err("The sandbox caused this error: it has no network, and only the workspace can be written.");
    }
    if failure.is_exit() && claimed.type_name != failure.type_name {
        let is_projects = seen.witness == Witness::Shell || failure.arose_in_project();
        // A tool may show only the innermost frame of its own crash.
        let is_named =
            |frame: &Frame| frame.function.as_ref().is_some_and(|name| seen.stderr.contains(&format!(", in {name}")));
        let by_text = is_projects && claimed.project_frames().take(1).all(is_named) && prints_message(claimed, seen);
        return match by_text {
            true => Ok("The command fails, and its text holds the reported message.".into()),
            false => Err("The command fails, but its text does not show the reported failure."),
        };
    }
    if !same_kind(claimed, failure) || !same_type(claimed, failure) {
        return Err("It fails with another kind of error than the reported one.");
    }
    let same_function = claimed.project_frames().next().is_some_and(|top| passes_through(failure, top));
    if message.is_some_and(|message| !same_message(message, &failure.message, same_function)) {
        return Err("It fails with another message than the reported one.");
    }
    if claimed.wrong_value.as_ref().is_some_and(|value| shows_another_value(failure, value)) {
        return Err("An assertion fails, but not on the reported value.");
    }
    if claims_project && !in_project {
        return Err("The reported error arises in the project's code, and this one does not.");
    }
    let is_overflow = is_stack_overflow(&failure.message);
    let same_place = same_function || (message.is_some() && shares_a_place(claimed, failure)) || is_overflow;
    if claims_project && !same_place {
        return Err("It fails in another part of the project than the reported one.");
    }
    if seen.witness == Witness::ProjectTests && message.is_none() && !same_function {
        return Err("The report says too little to tell its failure from a red test's.");
    }
    let has_no_source = failure.frames.is_empty()
        && (failure.kind == FailureKind::Crash
            || (message.is_some() && !matches!(seen.witness, Witness::Driver { .. })));
    let is_reporters_test = claimed.may_surface_in_reproducer && (message.is_some() || is_assertion(failure));
    let is_named = claimed.may_surface_in_reproducer && claimed.type_name.is_some();
    // The reporter's own trace shows their error breaking out through the project, which should have dealt with it.
    let breaks_out = same_function && seen.witness == Witness::Shell && failure.test.is_none();
    if !(failure.arose_in_project()
        || breaks_out
        || has_no_source
        || is_reporters_test
        || is_named
        || (is_overflow && in_project))
    {
        return Err("The error does not come from the project's code: the reproducer raises it itself.");
    }
    let what = match (&claimed.type_name, message) {
        (Some(_), Some(_)) => "The error's type and message are the reported ones",
        (None, Some(_)) => "The error's message is the reported one",
        (Some(_), None) => "The error's type is the reported one",
        (None, None) if is_assertion(failure) => "The reporter's assertion fails",
        (None, None) => "It fails in the reported way",
    };
    Ok(format!("{what}{}.", if in_project { ", and its stack is in the project's code" } else { "" }))
}

/// Whether it comes by the reported way through the project, and from the same function of a library. Which error that
/// function raises, and in what words, depends on the library's version and build.
pub fn takes_the_same_way(claimed: &ClaimedFailure, failure: &Failure) -> bool {
    fn way(frames: &[Frame]) -> Option<Vec<&str>> {
        let library = frames.first().filter(|frame| frame.origin == Origin::Elsewhere)?;
        let own = frames.iter().filter(|frame| frame.origin == Origin::Project).take(TELLING_FRAMES);
        let names: Vec<&str> = [library].into_iter().chain(own).map(function_of).collect::<Option<_>>()?;
        (names.len() > TELLING_FRAMES).then_some(names)
    }
    failure.arose_in_project() && way(&claimed.frames).is_some_and(|reported| Some(reported) == way(&failure.frames))
}

/// Whether the error, or one that led to it, would not come outside the sandbox.
pub fn is_the_sandboxes(failure: &Failure, seen: &Observation) -> bool {
    const SIGNS: [&str; 10] = [
        "failure in name resolution",
        "Name or service not known",
        "failed to lookup address",
        "etwork is unreachable",
        "EAI_AGAIN",
        "ENOTFOUND",
        "ENETUNREACH",
        "dial tcp: lookup",
        "ead-only file system",
        "Cannot assign requested address",
    ];
    let is_missing_program =
        |text: &str| text.contains("executable file not found") || (text.contains("spawn") && text.contains("ENOENT"));
    let starts_program = failure.type_name.as_deref() == Some("FileNotFoundError")
        && failure.frames.first().is_some_and(|frame| frame.function.as_deref() == Some("_execute_child"));
    starts_program
        || refused_port(failure, seen).is_some()
        || is_missing_program(&failure.message)
        || SIGNS.iter().any(|sign| failure.message.contains(sign) || seen.stderr.contains(sign))
}

/// The port of a database or a broker that was not there. Not every client names the port, but each one's name does.
pub fn refused_port(failure: &Failure, seen: &Observation) -> Option<u16> {
    let files = failure.frames.iter().map(|frame| frame.file.as_str());
    let text = files.chain([failure.message.as_str(), &seen.stderr]).collect::<Vec<_>>().join("\n");
    let known =
        [(5432, "psycopg"), (3306, "mysql"), (6379, "/redis/"), (27017, "mongo"), (11211, "memcache"), (5672, "amqp")];
    let is_named = |(port, client): &(u16, &str)| {
        text.contains(client) || pattern!(r"\d+").find_iter(&text).any(|number| number.as_str().parse() == Ok(*port))
    };
    let is_refused = pattern!("(?i)connection refused|ECONNREFUSED").is_match(&text);
    known.into_iter().find(is_named).filter(|_| is_refused).map(|(port, _)| port)
}

/// Whether the output shows the reported error, as it does when the code catches and prints it.
pub fn is_printed(claimed: &ClaimedFailure, seen: &Observation) -> bool {
    // A test that is called `no_panic_on_accents` prints no panic.
    let holds = |text: &str, name: &str| match name.contains('_') {
        true => text.contains(name),
        false => pattern!(r"\w*_\w*").split(text).any(|part| part.contains(name)),
    };
    let names_type = |name: &String| [&seen.stdout, &seen.stderr].iter().any(|text| holds(text, last_name(name)));
    let short = claimed.message.as_deref().map(message_words).unwrap_or_default();
    claimed.type_name.as_ref().is_some_and(names_type)
        || prints_message(claimed, seen)
        || contains_run(&message_words(&format!("{}\n{}", seen.stdout, seen.stderr)), &short)
}

fn prints_message(claimed: &ClaimedFailure, seen: &Observation) -> bool {
    let first_line = claimed.message.as_deref().and_then(|message| message.lines().next()).unwrap_or_default();
    let words = message_words(first_line);
    let is_telling = words.len() + usize::from(claimed.type_name.is_some()) >= TELLING_WORDS - 1;
    is_telling && [&seen.stderr, &seen.stdout].iter().any(|text| contains_run(&message_words(text), &words))
}

/// A module of the project's own that is not shipped, a name that it no longer exports, or types that reject good code.
fn may_be_the_bug(obstacle: &Obstacle, failure: &Failure) -> bool {
    match obstacle {
        Obstacle::MissingCommand(_) => false,
        Obstacle::MissingDependency(name) => failure.project_frames().next().is_some_and(|frame| {
            let top = name.split(['.', '/']).next().unwrap_or_default();
            name.starts_with('.') || frame.file.split('/').any(|folder| folder == top)
        }),
        Obstacle::IncompleteSnippet(_) => {
            failure.kind == FailureKind::CompilerError || failure.type_name.as_deref() == Some("ImportError")
        }
    }
}

fn is_assertion(failure: &Failure) -> bool {
    matches!(failure.kind, FailureKind::AssertionMismatch | FailureKind::FailingTest | FailureKind::SnapshotMismatch)
        || failure.type_name.as_deref().is_some_and(|name| name.starts_with("AssertionError"))
        || failure.message.starts_with("assertion")
}

fn same_kind(claimed: &ClaimedFailure, failure: &Failure) -> bool {
    use FailureKind::{AssertionMismatch, CompilerError, Crash, FailingTest, Panic, ResourceFailure, Timeout};
    let is_specific = claimed.message.is_some() || claimed.type_name.is_some();
    match (claimed.kind, failure.kind) {
        (Some(kind), observed) if kind == observed => true,
        (_, Timeout) | (Some(Timeout | CompilerError), _) => false,
        (Some(AssertionMismatch | FailingTest), _) if is_assertion(failure) => true,
        (Some(Panic), _) if !is_specific => is_assertion(failure) || failure.kind == FailureKind::RuntimeError,
        (_, CompilerError | Crash | ResourceFailure) => claimed.message.is_some(),
        _ => is_specific,
    }
}

fn same_type(claimed: &ClaimedFailure, failure: &Failure) -> bool {
    let Some(name) = claimed.type_name.as_deref().map(last_name) else { return true };
    match failure.type_name.as_deref().map(last_name) {
        Some(observed) => observed == name || (name == "IOError" && observed == "OSError"),
        None => claimed.message.is_some() || failure.message.contains(name),
    }
}

/// A report may cut a message at either end. Its numbers may come from other data, if the place is the same.
fn same_message(claimed: &str, observed: &str, same_function: bool) -> bool {
    let words = |text: &str| {
        let is_number = |word: &String| same_function && word.chars().all(|c| c.is_ascii_digit());
        let all = message_words(text);
        let masks = all.iter().filter(|word| !is_number(word)).count() >= TELLING_WORDS;
        all.into_iter().map(|word| if masks && is_number(&word) { "0".into() } else { word }).collect::<Vec<_>>()
    };
    let first_line = |text: &str| words(text.lines().find(|line| !line.trim().is_empty()).unwrap_or_default());
    let (wanted, seen) = (words(claimed), words(observed));
    let pieces: Vec<Vec<String>> = claimed.split("...").flat_map(|piece| piece.split('…')).map(words).collect();
    let is_cut = pieces.iter().all(|piece| piece.is_empty() || contains_run(&seen, piece));
    wanted == seen
        || wanted == first_line(observed)
        || (wanted.len() >= TELLING_WORDS && is_cut)
        || (wanted.len() == TELLING_WORDS - 1 && seen.starts_with(&wanted))
        // Text that follows a pasted trace may have been taken for more of its message.
        || (!seen.is_empty() && first_line(claimed) == seen)
}

fn shows_another_value(failure: &Failure, value: &str) -> bool {
    let shows_values =
        ["left", "==", "!=", "actual", "got", "Received"].iter().any(|sign| failure.message.contains(sign));
    shows_values && !same_output::mentions(&failure.message, value)
}

fn function_of(frame: &Frame) -> Option<&str> {
    frame.function.as_deref().map(last_name)
}

fn file_stem(frame: &Frame) -> Option<&str> {
    frame.file.rsplit('/').next()?.split('.').next()
}

fn passes_through(failure: &Failure, place: &Frame) -> bool {
    failure.project_frames().take(3).any(|frame| match (function_of(place), function_of(frame)) {
        (Some(reported), Some(observed)) => reported == observed,
        _ => file_stem(place) == file_stem(frame),
    })
}

/// Code is moved and renamed between versions, so one function or file in common is enough beside the same message.
fn shares_a_place(claimed: &ClaimedFailure, failure: &Failure) -> bool {
    claimed.project_frames().any(|reported| {
        failure.project_frames().any(|frame| {
            file_stem(frame) == file_stem(reported)
                || function_of(frame).is_some_and(|name| function_of(reported) == Some(name))
        })
    })
}
