//! What the report says, section by section, before `report.md` and `report.html` each lay it out.

use super::history::{TriedCommit, short};
use super::{AttemptFacts, Report, ReportPassage, ReproducerFacts};

const MAX_ATTEMPT_ROWS: usize = 30;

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
    /// Another such picture: the commits that a search tried, in order, and the one that it proved.
    Path {
        tried: &'a [TriedCommit],
        found: Option<&'a str>,
    },
}

pub(super) type Line = Vec<Span>;

pub(super) enum Span {
    /// Our own words, which hold no markup.
    Words(String),
    Label(&'static str),
    Text(String),
    Code(String),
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
    sections.extend(comparison(report));
    sections.extend(grounding(report));
    sections.extend(report.passages().into_iter().map(|one| passage(report, one)));
    sections.push(Section::new("Questions for the reporter", list(&report.questions)));
    sections.extend(report.reproducer.as_ref().map(reproducer));
    sections.extend((!report.attempts.is_empty()).then(|| attempts(report)));
    sections.push(Section::new("Notes", list(&report.notes)));
    sections.push(Section::new("Run", [facts(report)]));
    sections.retain(|section| !section.blocks.is_empty());
    sections
}

fn opening(report: &Report) -> Section<'_> {
    let mut blocks = vec![Element::Paragraph(vec![text(report.summary())])];
    if let Some(problem) = &report.problem {
        blocks.push(Element::Paragraph(vec![Span::Label("Next step:"), words(" "), text(&problem.next_step)]));
        blocks.extend(problem.output.iter().map(|output| block("text", output)));
    }
    blocks.extend(strip("", &report.attempts));
    Section::new("", blocks)
}

fn strip<'a>(label: &'static str, attempts: &'a [AttemptFacts]) -> Option<Element<'a>> {
    (!attempts.is_empty()).then_some(Element::Strip { label, attempts })
}

fn comparison(report: &Report) -> Vec<Section<'_>> {
    let Some(claim) = report.claim.as_ref().filter(|_| !report.attempts.is_empty()) else { return Vec::new() };
    let observed = match &report.failure {
        Some(observed) => {
            let mut line = vec![words("Kind "), code(observed.failure.kind.name())];
            line.extend(observed.location().into_iter().flat_map(|place| [words(" at "), code(place)]));
            line.extend([words(", fingerprint "), code(&observed.fingerprint), words(".")]);
            vec![block("text", observed.headline()), Element::Paragraph(line)]
        }
        None => vec![Element::Paragraph(vec![words("No failure.")])],
    };
    let rule = report.rule.iter().map(|rule| Element::Paragraph(vec![Span::Label("Rule:"), words(" "), text(rule)]));
    let title = if report.ledger.is_some() { "Reported" } else { "Claimed" };
    vec![
        Section { is_half: true, ..Section::new(title, [block("text", claim)]) },
        Section { is_half: true, ..Section::new("Observed", observed) },
        Section::new("", rule),
    ]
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
    if let Some(bisect) = report.bisect.as_ref().filter(|bisect| bisect.passage() == passage) {
        blocks.push(Element::Path {
            tried: &bisect.tried,
            found: bisect.first_bad.as_deref().or(bisect.fixed_by.as_deref()),
        });
    }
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
    lines.extend(project.remote.iter().map(|remote| vec![words("Repository: "), code(remote)]));
    lines.push(vec![words("Revision: "), text(report.revision_in_words())]);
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

impl TriedCommit {
    pub(super) fn short(&self) -> &str {
        short(&self.commit)
    }
}
