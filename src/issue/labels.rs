//! What the words around a block say that it is.

use super::document::Block;
use super::text::sentences;

#[derive(Debug, Clone, Copy, PartialEq, Eq)]
pub enum Role {
    /// What the reporter got, or the code that fails.
    Actual,
    Expected,
    /// Code that works, shown for contrast or as a way around the bug.
    Control,
    Input,
    /// The project's own source, or a change proposed for it.
    Source,
    Environment,
    Unlabelled,
}

pub fn of_block(block: &Block) -> Role {
    let lead = sentences(&block.lead).last().unwrap_or_default();
    let first_line = block.text.split_once('\n').map_or("", |(first, _)| first);
    let comment = first_line.strip_prefix('#').or(first_line.strip_prefix("//")).unwrap_or_default().trim_start();
    let is_one_case = || !block.text.lines().skip(1).any(|line| line.contains('#') || line.contains("//"));
    let comment = if comment.chars().count() <= 40 && is_one_case() { comment } else { "" };
    let trail = Some(block.trail.as_str())
        .filter(|trail| !trail.is_empty() && pattern!(r"(?i)^(?:this |that |which |it )?works").is_match(trail));
    let heading = of_words(&block.heading);
    // "The output should be:" and "Output:" both stand under "Expected behavior".
    let plain_lead = pattern!(r"(?i)^(?:\w+ ){0,2}(?:output|print|result|return|give)s?(?: is)?:?$");
    if heading == Role::Expected
        && plain_lead.is_match(lead)
        && !pattern!(r"(?i)actual|current|instead|but").is_match(lead)
    {
        return heading;
    }
    // "Version: 1.2" is a whole fact, and introduces nothing.
    let is_fact =
        of_words(lead) == Role::Environment && lead.split_once(':').is_some_and(|(_, value)| !value.is_empty());
    let roles = [if is_fact { "" } else { lead }, comment, trail.unwrap_or_default()].into_iter().map(of_words);
    roles.chain([heading]).find(|&role| role != Role::Unlabelled).unwrap_or(Role::Unlabelled)
}

/// A line such as "Expected:" speaks for the line below it, as a heading would.
pub fn of_bare_label(line: &str) -> Option<Role> {
    let label = line.strip_suffix(':')?;
    let found = pattern!(r"(?i)^(?:(expect(?:ed)?|want(?:ed)?)|actual|got)(?: \w+)?$").captures(label)?;
    Some(if found.get(1).is_some() { Role::Expected } else { Role::Actual })
}

/// The last clause that says anything decides: "this works in 1.0, but in 2.0 it fails:".
pub fn of_words(words: &str) -> Role {
    if words.is_empty() {
        return Role::Unlabelled;
    }
    let words =
        if words.contains('`') { pattern!(r"`[^`]*`").replace_all(words, "_") } else { words.into() }.to_lowercase();
    let turns = pattern!(r"\b(?:but|however|whereas|while|yet|although|though)\b").split(&words);
    turns.fold(Role::Unlabelled, |before, turn| {
        let clauses = pattern!(r"\band\b|[;,]").split(turn).map(of_clause);
        match (before, clauses.filter(|&role| role != Role::Unlabelled).last()) {
            // "That works, but this:" turns to what does not.
            (Role::Expected | Role::Control, None) => Role::Actual,
            (_, role) => role.unwrap_or(before),
        }
    })
}

fn of_clause(clause: &str) -> Role {
    let tests = [
        (
            Role::Control,
            pattern!(
                r"work-? ?around|\b(?:no|without(?: an| any)?) (?:error|problem|issue|exception|crash|panic)",
                r"|(?:not|n't|never) (?:fail|crash|panic|raise|throw|hang|happen|occur)|goes away|which is (?:good|right|correct|expected|fine)"
            ),
        ),
        (
            Role::Actual,
            pattern!(
                r"(?:\bnot|n't|no longer|stopped) (?:work|true|ok|fine|correct|right|what|as expected|the case)",
                r"|\bunexpected|\bactual|\binstead\b *(?:$|[^ o]|o[^f])|\bwrong|incorrect|实际|實際|実際|tatsächlich|obtenid|obtenu|фактическ"
            ),
        ),
        (
            Role::Control,
            pattern!(
                r"\bwork(?:s|ed|ing)\b|\b(?:is|was|are|runs?|ran) (?:fine|ok)\b|\bsucceeds|\bpasses\b",
                r"|\bcorrectly|for comparison|as expected|\bused to\b|\bpreviously|^ *(?:ok|good|fine):?$"
            ),
        ),
        (
            Role::Expected,
            pattern!(
                r"\bexpect|\bshould\b|\bought\b|\bdesired|\bwant(?:ed)?\b|supposed to|\bcorrect\b",
                r"|(?:would|'d) like|hoping|instead of|rather than|期望|预期|期待|erwartet|esperad|attendu|ожида"
            ),
        ),
        (
            Role::Source,
            pattern!(
                r"\b(?:possible|proposed|suggested|potential|simple|easy|the|a) (?:fix|patch|solution)\b|culprit",
                r"|root cause|comes? from|caused by|\b(?:this|these|offending|relevant) (?:lines?|branch|check)\b|implementation"
            ),
        ),
        (
            Role::Actual,
            pattern!(
                r"\b(?:fail|crash|panic|raise|throw|hang|break|produc|print|output|result|yield|return|give)",
                r"(?:s|es|ed|ing|e)?\b|\b(?:got|get|error|traceback|stack ?trace|current|observed|broken|afterwards|becomes)\b",
                r"|what happen|\bi see\b|did you see|^ *(?:after|bad|now):?$"
            ),
        ),
        (Role::Environment, pattern!(r"environment|\bversions?\b|system info|pip (?:freeze|list)|\bgo env\b|platform")),
        (Role::Input, pattern!(r"\b(?:input|file|data|config\w*|contents?|document|given)\b|^ *before:?$")),
    ];
    tests.into_iter().find(|(_, words)| words.is_match(clause)).map_or(Role::Unlabelled, |(role, _)| role)
}
