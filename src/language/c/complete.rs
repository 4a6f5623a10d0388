//! Makes a C or C++ file of a snippet: the includes that it lacks, and a `main`.

use super::notation::SYNTAX;
use super::{checks, detect, includes};
use crate::language::braced::{self, Item, MainBody, Slot, repairs_of};
use crate::language::{Cell, Files, Snippet};

/// A repair: the snippet uses the names of this namespace bare.
pub const NAMESPACE: &str = "namespace ";
/// A repair: this header is neither the project's nor here.
pub const ABSENT: &str = "absent ";
const MARK: &str = "reproforge_cell";
/// A value of any other type is not shown.
const SHOW: &str = r#"#define SHOW(x) fprintf(stdout, _Generic((x), char *: "%s\n", const char *: "%s\n", _Bool: "%d\n", char: "%c\n", short: "%d\n", int: "%d\n", unsigned: "%u\n", long: "%ld\n", unsigned long: "%lu\n", long long: "%lld\n", unsigned long long: "%llu\n", float: "%g\n", double: "%g\n", default: ""), (x))"#;

pub struct CFile {
    pub source: String,
    /// The same lines, with calls of the driver.
    pub marked: String,
    pub is_cpp: bool,
    pub body: MainBody,
}

/// The call of a function without parameters, if nothing in `all` makes one.
pub fn idle_function(item: &Item, all: &str) -> Option<String> {
    let found = pattern!(r"^[\w\s*&<>:]*?[\s*&](\w+) *\( *(?:void)? *\)\s*\{")
        .captures(&item.code)
        .filter(|_| item.place == Slot::Function)?;
    (braced::words(all).filter(|word| *word == &found[1]).count() == 1).then(|| format!("{}();", &found[1]))
}

fn is_cpp(files: &dyn Files, code: &str) -> bool {
    let signs = pattern!(
        r"::|\b(?:nullptr|namespace|template *<|cout|auto \w+ *=|\w+_cast<|new \w+[(\[;])|#include *<\w+>|\.hpp|\btry *\{"
    );
    signs.is_match(&braced::bare(code)) || checks::has_tests(code) || detect::is_cpp_project(files)
}

pub fn snippet(files: &dyn Files, given: &Snippet) -> CFile {
    let written: String = given.cells.iter().map(|cell| format!("{}\n", cell.code)).collect();
    let is_cpp = is_cpp(files, &written);
    let cell = |cell: &Cell| {
        let is_dropped =
            |path: &str| checks::is_frameworks(path) || repairs_of(given, ABSENT).any(|absent| absent == path);
        let line = |line: &str| match includes::included(line) {
            Some(path) if is_dropped(path) => String::new(),
            Some(_) => includes::bound(files, line),
            None if matches!(line.trim(), "..." | "…") => String::new(),
            None => line.into(),
        };
        Cell {
            code: checks::as_functions(&cell.code.lines().map(line).collect::<Vec<_>>().join("\n")),
            echo: cell.echo,
        }
    };
    let snippet = Snippet { cells: given.cells.iter().map(cell).collect(), ..given.clone() };
    let (top, body, main) = match detect::has_main(&written) {
        true => {
            (snippet.cells.iter().map(|cell| format!("{}\n", cell.code)).collect(), MainBody::default(), String::new())
        }
        false => around_statements(&snippet, is_cpp),
    };

    let mut macros = checks::macros(&written);
    macros.extend(main.contains("SHOW(").then(|| SHOW.into()));
    let lacking = includes::lacking(files, &format!("{top}{main}{}", macros.join("\n").replace("#define", "")), is_cpp);
    // A namespace can be opened only below the includes.
    let (usings, lacking): (Vec<String>, Vec<String>) = lacking.into_iter().partition(|line| line.starts_with("using"));
    let namespaces = repairs_of(given, NAMESPACE).map(|name| format!("using namespace {name};"));
    let lines = |all: &mut dyn Iterator<Item = String>| all.map(|line| line + "\n").collect::<String>();
    let last_include = pattern!(r"(?m)^\s*# *include.*\n").find_iter(&top).last().map_or(0, |found| found.end());
    let (head, rest) = top.split_at(last_include);
    // What the reporter defines above their includes is meant for all of them.
    let (settings, head) =
        head.split_at(pattern!(r"^(?:\s*#define _\w+.*\n)*").find(head).map_or(0, |found| found.end()));
    let opened = lines(&mut usings.into_iter().chain(namespaces).chain(macros));
    let marked = format!("{settings}{}{head}{opened}{rest}{main}", lines(&mut lacking.into_iter()));
    let marked = format!("{}\n", marked.trim_matches('\n'));
    let source = pattern!(r"reproforge_cell\(-?\d+\); ").replace_all(&marked, "").into_owned();
    CFile { source, marked, is_cpp, body }
}

/// What stands above `main`, and `main` itself.
fn around_statements(snippet: &Snippet, is_cpp: bool) -> (String, MainBody, String) {
    let items = SYNTAX.items(snippet);
    let last_function = items.iter().rposition(|item| item.place == Slot::Function);
    let is_local = |(at, item): &(usize, &Item)| {
        item.place.is_statement() || (item.place == Slot::Variable && last_function.is_none_or(|last| last < *at))
    };
    let (local, top): (Vec<_>, Vec<_>) = items.iter().enumerate().partition(is_local);
    let local: Vec<&Item> = local.into_iter().map(|(_, item)| item).collect();
    let show = |value: &str| match is_cpp {
        true => format!("std::cout << std::boolalpha << ({value}) << std::noboolalpha << std::endl;"),
        false => format!("SHOW(({value}));"),
    };
    let body = MainBody::of(&local, snippet, MARK, show, "    ");
    let all: String = items.iter().map(Item::text).collect();
    let calls: String =
        items.iter().filter_map(|item| idle_function(item, &all)).map(|call| format!("    {call}\n")).collect();
    let run = if local.is_empty() { calls } else { body.marked.clone() };
    let main = if run.is_empty() { run } else { format!("\nint main(void) {{\n{run}    return 0;\n}}\n") };
    (top.into_iter().map(|(_, item)| item.text()).collect(), body, main)
}
