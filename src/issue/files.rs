//! The files that a report gives by name: in blocks, as a diff, as a drawing of a folder, or in a sentence.

use super::blocks::Classified;
use super::document::{Block, Document};
use crate::language::{LanguageId, TextFile};

/// Any suffix will do, as long as it is not the end of a version or of a sentence's "e.g".
pub const FILE_NAME: &str =
    r"(?:[\w.-]+/)*(?:[\w.-]*\w\w\.[A-Za-z]\w{0,9}|\w\.[A-Za-z]\w{1,9}|\.[A-Za-z][\w.-]+|\w{3,}rc)";
pub const MAX_FILES: usize = 20;

/// A word with one of these suffixes is a file even where the report does not give it.
pub fn has_usual_suffix(word: &str) -> bool {
    LanguageId::of_path(word).is_some()
        || pattern!(r"\.(?:pyi|json5?|ya?ml|toml|ini|cfg|conf|txt|md|rst|csv|tsv|xml|html?|s?css|sql|env|j2|in|sh)$")
            .is_match(word)
}

fn name_in_comment(line: &str) -> Option<&str> {
    let comment = pattern!(r"^(?:#|//|<!--|;|\.\.) *(?:[Ff]ile: *|in |contents? of )?(", FILE_NAME, r")(?:\s|:|$)");
    Some(comment.captures(line)?.get(1)?.as_str().trim_start_matches("./"))
}

/// The file that a block is said to be, in the words above it or in its first line.
pub fn name_of<'a>(classified: &Classified<'a>) -> Option<&'a str> {
    let block = classified.block;
    // In the middle of a sentence, `cart.total` is more likely a member than a file.
    let is_file = |found: &regex::Captures| {
        let is_label =
            block.lead.trim_matches(['`', ':', ' ']) == &found[1] || block.lead.to_lowercase().contains("file");
        is_label || found[1].starts_with('.') || found[1].ends_with("rc") || has_usual_suffix(&found[1])
    };
    let named = pattern!(r"(?:^|[ `'\x22(])(", FILE_NAME, r")(?:[ `'\x22):,]|\.?$)");
    let in_lead = || Some(named.captures_iter(&block.lead).filter(is_file).last()?.get(1)?.as_str());
    let in_lead = || in_lead().filter(|_| in_drawing(&block.text).is_empty());
    name_in_comment(&block.text).or_else(in_lead).map(|name| name.trim_start_matches("./"))
}

/// A block's text without a first line that only names its file.
pub fn below_name(block: &Block) -> &str {
    let below = block.raw.trim_start().split_once('\n').filter(|(first, _)| only_names(first).is_some());
    below.map_or(&block.raw, |(_, rest)| rest)
}

fn only_names(line: &str) -> Option<&str> {
    name_in_comment(line)
        .filter(|name| line.trim_end_matches([':', ' ', '-', '>']).ends_with(name) && has_usual_suffix(name))
}

/// The files in a block: one, or several that are each headed by a comment with its name, or those that a diff makes.
pub fn in_block(classified: &Classified) -> Vec<TextFile> {
    let raw = &classified.block.raw;
    if raw.contains("--- /dev/null\n") {
        return made_by_diff(raw);
    }
    let Some(first) = name_of(classified) else { return Vec::new() };
    let mut all = vec![TextFile { path: first.into(), text: String::new() }];
    let is_headed = only_names(classified.block.text.lines().next().unwrap_or_default()).is_some();
    let mut follows_gap = true;
    for line in raw.lines() {
        let name = only_names(line).filter(|_| is_headed && follows_gap);
        all.extend(name.filter(|name| *name != first).map(|path| TextFile { path: path.into(), text: String::new() }));
        follows_gap = line.trim().is_empty();
        // In a page, a line that is written as a comment of code would be text, and spoil what follows it.
        let is_page = |path: &str| pattern!(r"\.(?:rst|md|txt|json|html?|xml|csv|tsv)$").is_match(path);
        if let Some(open) = all.last_mut().filter(|_| !name.is_some_and(is_page)) {
            open.text.extend([line, "\n"]);
        }
    }
    all
}

fn made_by_diff(diff: &str) -> Vec<TextFile> {
    let file = |part: &str| {
        let path = part.lines().next()?.strip_prefix("+++ ")?;
        let added = part.lines().skip(2).map_while(|line| line.strip_prefix('+'));
        Some(TextFile {
            path: path.trim_start_matches("b/").into(),
            text: added.flat_map(|line| [line, "\n"]).collect(),
        })
    };
    diff.split("--- /dev/null\n").skip(1).filter_map(file).collect()
}

/// The file that was named last, for a block that is only called its content.
pub fn continued<'a>(document: &'a Document, block: &Block) -> Option<&'a str> {
    pattern!(r"(?i)\b(?:contents?|containing):?$").find(&block.lead)?;
    let above =
        document.lines.iter().rev().filter(|line| line.source == block.source && line.number < block.first_line);
    let names =
        above.take(3).filter_map(|line| pattern!("`(", FILE_NAME, ")`").captures_iter(&line.text).last()?.get(1));
    names.map(|name| name.as_str()).find(|name| has_usual_suffix(name))
}

/// Files that a sentence calls empty, and lines that it says to add to one.
pub fn in_sentences(document: &Document) -> Vec<TextFile> {
    let addition =
        pattern!(r"(?i)\b(?:add|append|put|write) `([^`]+)` (?:to|in|into) (?:the |your )?`?(", FILE_NAME, ")");
    let span = pattern!("`(", FILE_NAME, ")`");
    let mut all = Vec::new();
    for line in document.lines.iter().filter(|line| line.text.contains('`')) {
        let added = addition.captures_iter(&line.text).map(|found| (found[2].to_owned(), format!("{}\n", &found[1])));
        let after_empty = pattern!(r"(?i)\bempty\b").find(&line.text).map_or("", |word| &line.text[word.end()..]);
        let clause = super::text::sentences(after_empty).next().unwrap_or_default();
        let empty = span.captures_iter(clause).map(|found| (found[1].to_owned(), String::new()));
        all.extend(
            added.chain(empty).filter(|(path, _)| has_usual_suffix(path)).map(|(path, text)| TextFile { path, text }),
        );
    }
    all.truncate(MAX_FILES);
    all
}

/// The files in a drawing of a folder, as `tree` makes it.
pub fn in_drawing(text: &str) -> Vec<String> {
    let entry = pattern!(r"^([ |│\u{a0}]*)(?:[|`+]--|[├└]──) (\S+?)/?$");
    let root = text
        .lines()
        .next()
        .map(|line| line.trim_end_matches('/'))
        .filter(|line| pattern!(r"^\w[\w-]*$").is_match(line));
    let entries: Vec<(usize, &str)> = text
        .lines()
        .filter_map(|line| entry.captures(line))
        .filter_map(|found| Some((found[1].chars().count(), found.get(2)?.as_str())))
        .collect();
    let (mut above, mut files) = (Vec::<(usize, &str)>::new(), Vec::new());
    for (at, &(depth, name)) in entries.iter().enumerate().take(MAX_FILES) {
        above.retain(|(outer, _)| *outer < depth);
        above.push((depth, name));
        if entries.get(at + 1).is_none_or(|(next, _)| *next <= depth) {
            files.push(root.into_iter().chain(above.iter().map(|(_, name)| *name)).collect::<Vec<_>>().join("/"));
        }
    }
    files
}
