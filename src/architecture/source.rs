//! Reads the crate's own modules, without their tests.

use std::collections::BTreeMap;
use std::path::{Path, PathBuf};

use tree_sitter::{Node, Parser};

/// Such as `["job", "replay"]`. The crate's root is empty.
pub type ModulePath = Vec<String>;

#[derive(Default)]
pub struct Module {
    /// Without comments.
    pub code: String,
    /// Without strings either.
    pub bare_code: String,
    /// The paths that it names, from the crate's root.
    pub paths: Vec<ModulePath>,
    /// The structs, enums and traits that other files can name.
    pub shared_types: Vec<String>,
    pub private_types: Vec<String>,
    /// The types that it gives methods of their own.
    pub extended: Vec<String>,
    children: Vec<String>,
}

pub struct Crate(pub BTreeMap<ModulePath, Module>);

impl Crate {
    pub fn read() -> Self {
        let source = Path::new(env!("CARGO_MANIFEST_DIR")).join("src");
        Self::of(|path| {
            let base: PathBuf = source.join(if path.is_empty() { "lib".into() } else { path.join("/") });
            let file = [base.with_extension("rs"), base.join("mod.rs")].into_iter().find(|file| file.exists());
            std::fs::read_to_string(file.unwrap()).unwrap()
        })
    }

    pub fn of(text_of: impl Fn(&[String]) -> String) -> Self {
        let (mut modules, mut unread) = (BTreeMap::new(), vec![ModulePath::new()]);
        while let Some(path) = unread.pop() {
            let module = Module::parse(&path, &text_of(&path));
            unread.extend(module.children.iter().map(|child| [path.clone(), vec![child.clone()]].concat()));
            modules.insert(path, module);
        }
        Self(modules)
    }

    /// The module that defines what a path names, through any `use` on the way.
    pub fn home_of(&self, path: &[String]) -> ModulePath {
        let depth = (0..=path.len()).rfind(|&depth| self.0.contains_key(&path[..depth])).unwrap();
        let (module, item) = (&path[..depth], path.get(depth));
        let passed_on = self.0[module].paths.iter().find(|other| other.last() == item && *other != &path[..=depth]);
        passed_on.map_or_else(|| module.to_vec(), |other| self.home_of(other))
    }
}

impl Module {
    fn parse(path: &[String], text: &str) -> Self {
        let mut parser = Parser::new();
        parser.set_language(&tree_sitter_rust::LANGUAGE.into()).unwrap();
        let mut module = Self::default();
        module.visit(parser.parse(text, None).unwrap().root_node(), text);

        let inline = pattern!(r"\b(?:crate|super)(?: :: \w+)+").find_iter(&module.bare_code);
        let inline: Vec<ModulePath> = inline.map(|found| parts(found.as_str())).collect();
        let written = std::mem::take(&mut module.paths).into_iter().chain(inline);
        module.paths = written.filter_map(|written| module.rooted(path, &written)).collect();
        module
    }

    fn visit(&mut self, node: Node, text: &str) {
        let field = |name| node.child_by_field_name(name).map(|child| text[child.byte_range()].to_owned());
        let is_public = node.child(0).is_some_and(|first| first.kind() == "visibility_modifier");
        match node.kind() {
            "line_comment" | "block_comment" | "visibility_modifier" => return,
            "string_literal" | "raw_string_literal" => return self.code += &text[node.byte_range()],
            "use_declaration" => {
                self.paths.extend(used(node.child_by_field_name("argument").unwrap(), text));
                return self.code += &text[node.byte_range()];
            }
            "mod_item" if field("body").is_none() => self.children.extend(field("name")),
            "struct_item" | "enum_item" | "trait_item" if is_public => self.shared_types.extend(field("name")),
            "struct_item" | "enum_item" | "trait_item" => self.private_types.extend(field("name")),
            "impl_item" if field("trait").is_none() => {
                self.extended.extend(field("type").and_then(|name| Some(name.split('<').next()?.to_owned())));
            }
            _ if node.child_count() == 0 => {
                let token = format!("{} ", &text[node.byte_range()]);
                self.code += &token;
                self.bare_code += &token;
            }
            _ => {}
        }
        let mut is_for_tests = false;
        for child in node.children(&mut node.walk()) {
            if child.kind() == "attribute_item" {
                is_for_tests |= pattern!(r"^#\[cfg\((?:any\()?test\b").is_match(&text[child.byte_range()]);
            }
            if !is_for_tests {
                self.visit(child, text);
            }
            is_for_tests &= child.kind() == "attribute_item";
        }
    }

    /// `None` for a path into another crate.
    fn rooted(&self, own: &[String], written: &[String]) -> Option<ModulePath> {
        let ups = written.iter().take_while(|part| *part == "super").count();
        match written[0].as_str() {
            "crate" => Some(written[1..].to_vec()),
            "super" => Some([&own[..own.len() - ups], &written[ups..]].concat()),
            _ => self.children.contains(&written[0]).then(|| [own, written].concat()),
        }
    }
}

/// Each path of a `use`, as it is written.
fn used(node: Node, text: &str) -> Vec<ModulePath> {
    let child = |name| node.child_by_field_name(name).unwrap();
    match node.kind() {
        "use_list" => node.named_children(&mut node.walk()).flat_map(|item| used(item, text)).collect(),
        "use_as_clause" => used(child("path"), text),
        "scoped_use_list" => {
            let start = parts(&text[child("path").byte_range()]);
            used(child("list"), text).into_iter().map(|rest| [start.clone(), rest].concat()).collect()
        }
        _ => vec![parts(&text[node.byte_range()])],
    }
}

fn parts(path: &str) -> ModulePath {
    path.split("::").map(str::trim).filter(|part| !["self", "*"].contains(part)).map(Into::into).collect()
}
