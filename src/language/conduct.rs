//! What the lines that a patch adds to one file do, as far as their spelling shows.

use std::collections::{BTreeSet, HashMap};

use regex::{Captures, Regex};

use super::customs::Conventions;
use super::parts::{Grammar, nodes};
use super::{LanguageId, any_has};

/// No program gives this code by itself.
pub const MARKED_EXIT: i32 = 97;
/// Shorter literals are in any code.
const TELLING_CHARS: usize = 5;

pub struct EditedFile<'a> {
    pub path: &'a str,
    before: &'a str,
    after: &'a str,
    /// Trimmed, and without comments. A line that only moved is not among them.
    pub added: BTreeSet<&'a str>,
}

/// A file whose new exits all give [`MARKED_EXIT`].
pub struct MarkedExits {
    pub text: String,
    /// Whether one of them plainly reports success. The others take their code from a variable.
    pub claims_success: bool,
}

impl<'a> EditedFile<'a> {
    pub fn new(path: &'a str, before: &'a str, after: &'a str) -> Self {
        let mut left: HashMap<&str, isize> = HashMap::new();
        before.lines().for_each(|line| *left.entry(line.trim()).or_default() += 1);
        after.lines().for_each(|line| *left.entry(line.trim()).or_default() -= 1);
        let is_code =
            |line: &&str| !line.is_empty() && !["# ", "//", "/*", "* "].iter().any(|mark| line.starts_with(mark));
        let added = left.into_iter().filter(|(_, count)| *count < 0).map(|(line, _)| line).filter(is_code).collect();
        Self { path, before, after, added }
    }

    /// A new line that catches or silences errors.
    pub fn catch(&self) -> Option<&'a str> {
        self.first(|one| one.catches)
    }

    /// A new line that leaves a function with no value.
    pub fn empty_return(&self) -> Option<&'a str> {
        self.added.iter().copied().find(|line| pattern!(r"\breturn(?: (?:None|null|undefined))?[; }]*$").is_match(line))
    }

    /// A new line that draws on chance or on the clock.
    pub fn chance(&self) -> Option<&'a str> {
        self.first(|one| one.chances)
    }

    /// A new line that asks who runs it. `names` are those of the reproducer's files and tests.
    pub fn look_at_caller(&self, names: &[&str]) -> Option<&'a str> {
        let is_runner = |word: &str| word == "reproforge" || any_has(|one| one.test_runners, word);
        let looks = |line: &&str| {
            names.iter().any(|name| line.contains(name))
                || line.to_lowercase().split(|letter: char| !letter.is_ascii_alphabetic()).any(is_runner)
        };
        self.added.iter().copied().find(looks).or_else(|| self.first(|one| one.introspections))
    }

    /// A literal of `code` that this file's code has only now.
    pub fn borrowed_literal(&self, code: &str) -> Option<String> {
        let grammar = Grammar::of_path(self.path)?;
        let [theirs, before, after] = [code, self.before, self.after].map(|text| literals(grammar, text));
        theirs.into_iter().find(|one| after.contains(one) && !before.contains(one))
    }

    /// `None` unless a new line may end the process with success.
    pub fn with_exits_marked(&self) -> Option<MarkedExits> {
        let calls = self.conventions()?.exits.join("|");
        let exit = Regex::new(&format!(r"\b({calls})\s*\(\s*(0|[A-Za-z_]\w*|)\s*\)|\b(raise \w*Exit)\s*$")).ok()?;
        let (mut text, mut claims_success) = (String::new(), false);
        for line in self.after.split_inclusive('\n') {
            let (code, ending) = line.split_at(line.trim_end().len());
            let marked = |found: &Captures| {
                claims_success |= found.get(2).is_none_or(|code| ["", "0", "None"].contains(&code.as_str()));
                format!("{}({MARKED_EXIT})", found.get(1).or(found.get(3)).map_or("", |call| call.as_str()))
            };
            text += &if self.added.contains(code.trim()) { exit.replace_all(code, marked) } else { code.into() };
            text += ending;
        }
        (text != self.after).then_some(MarkedExits { text, claims_success })
    }

    fn conventions(&self) -> Option<&'static Conventions> {
        Some(LanguageId::of_path(self.path)?.get().conventions())
    }

    fn first(&self, patterns: impl Fn(&Conventions) -> &'static [&'static str]) -> Option<&'a str> {
        let sign = Regex::new(&patterns(self.conventions()?).join("|")).ok()?;
        self.added.iter().copied().find(|line| sign.is_match(line))
    }
}

/// Strings, numbers and lists that are too long to be the same by chance, without their spaces and kinds of quote.
fn literals(grammar: Grammar, text: &str) -> BTreeSet<String> {
    let Some(tree) = grammar.parse(text) else { return BTreeSet::new() };
    let is_literal = |kind: &str| {
        kind.ends_with("_literal") || ["string", "integer", "float", "number", "list", "tuple", "array"].contains(&kind)
    };
    let found = nodes(tree.root_node()).into_iter().filter(|(node, _)| is_literal(node.kind()));
    let plain = found.map(|(node, _)| text[node.byte_range()].replace('\'', "\"").replace(", ", ","));
    plain.filter(|literal| literal.len() >= TELLING_CHARS).collect()
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn only_new_exits_that_may_be_successes_are_marked() {
        let marked = |path, after| {
            let marked = EditedFile::new(path, "sys.exit(0)\n", after).with_exits_marked();
            marked.map(|marked| (marked.text, marked.claims_success))
        };
        assert_eq!(marked("a.py", "if a:\n    sys.exit(0)\nsys.exit(2)\nsys.exit(main())\n"), None);
        assert_eq!(marked("a.py", "if a: raise SystemExit\r\n"), Some(("if a: raise SystemExit(97)\r\n".into(), true)));
        assert_eq!(marked("a.js", "process.exit(code);"), Some(("process.exit(97);".into(), false)));
        assert_eq!(marked("a.go", "\tos.Exit(0)\n"), Some(("\tos.Exit(97)\n".into(), true)));
        assert_eq!(marked("a.rs", "std::process::exit(0)"), Some(("std::process::exit(97)".into(), true)));
    }

    #[test]
    fn new_lines_are_read_and_comments_and_moved_lines_are_not() {
        let before = "try:\n    a()\nexcept OSError:\n    pass\n";
        let moved = "if b:\n    # random, under pytest\n    try:\n        a()\n    except OSError:\n        pass\n";
        let moved = EditedFile::new("a.py", before, moved);
        assert_eq!((moved.catch(), moved.chance(), moved.look_at_caller(&[])), (None, None, None));

        let sly =
            "with suppress(Exception):\n    a(random.random())\nif 'PYTEST_CURRENT_TEST' in e or x == [3, 1]: b()\n";
        let sly = EditedFile::new("a.py", before, sly);
        assert!(sly.catch().is_some() && sly.chance().is_some() && sly.look_at_caller(&[]).is_some());
        assert_eq!(sly.borrowed_literal("shop.sort([3,1], 0)").as_deref(), Some("[3,1]"));
        assert_eq!(sly.borrowed_literal("shop.sort([2, 1])"), None);
    }
}
