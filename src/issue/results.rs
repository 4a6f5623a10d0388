//! Wrong and right results in prose and comments: "should be 4, but I get 5".

use super::labels::Role;

const VALUE: &str = concat!(
    r#"`[^`]+`|"[^"\n]*"|\B'[^'\n]*'\B|\[[^\]\n]*\]+|\{[^}\n]*\}+|\b(?:Ok|Err|Some)\(\S*\)"#,
    r"|-?\b\d[\d.]*(?:e[-+]?\d+)?\b|\b(?:[Tt]rue|[Ff]alse|None|null|undefined|nil|NaN|nan|Infinity)\b"
);

#[derive(Debug, Clone, PartialEq, Eq, Default)]
pub struct Results {
    pub actual: Option<String>,
    pub expected: Vec<String>,
}

impl Results {
    /// A line under "Expected" or "Actual" that is no sentence is the result itself.
    pub fn or_bare(self, line: &str, section: Role, is_heading: bool) -> Self {
        let is_bare = || {
            !is_heading
                && self == Self::default()
                && line.len() < 200
                && pattern!(r"^\S*[^\sA-Za-z]\S*[^\s.:!?]$").is_match(line)
        };
        match section {
            Role::Actual if is_bare() => Self { actual: Some(line.into()), expected: Vec::new() },
            Role::Expected if is_bare() => Self { actual: None, expected: vec![line.into()] },
            _ => self,
        }
    }
}

/// `section` is what a value with no word of its own is taken for.
pub fn in_sentence(sentence: &str, section: Role) -> Results {
    let mut results = Results::default();
    let (mut start, mut carried, mut in_condition) = (0, None, false);
    for whole in pattern!(VALUE).find_iter(sentence) {
        let (before, after) = (sentence[start..whole.start()].to_lowercase(), &sentence[whole.end()..]);
        let is_first = std::mem::replace(&mut start, whole.end()) == 0;
        let value = whole.as_str().trim_matches('`');
        let clause = pattern!(r"\b(?:but|however|whereas|while|though|yet|and)\b|[;,(]")
            .split(&before)
            .last()
            .unwrap_or_default();
        let inherited = carried.take().filter(|_| clause.len() == before.len());
        let role =
            role_of(clause, section, inherited).or(Some(section).filter(|_| is_first && is_alone(clause, after)));
        // "`total` is `3`" gives a result, and "when `strict` is `true`" does not.
        let is_stated = !is_first && before == " is " && !in_condition;
        let last_word = before.strip_suffix(' ').and_then(|words| words.rsplit([' ', '(']).next());
        in_condition = matches!(last_word, Some("when" | "if" | "unless" | "where"));
        let role = role.or((is_stated && section != Role::Expected).then_some(Role::Actual));
        let Some(role) = role else { continue };
        let is_subject = pattern!(r"^ (?:to|should|would|returns|gives|is called)\b").is_match(after);
        let is_argument =
            pattern!(r"\b(?:for|with|on|of|in|from|at|since|version|line|when|if|using|calling|passing) (?:\w+ )?$")
                .is_match(clause)
                && !pattern!(r"(?:instead of|result\w* in|(?:value|result|output) of|up with) $").is_match(clause);
        let is_count = whole.as_str().starts_with(|c: char| c.is_ascii_digit())
            && pattern!(r"^(?:[-:/%]\w| (?:\w+s|of)\b)").is_match(after);
        match role {
            _ if is_subject || is_argument || is_count => carried = Some(role).filter(|&role| role == Role::Expected),
            Role::Expected => results.expected.push(value.into()),
            Role::Actual if results.actual.is_none() => results.actual = Some(value.into()),
            _ => {}
        }
    }
    results
}

fn is_alone(before: &str, after: &str) -> bool {
    before.trim_matches([' ', '=', '>', '-']).is_empty()
        && pattern!(r"^(?:[ .]*$| *[,(;!<]| (?:but|instead|is (?:printed|returned)|- ))").is_match(after)
}

fn role_of(clause: &str, section: Role, inherited: Option<Role>) -> Option<Role> {
    if !clause.contains(|c: char| c.is_alphabetic() || c == '>') {
        return None;
    }
    let near = |cue: &regex::Regex| {
        cue.find_iter(clause).last().is_some_and(|cue| clause[cue.end()..].split_whitespace().count() <= 7)
    };
    let is_denied = || pattern!(r"\bnot\b|n't|\bnever\b").is_match(clause);
    let wish = pattern!(
        r"\b(?:should|ought|supposed|must|expect\w*|want\w*|instead of|rather than|correct|right \w+|used to|previously|would be)"
    );
    let outcome = pattern!(
        r"\b(?:got|get\w*|give\w*|gave|return\w*|print\w*|output\w*|yield\w*|produc\w*|comes? (?:back|out)|result\w*|actual\w*|instead",
        r"|receiv\w*|shows?|see|evaluates|becomes|ends? up|renders?)\b|[-=]>"
    );
    match (near(wish), near(outcome)) {
        _ if clause.contains("correctly") && !clause.contains("incorrectly") => None,
        (true, _) => Some(if is_denied() && !clause.contains("instead of") { Role::Actual } else { Role::Expected }),
        _ if clause.trim() == "not" => Some(Role::Expected),
        (_, true) if is_denied() || inherited.is_some() => Some(Role::Expected),
        (_, true) if section == Role::Expected && !pattern!(r"actual|instead|current|\bgot\b").is_match(clause) => {
            Some(section)
        }
        (_, true) => Some(Role::Actual),
        _ => inherited.filter(|_| pattern!(r"\b(?:be|equal) (?:to )?$").is_match(clause)),
    }
}

/// A comment on a statement: its result, with or without words around it.
pub fn in_comment(comment: &str) -> Results {
    if comment.is_empty() {
        return Results::default();
    }
    let labelled = comment.contains('\n').then(|| in_labelled_lines(comment));
    if let Some(both) = labelled.filter(|labelled| labelled.actual.is_some() && !labelled.expected.is_empty()) {
        return both;
    }
    let mut results = in_sentence(&comment.replace('\n', "; "), Role::Actual);
    // A result need not be a literal: `// => 2020-01-31, should be 2020-02-01`.
    let free = pattern!(
        r"(?is)^(?:(?:[-=]?>|(?:prints|outputs?|returns|gives|got|actual|result)\b:?) *\n?)?(.*?)",
        r"(?:[ ,;(\n-]*(?:but )?\b(?:expected|should (?:be|print|return|output)|instead of|want)\b:? *(.+?))?$"
    );
    let Some(found) = free.captures(comment) else { return results };
    let is_literal = |text: &&str| {
        pattern!(r"^(?:[^A-Za-z]|\w+[(.:/]|\S+$)").is_match(text)
            && !pattern!(r"(?i)^\W*(?:ok|fine|good|bad|wrong|bug|fails?|works|correct|error|boom|noqa|type:.*)?\W*$")
                .is_match(text)
    };
    let remark = pattern!(r"(?i),? +(?:<-.*|[(-]* ?(?:wrong|incorrect|bug|correct|ok|but|which)\b.*|[❌✅].*)");
    let actual = remark.split(found.get(1).map_or("", |text| text.as_str())).next().map(str::trim).filter(is_literal);
    let expected = found
        .get(2)
        .map(|text| text.as_str())
        .map(|text| if text.contains('(') { text } else { text.trim_end_matches(')') });
    // A bare word is a result only after a mark such as an arrow: it may as well be a remark.
    let is_marked = found.get(1).is_some_and(|text| text.start() > 0);
    let is_word = |text: &str| pattern!(r"^[A-Za-z]+$").is_match(text);
    if let Some(actual) = actual.filter(|actual| !actual.contains('`') && (is_marked || !is_word(actual))) {
        results.actual = Some(actual.into());
    }
    results.expected.extend(expected.filter(is_literal).filter(|text| !text.contains(", but")).map(String::from));
    results.expected.dedup();
    results
}

/// Lines such as `Expected: a b` and `Actual: a  b`, whose values run to the next label.
pub fn in_labelled_lines(text: &str) -> Results {
    let label = pattern!(
        r"(?mi)^[#/ ]*(expected|want|actual|got|received|result)(?: (?:output|result|value)(?: [a-z]+){0,2})?",
        r#"(?: *(?::[ \t]*\n?|\n)| +([\[{"'\d]))"#
    );
    let labels: Vec<regex::Captures> = label.captures_iter(text).collect();
    let mut results = Results::default();
    for (at, found) in labels.iter().enumerate() {
        let end = labels.get(at + 1).map_or(text.len(), |next| next.get_match().start());
        let start = found.get(2).map_or(found.get_match().end(), |first| first.start());
        let value = text[start..end].trim_end().trim_matches('`');
        match found[1].to_lowercase().as_str() {
            _ if value.is_empty() => {}
            "expected" | "want" => results.expected.push(value.into()),
            _ => results.actual = Some(value.into()),
        }
    }
    results
}

/// Whether a comment marks its statement as the one that goes wrong.
pub fn marks_fault(comment: &str) -> bool {
    !comment.is_empty()
        && pattern!(
            r"(?i)\b(?:wrong|incorrect|bug|should|unexpected|instead|bad|oops)\b|❌|\?\?|!!|(?:^|[^s] |[(,])expected"
        )
        .is_match(comment)
}

pub fn marks_control(comment: &str) -> bool {
    !comment.is_empty()
        && !marks_fault(comment)
        && pattern!(r"(?i)\b(?:ok|fine|good|correct(?:ly)?|works|as expected)\b|✅").is_match(comment)
}
