//! Strings that look like secrets. Each is a fault, so a name alone is not enough: its value must look drawn by lot.

use std::ops::Range;
use std::sync::LazyLock;

use regex::Regex;

use crate::pattern::compile;

/// Forms that nothing but a credential has.
const TOKENS: [(&str, &str); 10] = [
    ("a GitHub token", r"\b(?:gh[pousr]_[A-Za-z0-9]{20,}|github_pat_\w{22,})"),
    ("a GitLab token", r"\bglpat-[\w-]{20,}"),
    ("an AWS key", r"\b(?:AKIA|ASIA)[A-Z0-9]{16}\b"),
    ("a model provider's key", r"\bsk-(?:(?:ant|proj|svcacct)-[\w-]{16,}|[A-Za-z0-9]{20,})|\bhf_[A-Za-z0-9]{30,}"),
    ("a Google key", r"\bAIza[\w-]{30,}"),
    ("a Slack token", r"\bxox[abprs]-[A-Za-z0-9-]{10,}"),
    ("a Stripe key", r"\b[rs]k_live_[A-Za-z0-9]{16,}"),
    ("a package registry's token", r"\b(?:npm_[A-Za-z0-9]{36}|pypi-AgE[\w-]{20,})"),
    ("a private key", r"-----BEGIN (?:[A-Z]+ )*PRIVATE KEY(?: BLOCK)?-----"),
    ("a JSON Web Token", r"\beyJ[\w-]{8,}\.eyJ[\w-]{8,}\.[\w-]{8,}"),
];

/// Places where a credential stands, or a stand-in for one. Each says whether its value must mix letters and digits.
const PLACES: [(&str, &str, bool); 4] = [
    ("a password in a URL", r"://[\w.%+-]*:([^\s/@:'\x22]{3,})@[\w\[]", false),
    ("an authorization header", r"(?i)\bauthorization\W{1,6}(?:bearer|basic|token) ([\w.~+/=-]{12,})", false),
    (
        "a variable's value",
        r"\b[A-Z0-9_]*(?:SECRET|TOKEN|PASSWORD|PASSWD|API_?KEY|ACCESS_KEY|PRIVATE_KEY)(?:_[A-Z0-9_]*)?(?:=|: )['\x22]?([\w+/=!@#%-]{8,})(?:$|[\s'\x22`\\;,&])",
        true,
    ),
    (
        "a key's value",
        r"(?i)(?:secret|token|password|passwd|api[_-]?key|access[_-]key)['\x22]? ?[=:] ?['\x22]?([\w+/=-]{20,})(?:$|[\s'\x22`\\;,&])",
        true,
    ),
];

struct Form {
    kind: &'static str,
    pattern: Regex,
    must_mix: bool,
}

static FORMS: LazyLock<Vec<Form>> = LazyLock::new(|| {
    let all = TOKENS.into_iter().map(|(kind, form)| (kind, form, false)).chain(PLACES);
    all.map(|(kind, form, must_mix)| Form { kind, pattern: compile(&[form]), must_mix }).collect()
});

/// What each looks like, and where it is, from left to right.
fn find(line: &str) -> Vec<(&'static str, Range<usize>)> {
    let is_stand_in =
        pattern!(r"(?i)redacted|x{4}|\*{3}|your|dummy|placeholder|^[$%<{\[/]|^(?:pass(?:word)?|pwd|secret|token)$");
    let mut found = Vec::new();
    for form in FORMS.iter().filter(|form| form.pattern.is_match(line)) {
        for captures in form.pattern.captures_iter(line) {
            let is_real = |value: &str| {
                let mixes = value.contains(|c: char| c.is_ascii_digit()) && value.contains(char::is_alphabetic);
                !is_stand_in.is_match(value) && (mixes || !form.must_mix)
            };
            match captures.get(1) {
                Some(value) => found.extend(is_real(value.as_str()).then(|| (form.kind, value.range()))),
                None => found.push((form.kind, captures.get_match().range())),
            }
        }
    }
    found.sort_by_key(|(_, place)| place.start);
    found.dedup_by(|(_, later), (_, earlier)| {
        let overlaps = later.start < earlier.end;
        if overlaps {
            earlier.end = earlier.end.max(later.end);
        }
        overlaps
    });
    found
}

/// The line without its secrets, so that no other remark repeats one, and what each looked like.
pub fn masked(line: &str) -> (String, Vec<&'static str>) {
    let (mut text, mut kinds, mut end) = (String::new(), Vec::new(), 0);
    for (kind, place) in find(line) {
        kinds.push(kind);
        text.extend([&line[end..place.start], "***"]);
        end = place.end;
    }
    (text + &line[end..], kinds)
}
