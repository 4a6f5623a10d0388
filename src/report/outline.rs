//! What the report says, section by section, before `report.md` and `report.html` each lay it out.

use super::history::{SHIPPING, Waypoint, short};
use super::links::{Pages, web};
use super::next_step::{NextStep, Standing};
use super::{AttemptFacts, ObservedFailure, Report, ReportPassage, ReproducerFacts};
use crate::verdict::Frame;

const MAX_ATTEMPT_ROWS: usize = 30;
const MAX_FRAMES: usize = 3;

/// All texts are plain, and may hold a stranger's words.
pub(super) struct Section<'a> {
    /// Empty for the opening.
    pub title: &'static str,
    /// Whether it stands beside its neighbour, where a form can do that.
    pub is_half: bool,
    pub blocks: Vec<Element<'a>>,
}

pub(super) enum Element<'a> {
    Paragraph(Line),
    List(Vec<Line>),
    Code {
        language: String,
        text: String,
    },
    Table {
        header: Vec<&'static str>,
        rows: Vec<Vec<Line>>,
    },
    /// A picture of what the words beside it say, which Markdown leaves out.
    Strip {
        /// Empty for the attempts that the verdict rests on.
        label: &'static str,
        attempts: &'a [AttemptFacts],
    },
    /// Another such picture: the way from the oldest commit that was tried to the revision under test.
    History(&'a [Waypoint]),
    /// And another: how two texts differ, each with its name.
    Difference {
        old: (&'static str, String),
        new: (&'static str, String),
    },
}

pub(super) type Line = Vec<Span>;

pub(super) enum Span {
    /// Our own words, which hold no markup.
    Words(String),
    Label(&'static str),
    Text(String),
    Code(String),
    /// Code that a page links to this address. Markdown does not, so that it notifies no issue.
    Link(String, String),
}

fn words(text: impl ToString) -> Span {
    Span::Words(text.to_string())
}

fn text(text: impl ToString) -> Span {
    Span::Text(text.to_string())
}

fn code(text: impl ToString) -> Span {
    Span::Code(text.to_string())
}

fn link(text: impl ToString, address: Option<String>) -> Span {
    address.map_or_else(|| code(text.to_string()), |address| Span::Link(text.to_string(), address))
}

fn codes<T: ToString>(texts: impl IntoIterator<Item = T>) -> Line {
    texts.into_iter().flat_map(|text| [words(", "), code(text)]).skip(1).collect()
}

fn block<'a>(language: &str, text: impl ToString) -> Element<'a> {
    Element::Code { language: language.into(), text: text.to_string() }
}

fn list<'a>(items: &[String]) -> Option<Element<'a>> {
    (!items.is_empty()).then(|| Element::List(items.iter().map(|item| vec![text(item)]).collect()))
}

impl<'a> Section<'a> {
    fn new(title: &'static str, blocks: impl IntoIterator<Item = Element<'a>>) -> Self {
        Self { title, is_half: false, blocks: blocks.into_iter().collect() }
    }
}

pub(super) fn outline(report: &Report) -> Vec<Section<'_>> {
    let mut sections = vec![opening(report)];
    sections.push(Section::new("Questions for the reporter", list(&report.questions)));
    sections.extend(comparison(report));
    sections.extend(grounding(report));
    sections.push(Section::new("History", (!report.history.is_empty()).then_some(Element::History(&report.history))));
    sections.extend(report.passages().into_iter().filter(|one| one.title != SHIPPING).map(|one| passage(report, one)));
    sections.extend(report.reproducer.as_ref().map(reproducer));
    sections.extend((!report.attempts.is_empty()).then(|| attempts(report)));
    sections.push(Section::new("Notes", list(&report.notes)));
    sections.push(Section::new("Run", [facts(report)]));
    sections.retain(|section| !section.blocks.is_empty());
    sections
}

fn opening(report: &Report) -> Section<'_> {
    let mut blocks = vec![Element::Paragraph(vec![text(report.summary())])];
    blocks.extend(change(report).map(Element::Paragraph));
    let next = NextStep::after(report, Standing::Open);
    let label = if report.problem.is_some() { "Next step:" } else { next.label() };
    blocks.push(Element::Paragraph(vec![Span::Label(label), words(" "), text(&next.words)]));
    blocks.extend(report.problem.iter().flat_map(|problem| &problem.output).map(|output| block("text", output)));
    blocks.extend(strip("", &report.attempts));
    Section::new("", blocks)
}

/// The proven commit, and how it got to users.
fn change(report: &Report) -> Option<Line> {
    let (bisect, pages) = (report.bisect.as_ref()?, Pages::of(report));
    let (commit, label) = (bisect.proven()?, if bisect.fixed_by.is_some() { "Fixed by" } else { "Caused by" });
    let mut line = vec![Span::Label(label), words(" "), link(short(commit), pages.commit(commit))];
    if let Some(number) = bisect.pull_request {
        line.extend([words(" in pull request "), link(format!("#{number}"), pages.pull_request(number))]);
    }
    line.extend(match &bisect.first_release {
        Some(first) => vec![words(", first released in "), link(&first.name, pages.release(&first.name)), words(".")],
        None => vec![words(", which is in no release yet.")],
    });
    Some(line)
}

fn strip<'a>(label: &'static str, attempts: &'a [AttemptFacts]) -> Option<Element<'a>> {
    (!attempts.is_empty()).then_some(Element::Strip { label, attempts })
}

fn comparison(report: &Report) -> Vec<Section<'_>> {
    let Some(claim) = report.claim.as_ref().filter(|_| !report.attempts.is_empty()) else { return Vec::new() };
    let older =
        report.reported_version.as_ref().and_then(|older| Some((older.failure.as_ref()?, older.commit.as_ref()?)));
    let observed = match (&report.failure, older) {
        (Some(seen), _) => observed(report, seen, report.revision.as_ref().filter(|_| !report.dirty)),
        (None, Some((seen, commit))) => {
            let then =
                vec![words("No failure here. At "), link(short(commit), Pages::of(report).commit(commit)), words(":")];
            [Element::Paragraph(then)].into_iter().chain(observed(report, seen, Some(commit))).collect()
        }
        (None, None) => vec![Element::Paragraph(vec![words("No failure.")])],
    };
    let differences = differences(report, report.failure.as_ref().or(older.map(|(seen, _)| seen)));
    let rule = report.rule.iter().map(|rule| Element::Paragraph(vec![Span::Label("Rule:"), words(" "), text(rule)]));
    let title = if report.ledger.is_some() { "Reported" } else { "Claimed" };
    vec![
        Section { is_half: true, ..Section::new(title, [block("text", claim)]) },
        Section { is_half: true, ..Section::new("Observed", observed) },
        Section::new("", differences.into_iter().chain(rule)),
    ]
}

/// `commit` has the lines at which it failed.
fn observed<'a>(report: &Report, seen: &ObservedFailure, commit: Option<&String>) -> Vec<Element<'a>> {
    let (pages, folder) = (Pages::of(report), report.project.folder.as_ref());
    let mut places = seen.failure.project_frames().take(MAX_FRAMES).map(|Frame { file, line, .. }| {
        let path = folder.map_or(file.clone(), |folder| format!("{folder}/{file}"));
        let name = line.map_or(file.clone(), |line| format!("{file}:{line}"));
        link(name, commit.and_then(|commit| pages.line(commit, &path, *line)))
    });
    let mut line = vec![words("Kind "), code(seen.failure.kind.name())];
    line.extend(places.next().into_iter().flat_map(|place| [words(" at "), place]));
    line.extend(places.flat_map(|place| [words(", from "), place]));
    line.extend([words(", fingerprint "), code(&seen.fingerprint), words(".")]);
    vec![block("text", seen.headline()), Element::Paragraph(line)]
}

fn differences<'a>(report: &Report, seen: Option<&ObservedFailure>) -> Vec<Element<'a>> {
    let Some((reported, seen)) = report.reported.as_ref().zip(seen) else { return Vec::new() };
    let came = if seen.failure.kind.is_wrong_output() { seen.failure.message.clone() } else { seen.headline() };
    let observed = || ("observed", came.clone());
    let from_report =
        reported.actual.clone().map(|text| Element::Difference { old: ("reported", text), new: observed() });
    let to_wish =
        reported.expected.clone().map(|text| Element::Difference { old: observed(), new: ("expected", text) });
    from_report.into_iter().chain(to_wish).collect()
}

fn grounding(report: &Report) -> Vec<Section<'_>> {
    let Some(grounding) = &report.grounding else { return Vec::new() };
    let headline = grounding.headline().map(|(_, sentence)| Element::Paragraph(vec![text(sentence)]));
    vec![
        Section::new("How the report was read", headline),
        Section::new("Repairs", list(&grounding.repairs)),
        Section::new("What ran, and what came out", report.transcript().map(|lines| block("text", lines))),
    ]
}

fn passage(report: &Report, passage: ReportPassage) -> Section<'_> {
    let mut blocks = vec![Element::Paragraph(vec![text(&passage.summary)])];
    if let Some(fix) = report.fix.as_ref().filter(|fix| fix.passage() == passage) {
        blocks.extend([strip("Before", &fix.before), strip("After", &fix.after)].into_iter().flatten());
    }
    blocks.extend(list(&passage.details));
    blocks.extend(passage.code.iter().map(|(language, code)| block(language, code)));
    Section::new(passage.title, blocks)
}

fn reproducer<'a>(reproducer: &ReproducerFacts) -> Section<'a> {
    let judged = match reproducer.language {
        Some(_) => ". It ran under a driver that records its uncaught error and whether it reached its end.",
        None => ". It is a shell command, so it is judged on its exit code and its text alone.",
    };
    let mut blocks = vec![
        Element::Paragraph(vec![words("From "), text(&reproducer.place), words(judged)]),
        block(reproducer.language.as_deref().unwrap_or("sh"), &reproducer.source),
    ];
    if !reproducer.added_lines.is_empty() {
        blocks.push(Element::Paragraph(vec![words("ReproForge added these lines:")]));
        blocks.push(block("text", reproducer.added_lines.join("\n")));
    }
    Section::new("Reproducer", blocks)
}

fn attempts(report: &Report) -> Section<'_> {
    let has_seeds = report.attempts.iter().any(|attempt| !attempt.seeds.is_empty());
    let rows = (1..).zip(&report.attempts).take(MAX_ATTEMPT_ROWS).map(|(number, attempt): (usize, _)| {
        let mut row = vec![
            vec![words(number)],
            vec![words(attempt.outcome.name())],
            vec![words(attempt.exit_code)],
            vec![words(format!("{:.1} s", attempt.duration_ms as f64 / 1000.0))],
            codes(&attempt.fingerprint),
            codes([&attempt.logs].into_iter().chain(&attempt.patch)),
        ];
        row.extend(has_seeds.then(|| codes(attempt.seeds.values())));
        row
    });
    let mut header = vec!["", "Outcome", "Exit", "Time", "Fingerprint", "Evidence"];
    header.extend(has_seeds.then_some("Seed"));
    let mut blocks = vec![Element::Table { header, rows: rows.collect() }];
    if report.attempts.len() > MAX_ATTEMPT_ROWS {
        blocks.push(Element::Paragraph(vec![words("The rest are in "), code("attempts.jsonl"), words(".")]));
    }
    let again = |command| Element::Paragraph(vec![words("To run an attempt again with its seed: "), code(command)]);
    blocks.extend(report.seeded_rerun().map(again));
    Section::new("Attempts", blocks)
}

fn facts<'a>(report: &Report) -> Element<'a> {
    let project = &report.project;
    let kinds = [project.languages.as_slice(), &project.tools].concat().join(", ");
    let mut lines = vec![vec![words("Project: "), code(&project.name)]];
    if !kinds.is_empty() {
        lines[0].extend([words(" ("), text(kinds), words(")")]);
    }
    lines.extend(project.remote.iter().map(|remote| vec![words("Repository: "), link(remote, web(remote))]));
    let issue = report.issue.as_ref().and_then(|issue| issue.url.as_ref());
    lines.extend(issue.map(|url| vec![words("Issue: "), link(url, web(url))]));
    let revision = match report.revision.as_ref().filter(|_| !report.dirty).and_then(|id| Pages::of(report).commit(id))
    {
        Some(address) => Span::Link(report.revision_in_words(), address),
        None => text(report.revision_in_words()),
    };
    lines.push(vec![words("Revision: "), revision]);
    if let Some(image) = &report.image {
        let pin = image.pin();
        lines.push(vec![
            words("Image: "),
            code(&image.name),
            words(" ("),
            text(&image.reason),
            words("), "),
            code(pin),
        ]);
    }
    let bases = report.dockerfile.iter().flat_map(|built| &built.bases);
    lines.extend(bases.map(|base| vec![words("Base image: "), code(base)]));
    lines.extend(report.baseline.iter().map(|baseline| vec![words("Baseline: "), text(baseline.in_words())]));
    let (started, version) = (text(&report.started_at), text(&report.reproforge_version));
    lines.push(vec![
        words("Run: "),
        code(&report.run_id),
        words(", started "),
        started,
        words(", by ReproForge "),
        version,
    ]);
    lines.push(vec![words("To check this bundle: "), code("sha256sum -c SHA256SUMS")]);
    Element::List(lines)
}
