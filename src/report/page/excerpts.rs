//! The parts of a bundle's diffs and logs that fit on a small page.

use serde::Deserialize;

use crate::report::{Report, one_line};
use crate::verdict::Outcome;

const MAX_STREAM: usize = 4_000;
const MAX_DIFF: usize = 20_000;
const MAX_COMMAND: usize = 300;
/// For the diffs, and for the logs.
const BUDGET: usize = 60_000;

#[derive(Default)]
pub(super) struct Excerpts {
    pub diffs: Vec<Fold<Vec<DiffLine>>>,
    pub logs: Vec<Fold<Vec<Command>>>,
    /// How many diffs and logs did not fit.
    pub left_out: usize,
}

/// One text, which may stand for several that are the same.
pub(super) struct Fold<T> {
    pub name: String,
    pub copies: usize,
    pub outcome: Option<Outcome>,
    pub content: T,
}

#[derive(PartialEq)]
pub(super) struct DiffLine {
    pub class: &'static str,
    pub text: String,
}

#[derive(PartialEq)]
pub(super) struct Command {
    pub title: String,
    pub exit_code: Option<i32>,
    /// Each with its name. Empty ones are left out.
    pub streams: Vec<(&'static str, String)>,
}

/// A line of `commands.jsonl`.
#[derive(Deserialize)]
struct Recorded {
    container: String,
    command: String,
    purpose: Option<String>,
    exit_code: i32,
    stdout: String,
    stderr: String,
}

impl Excerpts {
    pub fn of(report: &Report, read: &dyn Fn(&str) -> Option<String>) -> Self {
        let mut excerpts = Self::default();
        excerpts.add_diffs(report, read);
        excerpts.add_logs(report, read);
        excerpts
    }

    fn add_diffs(&mut self, report: &Report, read: &dyn Fn(&str) -> Option<String>) {
        let patches = report.attempts.iter().filter_map(|attempt| attempt.patch.as_deref());
        let mut room = BUDGET;
        for path in ["fix.diff"].into_iter().chain(patches) {
            let Some(text) = read(path).map(|text| shortened(&text, MAX_DIFF)) else { continue };
            let fold = Fold { name: path.into(), copies: 0, outcome: None, content: diff_lines(&text) };
            // Markup weighs more than a short line does.
            let size = text.len() + 20 * fold.content.len();
            self.left_out += usize::from(!add(&mut self.diffs, fold, size, &mut room));
        }
    }

    fn add_logs(&mut self, report: &Report, read: &dyn Fn(&str) -> Option<String>) {
        let lines = read("commands.jsonl").unwrap_or_default();
        let recorded: Vec<Recorded> = lines.lines().filter_map(|line| serde_json::from_str(line).ok()).collect();
        let of_fix = report.fix.iter().flat_map(|fix| fix.before.iter().chain(&fix.after));
        let attempts: Vec<_> = report.attempts.iter().chain(of_fix).collect();
        let outcome_of = |name: &str| {
            attempts.iter().find(|one| one.logs.strip_prefix("logs/") == Some(name)).map(|one| one.outcome)
        };
        let stream = |name, path: &str| {
            let text = shortened(&read(path)?, MAX_STREAM);
            (!text.is_empty()).then_some((name, text))
        };
        let command = |one: &Recorded| Command {
            title: one_line(one.purpose.as_ref().unwrap_or(&one.command), MAX_COMMAND),
            exit_code: Some(one.exit_code),
            streams: [stream("stdout", &one.stdout), stream("stderr", &one.stderr)].into_iter().flatten().collect(),
        };
        let mut folds: Vec<_> = (recorded.chunk_by(|one, next| one.container == next.container))
            .map(|all| {
                let name = all[0].container.clone();
                Fold { outcome: outcome_of(&name), name, copies: 0, content: all.iter().map(command).collect() }
            })
            .collect();
        folds.extend(stream("output", "build.log").map(|output| {
            let build = Command { title: "build the Dockerfile".into(), exit_code: None, streams: vec![output] };
            Fold { name: "build.log".into(), copies: 0, outcome: None, content: vec![build] }
        }));
        // One attempt of each outcome comes first, so that a long run of one kind cannot crowd the others out.
        let mut seen = Vec::new();
        folds.sort_by_cached_key(|fold| {
            let is_repeat = seen.contains(&fold.outcome);
            seen.extend((!is_repeat).then_some(fold.outcome));
            (fold.outcome.is_none() || is_repeat, fold.outcome.is_none())
        });
        let mut room = BUDGET;
        for fold in folds {
            let texts = fold.content.iter().flat_map(|command| &command.streams);
            let size = texts.map(|(_, text)| text.len()).sum::<usize>() + MAX_COMMAND * fold.content.len();
            self.left_out += usize::from(!add(&mut self.logs, fold, size, &mut room));
        }
    }
}

/// False if there is no room for it.
fn add<T: PartialEq>(folds: &mut Vec<Fold<T>>, fold: Fold<T>, size: usize, room: &mut usize) -> bool {
    // The same words from another commit, or from the other side of a fix, are another fact.
    let phase = |name: &str| name.rsplit_once('-').map(|(phase, _)| phase.to_owned());
    let is_same = |other: &&mut Fold<T>| {
        other.outcome == fold.outcome && other.content == fold.content && phase(&other.name) == phase(&fold.name)
    };
    if let Some(same) = folds.iter_mut().find(is_same) {
        same.copies += 1;
    } else if size <= *room || folds.is_empty() {
        *room = room.saturating_sub(size);
        folds.push(fold);
    } else {
        return false;
    }
    true
}

fn diff_lines(diff: &str) -> Vec<DiffLine> {
    let mut in_hunk = false;
    let line = |text: &str| {
        in_hunk = (in_hunk || text.starts_with("@@")) && !text.starts_with("diff ");
        let class = match text.chars().next() {
            _ if !in_hunk => "head",
            Some('@') => "head",
            Some('+') => "added",
            Some('-') => "removed",
            _ => "kept",
        };
        DiffLine { class, text: text.into() }
    };
    diff.lines().map(line).collect()
}

/// At most about `most` characters from the two ends of a text, without a terminal's codes.
pub(super) fn shortened(text: &str, most: usize) -> String {
    let text = console::strip_ansi_codes(text);
    let mut kept: Vec<char> = text.trim_end().chars().filter(|&c| !c.is_control() || c == '\n' || c == '\t').collect();
    if kept.len() > most {
        let gap = format!("\n[… {} characters are left out …]\n", kept.len() - most);
        kept.splice(most / 2..kept.len() - most / 2, gap.chars());
    }
    String::from_iter(kept)
}
