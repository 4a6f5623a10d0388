//! What tree-sitter sees in a snippet: its dialect, its imports, and the names that it uses and declares.

use std::collections::{BTreeMap, BTreeSet};

use tree_sitter::{Node, Tree};

use super::customs::{JAVASCRIPT, TSX, TYPESCRIPT};

const FUNCTIONS: [&str; 7] = [
    "arrow_function",
    "class_body",
    "function_declaration",
    "function_expression",
    "generator_function",
    "generator_function_declaration",
    "method_definition",
];

pub struct Parsed<'a> {
    pub text: &'a str,
    pub typescript: bool,
    tree: Tree,
}

#[derive(Default)]
pub struct Facts<'a> {
    /// The names that it declares nowhere, each with the members that it reads from them.
    pub free: BTreeMap<&'a str, BTreeSet<&'a str>>,
    /// Every name that it reads.
    pub used: BTreeSet<&'a str>,
    /// Each imported path, and where its text starts.
    pub specifiers: Vec<(&'a str, usize)>,
    pub has_jsx: bool,
    /// It has `await` outside any function, or `import.meta`.
    pub needs_module: bool,
    /// It calls something, other than `require`, outside any function.
    pub acts: bool,
}

/// A function declared at the top.
pub struct Function<'a> {
    pub name: &'a str,
    pub needs_arguments: bool,
}

impl<'a> Parsed<'a> {
    /// Reads the text in the tagged dialect, or in the first that has no error.
    pub fn parse(text: &'a str, tagged_typescript: bool) -> Option<Self> {
        let grammars = [JAVASCRIPT, TYPESCRIPT, TSX];
        let mut first = None;
        for grammar in grammars.into_iter().skip(usize::from(tagged_typescript)) {
            let source = Self { text, typescript: grammar != JAVASCRIPT, tree: grammar.parse(text)? };
            if !source.tree.root_node().has_error() {
                return Some(source);
            }
            first.get_or_insert(source);
        }
        first
    }

    pub fn text_of(&self, node: Node) -> &'a str {
        &self.text[node.byte_range()]
    }

    pub fn statements(&self) -> Vec<Node<'_>> {
        children(self.tree.root_node()).into_iter().filter(|node| node.kind() != "comment").collect()
    }

    pub fn facts(&self) -> Facts<'a> {
        let mut facts = Facts::default();
        let mut declared = BTreeSet::from(["arguments"]);
        let mut pending = vec![(self.tree.root_node(), self.tree.root_node(), None, false)];
        while let Some((node, parent, field, nested)) = pending.pop() {
            let text = self.text_of(node);
            match node.kind() {
                "shorthand_property_identifier_pattern" => drop(declared.insert(text)),
                "identifier" if declares(parent, field) => drop(declared.insert(text)),
                "type_identifier" if field == Some("name") => drop(declared.insert(text)),
                "identifier" if parent.kind().ends_with("_element") && text.starts_with(char::is_lowercase) => {}
                "identifier" | "shorthand_property_identifier" => {
                    facts.used.insert(text);
                    let member = parent.child_by_field_name("property").map(|member| self.text_of(member));
                    facts.free.entry(text).or_default().extend(member);
                    // `typeof name` asks whether it exists.
                    declared.extend(self.text_of(parent).starts_with("typeof ").then_some(text));
                }
                "string" if field == Some("source") => facts.specifiers.extend(self.specifier(node)),
                "call_expression" | "new_expression" if self.loads(node) => {
                    let argument = node.child_by_field_name("arguments").and_then(|all| all.named_child(0));
                    facts.specifiers.extend(argument.and_then(|argument| self.specifier(argument)));
                }
                "call_expression" | "new_expression" => facts.acts |= !nested,
                "jsx_element" | "jsx_self_closing_element" => facts.has_jsx = true,
                "await" => facts.needs_module |= !nested,
                "meta_property" => facts.needs_module |= text == "import.meta",
                _ => {}
            }
            let nested = nested || FUNCTIONS.contains(&node.kind());
            let mut cursor = node.walk();
            let mut more = cursor.goto_first_child();
            while more {
                pending.push((cursor.node(), node, cursor.field_name(), nested));
                more = cursor.goto_next_sibling();
            }
        }
        facts.free.retain(|name, _| !declared.contains(name));
        facts
    }

    fn loads(&self, call: Node) -> bool {
        call.child_by_field_name("function").is_some_and(|callee| ["require", "import"].contains(&self.text_of(callee)))
    }

    fn specifier(&self, string: Node) -> Option<(&'a str, usize)> {
        let inside = string.named_child(0).filter(|inside| inside.kind() == "string_fragment")?;
        Some((self.text_of(inside), inside.start_byte()))
    }

    /// What the top level declares: each name with its value.
    pub fn declarations(&self) -> Vec<(&'a str, Node<'_>)> {
        let statements =
            self.statements().into_iter().map(|node| node.child_by_field_name("declaration").unwrap_or(node));
        let declarators = statements.flat_map(|node| match node.kind() {
            "lexical_declaration" | "variable_declaration" => children(node),
            _ => vec![node],
        });
        let named = |node| Some((self.text_of(Node::child_by_field_name(&node, "name")?), node));
        declarators
            .filter_map(named)
            .map(|(name, node)| (name, node.child_by_field_name("value").unwrap_or(node)))
            .collect()
    }

    pub fn functions(&self) -> Vec<Function<'a>> {
        let functions = self.declarations().into_iter().filter(|(_, value)| FUNCTIONS.contains(&value.kind()));
        let is_optional = |parameter: &Node| {
            ["assignment_pattern", "optional_parameter", "rest_pattern", "comment"].contains(&parameter.kind())
                || parameter.child_by_field_name("value").is_some()
        };
        let takes_none = |value: Node| {
            value.child_by_field_name("parameters").is_some_and(|list| children(list).iter().all(is_optional))
        };
        functions.map(|(name, value)| Function { name, needs_arguments: !takes_none(value) }).collect()
    }

    /// An import statement as a bundler would load it from CommonJS, on one line.
    pub fn as_require(&self, import: Node, specifier: impl Fn(&str) -> String) -> Option<String> {
        let path = self.specifier(import.child_by_field_name("source")?)?.0;
        let load = format!("require({})", serde_json::Value::from(specifier(path)));
        let clause = children(import).into_iter().find(|child| child.kind() == "import_clause");
        let Some(clause) = clause else { return Some(format!("{load};")) };
        if self.text_of(import).starts_with("import type ") {
            return Some(String::new());
        }
        let default = format!("((all) => (all?.__esModule && 'default' in all ? all.default : all))({load})");
        let mut bindings = Vec::new();
        for part in children(clause) {
            match part.kind() {
                "identifier" => bindings.push((self.text_of(part), default.clone())),
                "namespace_import" => bindings.push((self.text_of(part.named_child(0)?), load.clone())),
                _ => {
                    for item in children(part).into_iter().filter(|item| item.kind() == "import_specifier") {
                        let name = self.text_of(item.child_by_field_name("name")?);
                        let local = item.child_by_field_name("alias").map_or(name, |alias| self.text_of(alias));
                        bindings
                            .push((local, if name == "default" { default.clone() } else { format!("{load}.{name}") }));
                    }
                }
            }
        }
        Some(bindings.iter().map(|(name, value)| format!("var {name} = {value};")).collect())
    }
}

fn children(node: Node) -> Vec<Node> {
    node.named_children(&mut node.walk()).collect()
}

/// Whether an identifier in this place gives a name its meaning. An assignment does, as at a prompt.
fn declares(parent: Node, field: Option<&str>) -> bool {
    match parent.kind() {
        "jsx_opening_element" | "jsx_closing_element" | "jsx_self_closing_element" => false,
        "array_pattern"
        | "formal_parameters"
        | "import_clause"
        | "import_require_clause"
        | "namespace_import"
        | "nested_type_identifier"
        | "rest_pattern" => true,
        "assignment_expression" | "assignment_pattern" | "for_in_statement" => field == Some("left"),
        "pair_pattern" => field == Some("value"),
        _ => matches!(field, Some("name" | "alias" | "parameter" | "pattern")),
    }
}
