//! Follows names through code, by their spelling alone.

use std::collections::BTreeSet;

use tree_sitter::Node;

use super::grammar::{Grammar, children, is_import, is_print, nodes, statements};
use super::{Cut, with_its_lines};

type Names<'a> = BTreeSet<&'a str>;

/// The names of variables, types and modules under a node. Those of attributes and keywords are left out.
fn mentioned<'a>(root: Node, text: &'a str) -> Names<'a> {
    let (mut names, mut labels) = (Names::new(), BTreeSet::new());
    for (node, _) in nodes(root) {
        match node.kind() {
            "attribute" => labels.extend(node.child_by_field_name("attribute").map(|label| label.id())),
            "keyword_argument" => labels.extend(node.child_by_field_name("name").map(|label| label.id())),
            "identifier" | "type_identifier" | "package_identifier" if !labels.contains(&node.id()) => {
                names.insert(&text[node.byte_range()]);
            }
            kind if kind.starts_with("shorthand_") => drop(names.insert(&text[node.byte_range()])),
            // Rust's format strings name variables.
            "string_content" => {
                names.extend(text[node.byte_range()].split('{').skip(1).filter_map(|rest| {
                    rest.split_once(['}', ':']).map(|(name, _)| name).filter(|name| !name.is_empty())
                }))
            }
            // Go imports a package under the end of its path.
            "import_spec" => names.extend(text[node.byte_range()].trim_matches('"').rsplit('/').take(2)),
            _ => {}
        }
    }
    names
}

/// The names that this very statement declares or assigns.
fn bound<'a>(statement: Node, text: &'a str) -> Names<'a> {
    if is_import(statement, text) && !statement.kind().starts_with("lexical") {
        return mentioned(statement, text);
    }
    let inner = match statement.kind() {
        "expression_statement"
        | "lexical_declaration"
        | "variable_declaration"
        | "local_variable_declaration"
        | "declaration"
        | "var_declaration"
        | "const_declaration"
        | "type_declaration" => children(statement),
        _ => vec![statement],
    };
    let target = |node: &Node<'_>| {
        let field = match node.kind() {
            "assignment" | "short_var_declaration" => "left",
            "let_declaration" => "pattern",
            "init_declarator" | "pointer_declarator" | "array_declarator" => "declarator",
            "method_definition" | "method_declaration" => return None,
            _ => "name",
        };
        let target =
            node.child_by_field_name(field).filter(|target| !matches!(target.kind(), "attribute" | "subscript"))?;
        Some(mentioned(target, text))
    };
    inner.iter().filter_map(target).flatten().collect()
}

/// Whether code has a syntax error, the names that it binds, and those that it mentions.
fn summary(grammar: Grammar, texts: &[String]) -> (bool, Names<'_>, Names<'_>) {
    let (mut is_broken, mut binds, mut mentions) = (false, Names::new(), Names::new());
    for (text, tree) in texts.iter().filter_map(|text| Some((text, grammar.parse(text)?))) {
        let all = nodes(tree.root_node());
        is_broken |= tree.root_node().has_error();
        is_broken |= !grammar.has_empty_blocks
            && all.iter().any(|(node, _)| node.kind() == "block" && children(*node).is_empty());
        binds.extend(all.iter().flat_map(|(node, _)| statements(*node)).flat_map(|statement| bound(statement, text)));
        let parameters = all.iter().filter(|(node, _)| node.kind().contains("parameter"));
        binds.extend(parameters.flat_map(|(node, _)| mentioned(*node, text)));
        mentions.extend(mentioned(tree.root_node(), text));
    }
    (is_broken, binds, mentions)
}

/// Whether `after` is worth running: the cuts made no syntax error, and took no definition that is still used.
pub fn is_sound(grammar: Grammar, before: &[String], after: &[String]) -> bool {
    let ((was_broken, bound_before, _), (is_broken, binds, mentions)) =
        (summary(grammar, before), summary(grammar, after));
    (was_broken || !is_broken) && bound_before.difference(&binds).all(|name| !mentions.contains(name))
}

struct Statement<'a> {
    cut: Cut,
    role: Role,
    binds: Names<'a>,
    mentions: Names<'a>,
    /// Whether it uses the project, or something that came from it.
    uses_project: bool,
}

#[derive(Clone, Copy, PartialEq)]
enum Role {
    Comment,
    Import,
    Definition,
    /// It prints or asserts.
    Shows,
    Acts,
}

/// The statements that cannot have a part in a wrong result, as long as that result is still shown without them.
///
/// A wrong result has no stack to tie it to the project. If the call that should have sorted a list is cut, the list
/// is still printed unsorted. So whatever acts stays, and so does whatever touches a variable that is used later.
/// `added` are the lines that completion put above the cells.
pub fn bystanders(grammar: Grammar, cells: &[String], added: &[String], packages: &[String]) -> Vec<Cut> {
    let head = added.iter().map(|line| format!("{line}\n")).collect::<String>();
    let mut from_project: Names = packages.iter().flat_map(|name| name.rsplit('/').take(2)).collect();
    let mut all = Vec::new();
    let texts = [(None, &head)].into_iter().chain(cells.iter().enumerate().map(|(index, text)| (Some(index), text)));
    for (index, text) in texts {
        let Some(tree) = grammar.parse(text) else { continue };
        for node in in_running_order(tree.root_node(), text) {
            let (source, binds, mentions) = (&text[node.byte_range()], bound(node, text), mentioned(node, text));
            let role = role(node, text, &binds);
            let names_project = role == Role::Import
                && (packages.iter().any(|name| source.contains(name.as_str())) || source.contains("./"));
            let uses_project = names_project || !mentions.is_disjoint(&from_project);
            match role {
                Role::Import | Role::Definition if uses_project => from_project.extend(&binds),
                Role::Acts if uses_project => from_project.extend(&mentions),
                _ => {}
            }
            let cut = index.map(|index| Cut::out(index, with_its_lines(node, text)));
            all.extend(cut.map(|cut| Statement { cut, role, binds, mentions, uses_project }));
        }
    }
    let variables: Names =
        all.iter().filter(|one| one.role == Role::Definition).flat_map(|one| one.binds.clone()).collect();
    // Such output may pass for the result, so it has to go before anything of the project's does.
    let shows_its_own = all.iter().any(|one| one.role == Role::Shows && !one.uses_project);
    let (mut later, mut cuts) = (Names::new(), Vec::new());
    for one in all.iter().rev() {
        let feeds = |names: &Names| names.iter().any(|name| later.contains(name) && variables.contains(name));
        let may_go = match one.role {
            Role::Comment => true,
            Role::Acts => false,
            Role::Import => one.binds.is_disjoint(&later) && !one.uses_project,
            Role::Shows if !one.uses_project => true,
            _ if one.uses_project && shows_its_own => false,
            Role::Shows | Role::Definition => !feeds(&one.mentions),
        };
        cuts.extend(may_go.then(|| one.cut.clone()));
        later.extend(&one.mentions);
    }
    cuts.reverse();
    cuts
}

/// The code that gives a failing statement its meaning: the calls on the values that it uses, and the strings that it
/// shares with the code above. Without them the same error can be the right answer. Each text comes without its spaces.
///
/// `failing` is a line of that statement. Where no statement has it, the last is taken.
pub fn meaning(grammar: Grammar, cells: &[String], failing: Option<&str>) -> Vec<String> {
    let text = cells.join("\n");
    let Some(tree) = grammar.parse(&text) else { return Vec::new() };
    let source = |node: Node| &text[node.byte_range()];
    let mut all = in_running_order(tree.root_node(), &text);
    all.retain(|node| !node.kind().ends_with("comment"));
    let at = failing.and_then(|line| all.iter().rposition(|node| source(*node).contains(line.trim())));
    let Some((&last, above)) = all[..at.map_or(all.len(), |at| at + 1)].split_last() else { return Vec::new() };
    let is_value = |node: &&Node| {
        !is_import(**node, &text)
            && !["function", "class", "_item", "type_"].iter().any(|kind| node.kind().contains(kind))
    };
    let values: Names = above.iter().filter(is_value).flat_map(|node| bound(*node, &text)).collect();
    let strings = |root: Node| -> Names {
        let found = nodes(root).into_iter().filter(|(node, _)| pattern!("string(?:_literal)?$").is_match(node.kind()));
        found.map(|(node, _)| source(node)).collect()
    };

    let (mut used, shared) = (&mentioned(last, &text) & &values, strings(last));
    let mut kept: Vec<&str> = Vec::new();
    for &statement in above.iter().rev().filter(is_value) {
        let makes_one = !bound(statement, &text).is_disjoint(&used);
        let is_call = |node: &Node| {
            pattern!("^(?:call|new_expression|assignment|method_inv|object_creation)").is_match(node.kind())
        };
        for (node, _) in nodes(statement).into_iter().filter(|(node, _)| is_call(node) && !is_print(source(*node))) {
            // An assignment counts where it changes a part of a value, as `cart["tea"] = 3` does.
            let acts_on_one = match node.child_by_field_name("left") {
                Some(target) => target.kind() != "identifier" && !mentioned(target, &text).is_disjoint(&used),
                None => makes_one || !mentioned(node, &text).is_disjoint(&used),
            };
            if acts_on_one {
                kept.push(source(node));
                used.extend(&mentioned(node, &text) & &values);
            }
        }
        kept.extend(&strings(statement) & &shared);
    }
    kept.into_iter().map(|code| code.split_whitespace().collect()).collect()
}

/// Whether the cuts left each text of the `meaning` as often as it was there.
pub fn keeps(meaning: &[String], before: &[String], after: &[String]) -> bool {
    let [before, after] = [before, after].map(|cells| cells.concat().split_whitespace().collect::<String>());
    meaning.iter().all(|text| after.matches(text).count() >= before.matches(text).count())
}

/// The statements at the top, with those of `main` in its place.
fn in_running_order<'a>(root: Node<'a>, text: &str) -> Vec<Node<'a>> {
    let mut all = Vec::new();
    for statement in statements(root) {
        let name = statement.child_by_field_name("name").or(statement.child_by_field_name("declarator"));
        let is_main = name.is_some_and(|name| text[name.byte_range()].split('(').next() == Some("main"));
        match statement.child_by_field_name("body") {
            Some(body) if is_main => all.extend(statements(
                children(body).into_iter().find(|child| child.kind() == "statement_list").unwrap_or(body),
            )),
            Some(body)
                if statement.kind() == "class_declaration" && text[body.byte_range()].contains(" void main(") =>
            {
                all.extend(in_running_order(body, text))
            }
            _ => all.push(statement),
        }
    }
    all
}

fn role(statement: Node, text: &str, binds: &Names) -> Role {
    let source = &text[statement.byte_range()];
    let asserts =
        ["assert", "expect(", "strictEqual(", "deepStrictEqual("].iter().any(|start| source.starts_with(start));
    match statement.kind() {
        kind if kind.ends_with("comment") => Role::Comment,
        _ if is_import(statement, text) => Role::Import,
        _ if !binds.is_empty() => Role::Definition,
        _ if asserts || is_print(source) => Role::Shows,
        _ => Role::Acts,
    }
}
