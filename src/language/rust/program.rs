//! Puts a completed snippet under the driver, in the crate that set-up has built the dependencies of.

use super::complete::{CompletedCrate, complete};
use super::manifest::Crates;
use crate::config::Step;
use crate::language::{CACHE, Drive, Program, REPRODUCER_DIR, Snippet, TextFile};

/// Starts a repair that turns on a feature, as `crate/feature`. A repair with no such start is a line to add.
pub const FEATURE: &str = "feature ";
/// Starts a repair that keeps an expression's value from being echoed.
pub const NO_DEBUG: &str = "no-debug ";
/// Starts a repair that keeps a probe from asking for an expression's `Display` form.
pub const NO_DISPLAY: &str = "no-display ";

fn file(name: &str, text: impl Into<String>) -> TextFile {
    TextFile { path: format!("{REPRODUCER_DIR}/{name}"), text: text.into() }
}

pub fn completed(checkout: &Crates, snippet: &Snippet, is_probe: bool) -> CompletedCrate {
    let is_line = |repair: &&str| ![FEATURE, NO_DEBUG, NO_DISPLAY].iter().any(|start| repair.starts_with(start));
    let imports: Vec<&str> = snippet.repairs.iter().map(String::as_str).filter(is_line).collect();
    let mut snippet = snippet.clone();
    // A test that was written for the project's own tree.
    if let Some((library, _)) = checkout.libraries().next() {
        for cell in &mut snippet.cells {
            let line = |line: &str| {
                if line.starts_with("use super::") { line.replacen("super", library, 1) } else { line.into() }
            };
            cell.code = cell.code.lines().map(line).collect::<Vec<_>>().join("\n");
        }
    }
    complete(&snippet, &imports, is_probe)
}

pub fn assemble(checkout: &Crates, snippet: &Snippet, drive: &Drive, is_probe: bool) -> Program {
    let features: Vec<&str> = snippet.repairs.iter().filter_map(|repair| repair.strip_prefix(FEATURE)).collect();
    let completed = completed(checkout, snippet, is_probe);
    let mut files = vec![
        file("repro.rs", completed.shown.as_str()),
        file("marked.rs", format!("{}{}", completed.marked, main(checkout, &completed, drive))),
        file("reproforge_driver.rs", include_str!("driver/driver.rs")),
        file("snippet.toml", checkout.snippet_manifest(&[])),
    ];
    files.extend(drive.hang_after.map(|_| file("reproforge_hang.rs", include_str!("driver/hang.rs"))));
    let build =
        format!("{}build_snippet {}", include_str!("build-snippet.sh"), crate::config::quote(&features.join(",")));
    Program {
        files,
        build: vec![Step::new(build).purpose("compile the snippet")],
        run: vec![
            Step::new(format!("RUST_BACKTRACE=1 {CACHE}/target/debug/reproforge_snippet")).purpose("run the snippet"),
        ],
        added_lines: completed.added,
    }
}

fn main(checkout: &Crates, completed: &CompletedCrate, drive: &Drive) -> String {
    let mut text = "mod reproforge_driver;\n".to_owned();
    // The compiler suggests traits only from crates that it has loaded.
    text.extend(checkout.libraries().map(|(name, _)| format!("#[allow(unused_imports)] use {name} as _;\n")));
    let mut body = String::new();
    if let Some(limit) = drive.hang_after {
        text += "mod reproforge_hang;\n";
        body += &format!("    reproforge_hang::watch({});\n", limit.as_millis());
    }
    let mut words = completed.shown.split(|c: char| !c.is_alphanumeric() && c != '_');
    let uses_project = words.any(|word| word == "Command" || checkout.libraries().any(|(name, _)| name == word));
    // Such code, a formatter's input for one, ends well at every commit.
    if !uses_project {
        body += "    reproforge_driver::record(\"incomplete\", \"it uses nothing from the project\");\n";
    } else if completed.calls.is_empty() {
        body +=
            "    reproforge_driver::record(\"incomplete\", \"it has no statement, test or single function to run\");\n";
    }
    for call in &completed.calls {
        body += &format!("    reproforge_driver::run(|| {call});\n");
    }
    format!("{text}fn main() {{\n{body}    reproforge_driver::end({});\n}}\n", completed.tests)
}
