//! Finds the names that a snippet uses and never binds.

use std::collections::{BTreeMap, BTreeSet};

use super::syntax::{self, children, text};

const BUILTINS: &str = "abs aiter all anext any ascii bin bool breakpoint bytearray bytes callable chr classmethod \
    compile complex delattr dict dir divmod enumerate eval exec exit filter float format frozenset getattr globals \
    hasattr hash help hex id input int isinstance issubclass iter len list locals map max memoryview min next object \
    oct open ord pow print property quit range repr reversed round set setattr slice sorted staticmethod str sum super \
    tuple type vars zip self cls _ Ellipsis NotImplemented BaseException Exception ExceptionGroup ArithmeticError \
    AssertionError AttributeError BlockingIOError BrokenPipeError BufferError ConnectionError ConnectionRefusedError \
    ConnectionResetError DeprecationWarning EOFError FileExistsError FileNotFoundError FutureWarning GeneratorExit \
    IOError ImportError IndentationError IndexError KeyError KeyboardInterrupt LookupError MemoryError \
    ModuleNotFoundError NameError NotImplementedError OSError OverflowError PermissionError RecursionError \
    ResourceWarning RuntimeError RuntimeWarning StopAsyncIteration StopIteration SyntaxError SystemError SystemExit \
    TimeoutError TypeError UnicodeDecodeError UnicodeEncodeError UnicodeError UserWarning ValueError Warning \
    ZeroDivisionError";

/// How a snippet uses a name, which tells a module from a function and from the reporter's own variable.
#[derive(Debug, Default)]
pub struct NameUse {
    pub called: bool,
    pub attributes: BTreeSet<String>,
}

#[derive(Debug, Default)]
pub struct Names {
    pub used: BTreeMap<String, NameUse>,
    /// In any scope. The interpreter's `NameError` tells when that was the wrong one.
    bound: BTreeSet<String>,
    star_import: bool,
}

impl Names {
    pub fn of(source: &str) -> Self {
        let mut names = Self::default();
        let Some(tree) = syntax::parse(source) else { return names };
        let mut pending = vec![(tree.root_node(), false)];
        while let Some((node, binds)) = pending.pop() {
            let part = |name: &str| node.child_by_field_name(name);
            match node.kind() {
                "identifier" if binds => drop(names.bound.insert(text(node, source).into())),
                "identifier" => drop(names.used.entry(text(node, source).into()).or_default()),
                _ if syntax::is_import(node) => {
                    names.star_import |= text(node, source).ends_with('*');
                    names.bound.extend(syntax::imported(node, source).into_iter().map(|(name, _)| name.to_owned()));
                }
                "attribute" => {
                    let Some(owner) = part("object") else { continue };
                    if owner.kind() == "identifier" {
                        let usage = names.used.entry(text(owner, source).into()).or_default();
                        usage.attributes.insert(syntax::field(node, "attribute", source).into());
                    }
                    pending.push((owner, false));
                }
                "keyword_argument" => pending.extend(part("value").map(|value| (value, false))),
                kind => {
                    let callee = if kind == "decorator" { node.named_child(0) } else { part("function") };
                    if let Some(callee) = callee.filter(|callee| callee.kind() == "identifier") {
                        names.used.entry(text(callee, source).into()).or_default().called = true;
                    }
                    let target = match kind {
                        "assignment" | "for_statement" | "for_in_clause" => part("left"),
                        "typed_parameter" => node.named_child(0),
                        _ => part("name").or(part("alias")),
                    };
                    let all_bind = kind.ends_with("parameters") || (kind.contains("pattern") && kind != "as_pattern");
                    let all_bind = all_bind || (binds && matches!(kind, "tuple" | "list" | "dotted_name"));
                    pending.extend(children(node).into_iter().map(|child| (child, all_bind || Some(child) == target)));
                }
            }
        }
        names
    }

    /// After `import *`, only running the snippet can tell.
    pub fn unbound(&self) -> Vec<&str> {
        let is_known =
            |name: &str| self.bound.contains(name) || BUILTINS.split_whitespace().any(|builtin| builtin == name);
        self.used.keys().map(String::as_str).filter(|name| !self.star_import && !is_known(name)).collect()
    }
}
