//! Makes a whole crate of a snippet: a `main` around its statements, or calls of its tests or its one function.
//!
//! There are two texts with the same lines. One is for people, and the other has marks for the driver.

use std::ops::{Range, RangeInclusive};

use tree_sitter::{Node, Tree};

use super::customs::GRAMMAR;
use super::program::{NO_DEBUG, NO_DISPLAY};
use crate::language::Snippet;

/// What the snippet's own `main` is called in the marked text.
pub const MAIN: &str = "reproforge_main";

#[derive(Default)]
pub struct CompletedCrate {
    pub shown: String,
    pub marked: String,
    pub added: Vec<String>,
    /// Expressions that run the snippet, in order. None when it only declares things.
    pub calls: Vec<String>,
    pub tests: usize,
    /// Each expression whose value is echoed, with its lines, from 1.
    pub echoed: Vec<(RangeInclusive<usize>, String)>,
    is_probe: bool,
}

type Edit = (Range<usize>, String);

pub fn parse(text: &str) -> Option<Tree> {
    GRAMMAR.parse(text)
}

pub fn parts(node: Node) -> Vec<Node> {
    let is_part = |node: &Node| !node.kind().ends_with("_comment") && node.kind() != "empty_statement";
    node.named_children(&mut node.walk()).filter(is_part).collect()
}

pub fn name<'a>(node: Node, text: &'a str) -> &'a str {
    node.child_by_field_name("name").map_or("", |name| &text[name.byte_range()])
}

fn edited(text: &str, mut edits: Vec<Edit>) -> String {
    edits.sort_by_key(|(range, _)| (range.start, range.end));
    let mut text = text.to_owned();
    for (range, replacement) in edits.into_iter().rev() {
        text.replace_range(range, &replacement);
    }
    text
}

/// Without the `#` by which documentation hides a line.
fn unhidden(code: &str) -> String {
    let line = |line: &str| format!("{}\n", line.trim_start().strip_prefix("# ").unwrap_or(line));
    code.lines().filter(|line| line.trim() != "#").map(line).collect()
}

pub fn is_statement(node: Node, text: &str) -> bool {
    let inner = if node.kind() == "expression_statement" { node.named_child(0).unwrap_or(node) } else { node };
    match inner.kind() {
        // A macro at the top may as well declare items.
        "macro_invocation" => ["assert", "print", "eprint", "dbg", "debug_assert"]
            .iter()
            .any(|known| text[inner.byte_range()].starts_with(known)),
        _ => ["let_declaration", "expression_statement"].contains(&node.kind()),
    }
}

pub fn complete(snippet: &Snippet, imports: &[&str], is_probe: bool) -> CompletedCrate {
    let cells: Vec<String> = snippet.cells.iter().map(|cell| unhidden(&cell.code)).collect();
    // What only the top of a crate can hold. An added import must follow an inner attribute.
    let is_head = |line: &&str| {
        let is_attribute = line.starts_with("#![") && line.trim_end().ends_with(']');
        is_attribute
            || line.trim() == "#[macro_use]"
            || line.trim_start_matches("#[macro_use]").trim_start().starts_with("extern crate ")
    };
    let lines_of = |code: &str, head: bool| -> String {
        code.lines().filter(|line| is_head(line) == head).map(|line| format!("{line}\n")).collect()
    };
    let mut completed = CompletedCrate { is_probe, ..CompletedCrate::default() };
    completed.keep(&lines_of(&cells.concat(), true));
    imports.iter().for_each(|line| completed.add(line, line));
    let cells: Vec<String> = cells.iter().map(|code| lines_of(code, false)).collect();
    let whole = cells.concat();
    let Some(tree) = parse(&format!("{whole};")) else { return completed };
    let text = format!("{whole};");
    let top = parts(tree.root_node());
    let has_main = top.iter().any(|node| node.kind() == "function_item" && name(*node, &text) == "main");
    let only_macros =
        top.iter().all(|node| ["expression_statement", "macro_invocation", "use_declaration"].contains(&node.kind()));
    let has_statements =
        top.iter().any(|node| is_statement(*node, &text) || (only_macros && node.kind() != "use_declaration"));
    if has_statements && !has_main {
        completed.wrap(snippet, &cells, tree.root_node(), &text);
    } else if let Some(tree) = parse(&whole) {
        completed.call_into(tree.root_node(), &whole);
    }
    completed
}

/// Whether a kind of node is there outside any inner function, closure or async block.
fn has_at_top(root: Node, kind: &str) -> bool {
    let mut pending = vec![root];
    while let Some(node) = pending.pop() {
        if node.kind() == kind {
            return true;
        }
        if !["function_item", "closure_expression", "async_block"].contains(&node.kind()) {
            pending.extend(node.children(&mut node.walk()));
        }
    }
    false
}

impl CompletedCrate {
    fn keep(&mut self, text: &str) {
        self.shown += text;
        self.marked += text;
    }

    fn add(&mut self, shown: &str, marked: &str) {
        self.added.push(shown.into());
        self.shown += &format!("{shown}\n");
        self.marked += &format!("{marked}\n");
    }

    fn wrap(&mut self, snippet: &Snippet, cells: &[String], root: Node, text: &str) {
        let awaits = has_at_top(root, "await_expression");
        let ends_in_ok = parts(root).last().is_some_and(|last| text[last.byte_range()].starts_with("Ok(())"));
        let fallible = ends_in_ok || has_at_top(root, "?");
        if awaits {
            self.add("#[tokio::main]", "#[tokio::main]");
        }
        let result = if fallible { " -> std::result::Result<(), Box<dyn std::error::Error>>" } else { "" };
        let opening = |name: &str| format!("{}fn {name}(){result} {{", if awaits { "async " } else { "" });
        self.add(&opening("main"), &opening(MAIN));
        for (index, (cell, code)) in snippet.cells.iter().zip(cells).enumerate() {
            self.add_cell(code, cell.echo.then_some(index), &snippet.repairs);
        }
        if fallible && !ends_in_ok {
            self.add("Ok(())", "Ok(())");
        }
        self.add("}", "}");
        self.calls.push(format!("{MAIN}()"));
    }

    fn add_cell(&mut self, code: &str, echo: Option<usize>, repairs: &[String]) {
        let text = format!("{code};");
        let tree = parse(&text).filter(|tree| !tree.root_node().has_error());
        let statements = tree.as_ref().map(|tree| parts(tree.root_node())).unwrap_or_default();
        let (Some(first), Some(last)) = (statements.first(), statements.last()) else { return self.keep(code) };
        let (mut shown, mut marked): (Vec<Edit>, Vec<Edit>) = Default::default();
        let is_result = text[last.byte_range()].starts_with("Ok(())");
        let tokens = last.children(&mut last.walk()).filter(|token| token.kind() != ";" && !token.is_extra()).last();
        let end = tokens.map_or(0, |token| token.end_byte()).min(code.len());
        let lacks_semicolon = last.end_byte() == text.len()
            || (last.kind() == "macro_invocation" && !code[end..].trim_start().starts_with(';'));
        let mut closing = if lacks_semicolon && !is_result { ";" } else { "" }.to_owned();
        shown.push((end..end, closing.clone()));
        if let Some(index) = echo.filter(|_| !is_result) {
            marked.push((first.start_byte()..first.start_byte(), format!("reproforge_driver::open_cell({index}); ")));
            let expression = code.get(last.start_byte()..end).unwrap_or_default();
            let is_barred = |start: &str| repairs.iter().any(|repair| repair.strip_prefix(start) == Some(expression));
            // A macro with braces may declare items.
            let declares = pattern!(r"^[\w:]+!\s*\{").is_match(expression);
            if ["expression_statement", "macro_invocation"].contains(&last.kind()) && !declares && !is_barred(NO_DEBUG)
            {
                let display = if self.is_probe && !is_barred(NO_DISPLAY) { "(&&value).display();" } else { "" };
                marked.push((last.start_byte()..last.start_byte(), "match reproforge_driver::Value(&(".into()));
                closing = format!(
                    ")) {{ value => {{ use reproforge_driver::{{Echo, Show}}; {display} (&&value).echo() }} }};"
                );
                let above = self.marked.lines().count() + 1;
                let lines = above + last.start_position().row..=above + last.end_position().row;
                self.echoed.push((lines, expression.into()));
            }
            // After the statement's own semicolon, and before a comment on its line.
            let after = if lacks_semicolon { end } else { last.end_byte() };
            marked.push((end..end, closing));
            marked.push((after..after, " reproforge_driver::close_cell();".into()));
        } else {
            marked.push((end..end, closing));
        }
        self.shown += &edited(code, shown);
        self.marked += &edited(code, marked);
    }

    /// For a snippet that is all items: its `main`, else its tests, else the one function that nothing calls.
    fn call_into(&mut self, root: Node, text: &str) {
        let functions: Vec<Node> = parts(root).into_iter().filter(|node| node.kind() == "function_item").collect();
        let mut edits = Vec::new();
        let main = functions
            .iter()
            .find(|node| name(**node, text) == "main")
            .and_then(|node| node.child_by_field_name("name"));
        if let Some(main) = main {
            edits.push((main.byte_range(), MAIN.into()));
            self.calls.push(format!("{MAIN}()"));
        }
        // An empty `main` is there for the playground.
        let is_idle = |node: &Node| {
            name(*node, text) != "main" || node.child_by_field_name("body").is_some_and(|body| parts(body).is_empty())
        };
        if functions.iter().all(is_idle) {
            self.calls.clear();
            self.find_tests(root, text, "", &mut edits);
        }
        self.shown += text;
        self.marked += &edited(text, edits);
        let words = || text.split(|c: char| !c.is_alphanumeric() && c != '_');
        let is_entry = |node: &&Node| {
            node.child_by_field_name("parameters").is_some_and(|list| parts(list).is_empty())
                && node.child_by_field_name("type_parameters").is_none()
                && words().filter(|word| *word == name(**node, text)).nth(1).is_none()
        };
        let entries: Vec<&Node> = functions.iter().filter(is_entry).take(2).collect();
        if let ([only], None, 0) = (entries.as_slice(), main, self.tests) {
            let call = format!("{}()", name(**only, text));
            let is_async = parts(**only)
                .iter()
                .any(|part| part.kind() == "function_modifiers" && text[part.byte_range()].contains("async"));
            let call =
                if is_async { format!("tokio::runtime::Runtime::new().unwrap().block_on({call})") } else { call };
            let returns = only.child_by_field_name("return_type").map_or("", |kind| &text[kind.byte_range()]);
            let (shown, run) = if returns.contains("Result") {
                (format!("{call}.unwrap()"), call)
            } else {
                (call.clone(), format!("drop({call})"))
            };
            self.add(&format!("fn main() {{ {shown}; }}"), "");
            self.calls.push(run);
        }
    }

    /// Makes plain functions of tests, so that the driver sees their panics.
    fn find_tests(&mut self, scope: Node, text: &str, path: &str, edits: &mut Vec<Edit>) {
        const DEEPEST_MODULE: usize = 8;
        let mut attributes = Vec::new();
        for node in parts(scope) {
            if node.kind() == "attribute_item" {
                attributes.push(node);
                continue;
            }
            let (mut is_test, mut must_panic) = (false, false);
            for attribute in std::mem::take(&mut attributes) {
                let inside = text[attribute.byte_range()].trim_start_matches("#[").trim_end_matches(']');
                let word = inside.split(['(', ' ', '=']).next().unwrap_or_default();
                is_test |= word == "test" || word.ends_with("::test");
                must_panic |= word == "should_panic";
                if word.ends_with("::test") {
                    edits.push((attribute.byte_range(), format!("#[{}]", inside.replacen("::test", "::main", 1))));
                } else if ["test", "should_panic", "ignore"].contains(&word) || inside == "cfg(test)" {
                    edits.push((attribute.byte_range(), String::new()));
                }
            }
            let module = node
                .child_by_field_name("body")
                .filter(|_| node.kind() == "mod_item" && path.matches("::").count() < DEEPEST_MODULE);
            if (is_test || module.is_some()) && !text[node.byte_range()].starts_with("pub") {
                edits.push((node.start_byte()..node.start_byte(), "pub ".into()));
            }
            let item = format!("{path}{}", name(node, text));
            if let Some(body) = module {
                // Added imports stand at the top of the crate.
                edits.push((body.start_byte()..body.start_byte() + 1, "{ use crate::*; ".into()));
                self.find_tests(body, text, &format!("{item}::"), edits);
            } else if is_test {
                self.tests += 1;
                self.calls.push(if must_panic {
                    format!("reproforge_driver::must_panic({item})")
                } else {
                    format!("{item}()")
                });
            }
        }
    }
}
