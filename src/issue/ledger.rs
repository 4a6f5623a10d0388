//! The reporter's facts, each with the line that it came from.

use std::collections::BTreeMap;

use schemars::JsonSchema;
use serde::{Deserialize, Serialize};

use super::blocks::{Classified, Content};
use super::cues::{self, Cue};
use super::document::{Document, Line, Post};
use super::{errors, facts, text};

const MAX_VALUE_CHARS: usize = 200;
const MAX_STEPS_CHARS: usize = 4000;

/// The reporter's facts.
#[derive(Debug, Clone, PartialEq, Eq, Default, Serialize, Deserialize, JsonSchema)]
pub struct Ledger {
    pub os: Option<String>,
    pub runtime: Option<String>,
    pub runtime_version: Option<String>,
    pub version: Option<String>,
    pub last_known_good: Option<String>,
    pub repro_steps: Option<String>,
    /// Those of `os`, `runtime`, `version` and `repro_steps` that the report does not give.
    pub missing: Vec<String>,
    /// For each fact, the line that it came from.
    pub captured_from: BTreeMap<String, Capture>,
}

#[derive(Debug, Clone, PartialEq, Eq, Serialize, Deserialize, JsonSchema)]
pub struct Capture {
    /// From 1.
    pub line: usize,
    /// Which of the reporter's replies holds the line, from 1; null for the report itself.
    pub reply: Option<usize>,
    pub text: String,
}

impl Ledger {
    /// What to ask the reporter for the missing facts.
    pub fn questions(&self) -> Vec<String> {
        self.missing.iter().map(|fact| Self::question(fact).into()).collect()
    }

    /// `fact` is one of the names that `missing` can hold.
    pub fn question(fact: &str) -> &'static str {
        match fact {
            "os" => "Which operating system do you use?",
            "runtime" => facts::runtime_question(),
            "version" => "Which version of the project shows the problem?",
            _ => "Which steps, code or command lead to the problem?",
        }
    }
}

/// How a fact was given, weakest first.
#[derive(Debug, Clone, Copy, PartialEq, Eq, PartialOrd, Ord)]
enum Firmness {
    Implied,
    Prose,
    Labelled,
    /// Labelled with the project's own name.
    Named,
}

#[derive(Clone, Copy)]
struct Place<'a> {
    source: Post,
    number: usize,
    text: &'a str,
}

struct Collector<'a> {
    names: &'a [String],
    facts: BTreeMap<&'static str, (Firmness, String, Capture)>,
    /// The runtime that the previous label named with no number.
    open_runtime: Option<String>,
}

pub fn read(document: &Document, blocks: &[Classified], names: &[String]) -> Ledger {
    let mut collector = Collector { names, facts: BTreeMap::new(), open_runtime: None };
    let lines: Vec<&Line> = document.lines.iter().filter(|line| line.source != Post::Maintainer).collect();
    for (at, line) in lines.iter().enumerate() {
        let place = Place { source: line.source, number: line.number, text: &line.text };
        let previous =
            at.checked_sub(1).map(|at| lines[at]).filter(|previous| previous.blocks_before == line.blocks_before);
        collector.line(place, previous.map(|previous| (previous.text.as_str(), previous.is_heading)), line.is_heading);
        if !collector.facts.contains_key("repro_steps") {
            collector.steps(place, &lines[at + 1..], line, document);
        }
    }
    for Classified { block, cue, content } in blocks.iter().filter(|one| one.block.source != Post::Maintainer) {
        let place = |at, text| Place { source: block.source, number: block.first_line + at, text };
        let is_code = matches!(content, Content::Script { .. } | Content::Session { .. } | Content::Shell(_));
        if is_code && !matches!(cue, Cue::Environment | Cue::Wanted | Cue::Fine) {
            collector.set(
                "repro_steps",
                &block.text,
                Firmness::Implied,
                place(0, block.text.lines().next().unwrap_or_default()),
            );
        }
        let mut previous = block.lead.as_str();
        for (at, text) in block.text.lines().enumerate().filter(|_| *cue != Cue::Fine) {
            if *cue == Cue::Environment && errors::trace_start(text).is_none() {
                collector.line(place(at, text), Some((previous, at == 0)), false);
            } else {
                collector.output(place(at, text), previous);
            }
            previous = text;
        }
    }
    collector.finish()
}

fn cells(row: &str) -> Vec<&str> {
    row.trim_matches([' ', '|']).split('|').map(str::trim).collect()
}

impl Collector<'_> {
    fn set(&mut self, fact: &'static str, value: &str, firmness: Firmness, place: Place) {
        let reply = if let Post::Reply(number) = place.source { Some(number) } else { None };
        let is_better = |(known, _, capture): &(Firmness, String, Capture)| (firmness, reply) > (*known, capture.reply);
        if self.facts.get(fact).is_none_or(is_better) && !facts::is_placeholder(value) {
            let value = text::as_typed(value);
            let limit = if fact == "repro_steps" { MAX_STEPS_CHARS } else { MAX_VALUE_CHARS };
            let capture = Capture {
                line: place.number,
                reply,
                text: text::as_typed(place.text).chars().take(MAX_VALUE_CHARS).collect(),
            };
            self.facts.insert(fact, (firmness, value.chars().take(limit).collect(), capture));
        }
    }

    fn set_runtime(&mut self, text: &str, firmness: Firmness, place: Place) -> bool {
        let Some((name, version)) = facts::runtime_in(text) else { return false };
        self.set("runtime", name, firmness, place);
        self.set("runtime_version", version, firmness, place);
        true
    }

    /// `previous` is the line above, and whether that is a heading.
    fn line(&mut self, place: Place, previous: Option<(&str, bool)>, is_heading: bool) {
        let text = facts::without_examples(place.text);
        let above = previous.map(|(above, _)| facts::without_examples(above)).unwrap_or_default();
        if text.contains('|') {
            let row = cells(&text);
            let is_header = above.contains('|') && !above.contains(|c: char| c.is_ascii_digit());
            if !(row.len() == 2 && self.labelled(row[0], row[1], place)) && is_header {
                cells(&above).iter().zip(&row).for_each(|(label, value)| _ = self.labelled(label, value, place));
            }
        }
        let mut is_labelled = false;
        let next_label = pattern!(r"[,;] +([A-Za-z ]{2,20}:)");
        let pairs = if text.contains(':') && text.contains([',', ';']) {
            next_label.replace_all(&text, "\n$1")
        } else {
            text.clone()
        };
        for pair in pairs.lines().filter(|pair| pair.contains([':', '=']) || pair.contains(" - ")) {
            let split = pattern!(r"^(?:\[[ xX]\] )?([^:=]{1,60}?) *(?::|==?| - ) *(.*)$").captures(pair);
            is_labelled |= split.is_some_and(|found| self.labelled(&found[1], &found[2], place));
        }
        let is_answer = !is_heading
            && previous
                .is_some_and(|(above, is_heading)| is_heading || (above.ends_with([':', '?']) && !text.contains(':')));
        if is_answer && !is_labelled && above.len() < 100 {
            self.labelled(above.trim_end_matches([':', '?']), &text, place);
        }
        for sentence in text::sentences(&text) {
            let mentioned = facts::in_sentence(sentence, self.names);
            mentioned
                .bad
                .into_iter()
                .filter(|_| !is_labelled)
                .for_each(|version| self.set("version", version, Firmness::Prose, place));
            mentioned.good.into_iter().for_each(|version| self.set("last_known_good", version, Firmness::Prose, place));
            facts::commit_seen_at(sentence)
                .into_iter()
                .for_each(|commit| self.set("version", commit, Firmness::Implied, place));
            let system = facts::system_in(sentence);
            if system.is_none() && facts::runtime_in(sentence).is_none() {
                continue;
            }
            let is_elsewhere = cues::of_words(sentence, &|_| true) == Cue::Fine || mentioned.good.is_some();
            let firmness = if is_elsewhere { Firmness::Implied } else { Firmness::Prose };
            self.set_runtime(sentence, firmness, place);
            system.into_iter().for_each(|system| self.set("os", system, firmness, place));
        }
    }

    /// Whether the label is one of a fact.
    fn labelled(&mut self, label: &str, value: &str, place: Place) -> bool {
        let (value, open_runtime) = (value.trim(), self.open_runtime.take());
        let is_system = pattern!(
            r"(?i)\b(?:os|operating system|platform|distro\w*)\b|^system$|操作系统|betriebssystem|sistema operativo"
        )
        .is_match(label);
        let runtime = facts::runtime_name_in(label).filter(|_| !facts::names_project(label, self.names));
        let is_runtime =
            runtime.is_some() || pattern!(r"(?i)\b(?:runtime|interpreter|toolchain|compiler)\b").is_match(label);
        if is_system {
            let system = if is_runtime || value.len() > 60 { facts::system_in(value) } else { Some(value) };
            system.into_iter().for_each(|system| self.set("os", system, Firmness::Labelled, place));
        }
        if is_runtime && !self.set_runtime(value, Firmness::Labelled, place) {
            let number = pattern!(r"\d+(?:\.\d+){0,2}").find(value).map(|number| number.as_str());
            match (runtime, number) {
                (Some(name), Some(number)) => {
                    _ = self.set_runtime(&format!("{name} {number}"), Firmness::Labelled, place)
                }
                (None, _) if !is_system && !facts::is_placeholder(value) => {
                    let name = number
                        .and_then(|number| value.split(number).next())
                        .map_or(value, |name| name.trim_end_matches([' ', 'v']));
                    self.set("runtime", name, Firmness::Labelled, place);
                    number
                        .into_iter()
                        .for_each(|number| self.set("runtime_version", number, Firmness::Labelled, place));
                    self.open_runtime = number.is_none().then(|| name.to_owned());
                }
                _ => {}
            }
        }
        is_system || is_runtime || self.labelled_version(label, value, open_runtime, place)
    }

    fn labelled_version(&mut self, label: &str, value: &str, open_runtime: Option<String>, place: Place) -> bool {
        let generic = pattern!(
            r"(?i)^(?:(?:wh\w+|the|affected|package|library|lib|project|crate|module|app|installed|current|your|software|tool) )*",
            r"(?:versions?|release|версия|版本|バージョン|versión|versão)(?:\(s\))?(?: (?:used|affected|info\w*|number|are you \w+|of .*|/.*))?$"
        );
        let is_someones =
            self.names.is_empty() && pattern!(r"(?i)^[\w.'@/-]+ version$").is_match(label) && !facts::names_tool(label);
        let (fact, firmness) = match () {
            () if pattern!(r"(?i)last (?:known )?(?:good|work)|(?:good|working) version|worked in|last_known_good")
                .is_match(label) =>
            {
                ("last_known_good", Firmness::Labelled)
            }
            () if facts::names_project(label, self.names) => ("version", Firmness::Named),
            () if generic.is_match(label) || is_someones => ("version", Firmness::Labelled),
            () => return false,
        };
        let unnumbered =
            || pattern!(r"(?i)^(?:\d+|[0-9a-f]{7,40}|latest|main|master|head)\b").find(value).map(|word| word.as_str());
        let named = facts::versions(value)
            .find(|(before, ..)| facts::names_project(before, self.names))
            .map(|(_, version, _)| version);
        let Some(version) = named.or_else(|| facts::version_in(value)).or_else(unnumbered) else { return true };
        if open_runtime.is_some_and(|runtime| generic.is_match(label) && facts::is_plausible(&runtime, version)) {
            // It may be the runtime's, so any other word on the project's version goes first.
            self.set("runtime_version", version, Firmness::Labelled, place);
            self.set(fact, version, Firmness::Implied, place);
        } else {
            self.set(fact, version, firmness, place);
        }
        true
    }

    /// What a transcript, a manifest or the paths of a trace give away.
    fn output(&mut self, place: Place, previous: &str) {
        if facts::is_banner(place.text) {
            self.set_runtime(place.text, Firmness::Implied, place);
        }
        let is_own = |(before, ..): &(&str, &str, &str)| {
            facts::names_project(before.trim_end_matches(['-', '^', '~']), self.names)
        };
        let answer = facts::asks_for_version(previous).then(|| facts::version_in(place.text)).flatten();
        let version = answer.or_else(|| facts::versions(place.text).find(is_own).map(|(_, version, _)| version));
        version.into_iter().for_each(|version| self.set("version", version, Firmness::Implied, place));
    }

    /// The text after a label such as "Steps:", or the section under such a heading.
    fn steps(&mut self, place: Place, rest: &[&Line], line: &Line, document: &Document) {
        let label = pattern!(
            r"(?i)^\W*(?:(?:repro\w*[ _])?steps(?: to \w+(?: the \w+)?)?|(?:how )?to reproduce|repro(?:duction|ducer)?|what (?:i did|did you do)",
            r"|minimal[\w ,]* example|复现步骤|重现步骤|再現手順|pasos para reproducir) *(?:[:?|] *(.*))?$"
        );
        let Some(found) = label.captures(&line.text) else { return };
        let is_next_label = |next: &Line| {
            next.is_heading || pattern!(r"(?i)^(?:os|runtime|version|expected|actual)[\w ]*:").is_match(&next.text)
        };
        let end = rest
            .iter()
            .position(|next| is_next_label(next) || next.source != line.source || label.is_match(&next.text))
            .unwrap_or(rest.len());
        let blocks = &document.blocks
            [line.blocks_before..rest.get(end).map_or(document.blocks.len(), |next| next.blocks_before)];
        let mut parts: Vec<(usize, &str)> = rest[..end].iter().map(|next| (next.number, next.text.as_str())).collect();
        parts.extend(blocks.iter().map(|block| (block.first_line, block.text.as_str())));
        parts.extend(found.get(1).map(|value| (0, value.as_str().trim_matches([' ', '|']))));
        parts.sort();
        let steps: Vec<&str> =
            parts.into_iter().map(|(_, text)| text).filter(|text| !facts::is_placeholder(text)).collect();
        self.set("repro_steps", &steps.join("\n"), Firmness::Labelled, place);
    }

    fn finish(self) -> Ledger {
        let value = |fact: &str| self.facts.get(fact).map(|(_, value, _)| value.clone());
        let needed = ["os", "runtime", "version", "repro_steps"];
        Ledger {
            os: value("os"),
            runtime: value("runtime"),
            runtime_version: value("runtime_version"),
            version: value("version"),
            last_known_good: value("last_known_good"),
            repro_steps: value("repro_steps"),
            missing: needed.into_iter().filter(|fact| !self.facts.contains_key(fact)).map(String::from).collect(),
            captured_from: self.facts.iter().map(|(fact, (.., capture))| ((*fact).into(), capture.clone())).collect(),
        }
    }
}
