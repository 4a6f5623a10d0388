//! Recognises systems, runtimes and versions in a line of text.

use std::borrow::Cow;

use super::codebase::short_name;
use super::text::is_same_name;
pub use crate::language::is_plausible;
use crate::language::{any_of, of_all};

pub const VERSION: &str = r"v?(\d+(?:\.(?:\d+|x\b))+(?:[-.]?(?:a|b|rc|alpha|beta|dev|post|pre|next)[.]?\d*\b)*)";

/// A template's example is nobody's fact.
pub fn without_examples(text: &str) -> Cow<'_, str> {
    let example = pattern!(
        r"(?i)[\[(<](?:e\.?g\b|ex\b|for example|such as|your |insert |please )[^\])>]*[\])>]?|\b(?:e\.g\.|for example)[^|]*"
    );
    match example.replace_all(text, "") {
        Cow::Borrowed(text) if !text.contains('`') => text.trim().into(),
        rest => rest.replace('`', "").trim().to_owned().into(),
    }
}

pub fn is_placeholder(value: &str) -> bool {
    pattern!(r"(?i)^(?:\W*|n/?a|none|unknown|todo|tbd|no response|x(?:\.[xyz])+|<.*>|\[.*\]|\{\{.*|(?:\d\. *\W*)+)$").is_match(value)
        || pattern!(r"(?i)^(?:steps to reproduce the behaviou?r|a clear and concise|go to '|click on '|scroll down to|see error$|(?:please )?(?:paste|put|describe|provide) (?:the|your|a) )").is_match(value)
}

pub fn system_in(text: &str) -> Option<&str> {
    let system = pattern!(
        r"\b(?:(?i:ubuntu|debian|fedora|centos|rhel|arch ?linux|alpine|nixos|manjaro|opensuse|freebsd|mac ?os(?: ?x)?|os ?x|darwin|linux|wsl2?|win(?:32|64|1[01])|windows/\w+|windows \d+)|Windows)\b",
        r"(?:/\w+|[ -]\d+(?:\.\d+)*\b)?"
    );
    // "Debian 12" says more than the "linux/amd64" before it.
    system.find_iter(text).map(|found| found.as_str()).min_by_key(|name| name.to_lowercase().starts_with("linux"))
}

/// A pattern whose one group is a runtime's name.
fn runtime() -> String {
    let spellings: Vec<&str> = of_all(|one| one.mentions.runtimes).map(|(_, spelling)| spelling).collect();
    format!(r"(?i)\b({})", spellings.join("|"))
}

/// A runtime's name and the version after it.
pub fn runtime_in(text: &str) -> Option<(&str, &str)> {
    let versioned = pattern!(
        &runtime(),
        r"(?: \(\w+\))?(?: version)?[ :=@-]*(?:is |",
        &any_of(|one| one.mentions.version_prefixes),
        r")?v?(\d+(?:\.\d+){0,2})(?:\b|[a-z])"
    );
    let mut all =
        versioned.captures_iter(text).filter_map(|found| Some((found.get(1)?.as_str(), found.get(2)?.as_str())));
    all.find(|(name, version)| is_plausible(name, version))
}

pub fn runtime_name_in(text: &str) -> Option<&str> {
    Some(pattern!(&runtime(), &any_of(|one| one.mentions.name_endings), r"?\b").captures(text)?.get(1)?.as_str())
}

/// Whether a line of output gives a runtime's version away.
pub fn is_banner(line: &str) -> bool {
    pattern!(&any_of(|one| one.mentions.banners)).is_match(line)
}

/// Whether a command asks for a version, and not for a runtime's or a tool's.
pub fn asks_for_version(command: &str) -> bool {
    pattern!("--version|", &any_of(|one| one.mentions.version_queries)).is_match(command)
        && !pattern!(&any_of(|one| one.mentions.versioned_in_commands)).is_match(command)
}

/// Whether a label starts with the name of a tool that has a version of its own.
pub fn names_tool(label: &str) -> bool {
    pattern!("(?i)^(?:browser|kernel|docker|", &any_of(|one| one.mentions.versioned_in_labels), ")").is_match(label)
}

/// What to ask a reporter who names no runtime.
pub fn runtime_question() -> &'static str {
    static QUESTION: std::sync::LazyLock<String> = std::sync::LazyLock::new(|| {
        let examples: Vec<&str> = of_all(|one| one.mentions.examples).collect();
        format!("Which runtime do you use, and which version of it (such as {})?", examples.join(" or "))
    });
    &QUESTION
}

/// The first version in a text that is not a runtime's or a system's.
pub fn version_in(text: &str) -> Option<&str> {
    versions(text).next().map(|(_, version, _)| version)
}

/// Each such version, with the text before it (from the last one) and after it.
pub fn versions(text: &str) -> impl Iterator<Item = (&str, &str, &str)> {
    let mut start = 0;
    pattern!(r"\b", VERSION, r"|\bv\d+\b").find_iter(text).filter_map(move |whole| {
        let before = &text[std::mem::replace(&mut start, whole.end())..whole.start()];
        let is_foreign = pattern!(
            "(?i)(?:",
            &any_of(|one| one.mentions.versioned_in_prose),
            r"|ubuntu|debian|os ?x?|windows|linux|alpine|fedora)(?: version| \(\w+\))?[ :=-]*$"
        )
        .is_match(before);
        (!is_foreign).then_some((before, whole.as_str().trim_start_matches('v'), &text[whole.end()..]))
    })
}

/// Whether a label or the words before a version end in the project's name.
pub fn names_project(words: &str, names: &[String]) -> bool {
    if names.is_empty() {
        return false;
    }
    let tail = pattern!(r"(?i)(?:'s)?(?:[ ._]*version_*)?[ :=@(\x22',]*(?:is )?$").find(words);
    let last = words[..tail.map_or(words.len(), |tail| tail.start())].rsplit([' ', '(', '"', '/']).next();
    names.iter().any(|name| is_same_name(short_name(name), last.unwrap_or_default()))
}

#[derive(Debug, Default)]
pub struct Mentioned<'a> {
    pub bad: Option<&'a str>,
    pub good: Option<&'a str>,
}

/// The commit at which a sentence says that the problem was seen.
pub fn commit_seen_at(sentence: &str) -> Option<&str> {
    let is_cure = pattern!(r"(?i)\b(?:fix\w*|work(?:s|ed|ing)|fine|good|before|until|prior)\b");
    let commit = pattern!(r"(?i)\b(?:at|on|with|using|as of) (?:\w+ ){0,2}commit:? ([0-9a-f]{7,40})\b");
    Some(commit.captures(sentence).filter(|_| !is_cure.is_match(sentence))?.get(1)?.as_str())
}

/// The versions that a sentence calls broken and working.
pub fn in_sentence<'a>(sentence: &'a str, names: &[String]) -> Mentioned<'a> {
    let mut mentioned = Mentioned::default();
    if !sentence.contains(|c: char| c.is_ascii_digit()) {
        return mentioned;
    }
    if let Some(found) =
        pattern!(r"(?i)(?:from|between|going|regression:?) (?:\w+ )?", VERSION, r" (?:to|and|-+>|→|=>) ", VERSION)
            .captures(sentence)
        && pattern!(r"(?i)regress|upgrad|updat|bump|somewhere|broke|began|start|chang|version").is_match(sentence)
    {
        return Mentioned { good: found.get(1).map(|good| good.as_str()), bad: found.get(2).map(|bad| bad.as_str()) };
    }
    let turn = pattern!(r"(?i)\b(?:but|and|while|whereas|however)\b|[,;]");
    let works = |clause: &str| {
        pattern!(r"(?i)\b(?:work(?:s|ed|ing)|fine|ok|good|correct(?:ly)?|passe[sd]|as expected|i expected|downgrad\w+|revert\w*)\b").is_match(clause)
            && !pattern!(r"(?i)\b(?:not|no longer|stopped|never)\b|n't").is_match(clause)
    };
    for (before, version, after) in versions(sentence).take(8) {
        let lead = turn.split(before).last().unwrap_or_default();
        let is_cued = pattern!(
            r"(?i)(?:\b(?:version|release|since|using|(?:upgrad|updat|downgrad|revert)\w+ to|as of)[ :(]*|[<>]=? ?)$"
        )
        .is_match(lead)
            || (pattern!(r"(?i)\b(?:in|on|with|at|until|to) $").is_match(lead)
                && (version.matches('.').count() > 1
                    || works(lead)
                    || pattern!(r"(?i)\b(?:fail|broke|break|crash|bug|wrong|happen|seen|regress)").is_match(sentence)
                        && !pattern!(r"(?i)(?:results?|fails|crashes) (?:in|with|on) $").is_match(lead)))
            || sentence[..sentence.len() - after.len() - version.len()].ends_with('v');
        let is_others = || {
            pattern!(r"(?i)([\w-]+)(?: version:?|[=@]=?) ?$").captures(lead).is_some_and(|word| {
                !names.is_empty()
                    && !pattern!(r"(?i)^(?:in|on|with|since|the|using|latest|current|to|from|at|of|until|use)$")
                        .is_match(&word[1])
            })
        };
        if !(names_project(lead, names) || (is_cued && !is_others())) {
            continue;
        }
        let rest = turn.split(after).next().unwrap_or_default();
        let is_first_bad = pattern!(r"(?i)\b(?:before|until|prior to|since)(?: version)? $").is_match(lead);
        let slot = if !is_first_bad && (works(lead) || works(rest)) { &mut mentioned.good } else { &mut mentioned.bad };
        *slot = slot.or(Some(version));
    }
    mentioned
}
