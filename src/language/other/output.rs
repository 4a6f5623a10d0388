//! The uncaught errors of Ruby, PHP, Perl and Lua, whose paths differ on every machine.

use crate::language::Printed;
use crate::verdict::{Failure, FailureKind, Frame, Obstacle};

pub const STARTS: &[&str] =
    &[r"\S+\.rb:\d+:in ", r"(?:PHP )?Fatal error: ", r".* at \S+\.p[lm] line \d+[.,]", r"lua[\d.]*: "];

type Reader = fn(&str) -> Option<Failure>;

pub fn read(text: &str) -> Printed {
    let readers: [(&str, Reader); 4] = [(":in ", ruby), ("error:", php), (" line ", perl), (".lua:", lua)];
    let failure = readers.iter().filter(|(sign, _)| text.contains(sign)).find_map(|(_, read)| read(text));
    let lacking = pattern!(r"^cannot load such file -- (\S+)|^Can't locate (\S+) in @INC|^module '(\S+)' not found");
    let obstacle =
        failure.as_ref().and_then(|failure| lacking.captures(&failure.message)?.iter().skip(1).flatten().next());
    let obstacle = obstacle.map(|name| Obstacle::MissingDependency(name.as_str().into()));
    Printed { failures: failure.into_iter().collect(), obstacle, ..Printed::default() }
}

/// Whether an error in the reporter's own lines says that they do not run by themselves.
pub fn is_of_incomplete_code(failure: &Failure) -> bool {
    pattern!(r#"^(?:uninitialized constant|undefined local variable|syntax error|Global symbol|Class \S+ not found)"#)
        .is_match(&failure.message)
}

fn frames(form: &regex::Regex, text: &str) -> Vec<Frame> {
    let frame = |found: regex::Captures| Frame {
        file: found["file"].into(),
        line: found["line"].parse().ok(),
        function: found
            .name("function")
            .and_then(|name| name.as_str().rsplit([' ', '#', '>']).next())
            .filter(|name| !name.is_empty())
            .map(Into::into),
        ..Frame::default()
    };
    form.captures_iter(text).take(100).map(frame).collect()
}

fn ruby(text: &str) -> Option<Failure> {
    let heading = pattern!(
        r"(?m)^\S+:\d+:in [`'][^\n]*?': (?<message>.*) \((?<type>[A-Z][\w:]*)\)\r?$",
        r"|^\s*(?<type2>[A-Z][\w:]*(?:Error|Exception))(?::\s*(?<message2>.*)| \((?<message3>.*)\))"
    );
    let found = heading.captures(text)?;
    let mut frames = frames(pattern!(r"(?<file>[^\s:]+\.rb):(?<line>\d+):in [`'](?<function>[^'\n]*)'"), text);
    frames.first()?;
    if text.contains("most recent call last") {
        frames.reverse();
    }
    let message = ["message", "message2", "message3"].iter().find_map(|name| found.name(name))?.as_str();
    // Ruby 3.3 no longer shows the receiver.
    let message = pattern!(r"^(undefined (?:local variable or )?method \S+) for (?:(nil)\b)?.*")
        .replace(message.trim(), "$1 for $2");
    let type_name = found.name("type").or(found.name("type2"))?.as_str();
    Some(Failure {
        frames,
        ..Failure::new(FailureKind::Exception, Some(type_name), message.trim_end().trim_end_matches(" for"))
    })
}

fn php(text: &str) -> Option<Failure> {
    let heading = pattern!(
        r"(?:Fatal|Parse) error: +(?:Uncaught ([\w\\]+): )?(.*?)(?:, called in .*?)? in (\S+\.php)(?::| on line )(\d+)"
    );
    let found = heading.captures(text)?;
    let first = Frame { file: found[3].into(), line: found[4].parse().ok(), ..Frame::default() };
    let frames = [first].into_iter().chain(frames(pattern!(r"#\d+ (?<file>\S+\.php)\((?<line>\d+)\)"), text)).collect();
    let type_name = found.get(1).and_then(|name| name.as_str().rsplit('\\').next());
    Some(Failure { frames, ..Failure::new(FailureKind::Exception, type_name, &found[2]) })
}

/// Its warnings look the same, and come before the error that ends it.
fn perl(text: &str) -> Option<Failure> {
    let heading = pattern!(r"(?m)^(\S.*?) at \S+\.(?:p[lm]|t) line \d+[.,]");
    let last = heading
        .captures_iter(text)
        .filter(|found| !pattern!(r"^(?:BEGIN failed|Compilation failed)").is_match(&found[1]))
        .last()?;
    let frames =
        frames(pattern!(r" at (?<file>\S+\.(?:p[lm]|t)) line (?<line>\d+)"), &text[last.get_match().start()..]);
    Some(Failure { frames, ..Failure::new(FailureKind::RuntimeError, None, &last[1]) })
}

fn lua(text: &str) -> Option<Failure> {
    let found = pattern!(r"(?m)^(?:\S*lua[\w.]*: )?\S+\.lua:\d+: (.+)").captures(text)?;
    Some(Failure {
        frames: frames(pattern!(r"(?<file>[^\s:]+\.lua):(?<line>\d+):"), text),
        ..Failure::new(FailureKind::RuntimeError, None, found[1].trim())
    })
}
