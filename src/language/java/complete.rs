//! Makes a Java file of a snippet: the imports that it lacks, a class, and a method to start from.

use super::notation::SYNTAX;
use super::{detect, imports};
use crate::language::braced::{self, Item, MainBody, Slot, repairs_of};
use crate::language::{Files, Snippet};

/// A repair: the snippet uses what only this package of the project can see.
pub const PACKAGE: &str = "package ";
/// A repair: this import is of something that is neither here nor used.
pub const UNUSED: &str = "unused ";
const MARK: &str = "reproforge.Driver.cell";
const CLASS: &str = "Repro";

#[derive(Debug, Clone, Copy, PartialEq, Eq)]
pub enum WayIn {
    Main,
    Tests,
}

pub struct JavaFile {
    pub source: String,
    /// The same lines, with calls of the driver.
    pub marked: String,
    /// What its file is named after.
    pub name: String,
    /// The class to start, as the JVM names it.
    pub class: String,
    pub entry: WayIn,
    pub body: MainBody,
}

/// How the code of a class or a method is started.
pub fn entry_in(code: &str) -> Option<WayIn> {
    let code = braced::bare(code);
    if pattern!(r"\bvoid +main *\(").is_match(&code) {
        return Some(WayIn::Main);
    }
    pattern!(r"@(?:[\w.]+\.)?\w*Test\b|\bvoid +test\w* *\( *\)").is_match(&code).then_some(WayIn::Tests)
}

/// The statement that calls a method without parameters, if nothing in `all` does.
pub fn idle_method(method: &Item, all: &str) -> Option<String> {
    let found = pattern!(r"^[^({]*?(\S+) +(\w+) *\( *\)").captures(&method.code)?;
    let call = format!("{}()", &found[2]);
    let is_idle = all.matches(&format!("{}(", &found[2])).count() <= 1 && !method.code.contains("@Override");
    is_idle.then(|| if &found[1] == "void" { format!("{call};") } else { format!("System.out.println({call});") })
}

fn type_name(item: &Item) -> String {
    let code = braced::bare(&item.code);
    pattern!(r"\b(?:class|interface|enum|record) +(\w+)").captures(&code).map_or(CLASS.into(), |found| found[1].into())
}

fn has_modifier(item: &Item, modifier: &str) -> bool {
    braced::words(braced::bare(&item.code).split(['{', '=']).next().unwrap_or_default()).any(|word| word == modifier)
}

pub fn snippet(files: &dyn Files, snippet: &Snippet) -> JavaFile {
    let items = SYNTAX.items(snippet);
    let of = |wanted: &dyn Fn(Slot) -> bool| -> Vec<&Item> { items.iter().filter(|item| wanted(item.place)).collect() };
    let (types, methods) = (of(&|place| place == Slot::Type), of(&|place| place == Slot::Function));
    let started = items.iter().filter(|item| matches!(item.place, Slot::Type | Slot::Function));
    let started =
        started.filter_map(|item| Some((item, entry_in(&item.code)?))).min_by_key(|(_, entry)| *entry != WayIn::Main);
    let all: String = items.iter().map(Item::text).collect();
    let calls: Vec<String> = methods.iter().filter_map(|method| idle_method(method, &all)).collect();
    let has_statements = items.iter().any(|item| item.place.is_statement())
        || (started.is_none() && calls.is_empty() && items.iter().any(|item| item.place == Slot::Variable));
    let statements = of(&|place| has_statements && (place.is_statement() || place == Slot::Variable));
    let members = of(&|place| {
        matches!(place, Slot::Type | Slot::Function | Slot::Field) || (place == Slot::Variable && !has_statements)
    });

    let body = MainBody::of(&statements, snippet, MARK, |value| format!("System.out.println({value});"), "        ");
    let started = started.filter(|_| !has_statements);
    let inner = started.filter(|(item, _)| item.place == Slot::Type).map(|(item, _)| type_name(item));
    let public: Vec<&&Item> = types.iter().filter(|item| has_modifier(item, "public")).collect();
    let is_a_file = inner.is_some()
        && members.len() == types.len()
        && public.len() <= 1
        && types.iter().all(|item| ["static", "private", "protected"].iter().all(|word| !has_modifier(item, word)));
    let (name, class, code): (String, String, String) = match inner {
        Some(inner) if is_a_file => (
            public.first().map_or(inner.clone(), |item| type_name(item)),
            inner,
            types.iter().map(|item| item.text()).collect::<String>().trim_start_matches('\n').into(),
        ),
        _ => {
            let calls: String = calls.iter().map(|call| format!("        {call}\n")).collect();
            let run = if has_statements { &body.marked } else { &calls };
            let class = inner.map_or(CLASS.into(), |inner| format!("{CLASS}${inner}"));
            (CLASS.into(), class, wrapped(&members, if started.is_some() { "" } else { run }))
        }
    };

    // It names the runner that runs anyway.
    let code = code.replace("@RunWith(JUnit4.class)", "");
    let head = head(files, snippet, &of(&|place| place == Slot::Head), &code);
    let source =
        pattern!(r"reproforge\.Driver\.cell\(-?\d+\); ").replace_all(&format!("{head}{code}"), "").into_owned();
    // An error that the reporter catches only to print it is the one that they report.
    let printing = pattern!(r"(catch *\([^)]*\)\s*\{\s*)(\w+)\.printStackTrace\(\)");
    let marked = format!("{head}{}", printing.replace_all(&code, "${1}reproforge.Driver.caught($2)"));
    let class = format!("{}.{class}", detect::package_in(&head)).trim_start_matches('.').into();
    JavaFile { source, marked, name, class, entry: started.map_or(WayIn::Main, |(_, entry)| entry), body }
}

/// A class of these members, with a `main` if there are statements to run.
fn wrapped(members: &[&Item], statements: &str) -> String {
    let member = |item: &&Item| {
        let nested = if item.place == Slot::Type && !has_modifier(item, "static") { "static " } else { "" };
        let text = format!("{}{nested}{}{}", item.before, item.code, item.after);
        let margin = if item.before.ends_with([' ', '\t']) || text.contains(r#"""""#) { "" } else { "    " };
        text.trim_end().lines().map(|line| format!("{}\n", format!("{margin}{line}").trim_end())).collect::<String>()
    };
    let mut parts = vec![members.iter().map(member).collect::<String>().trim_start_matches('\n').to_owned()];
    let main = "    public static void main(String[] args) throws Throwable {\n";
    let main =
        if pattern!(r"\] +args\b").is_match(statements) { main.replace("args", "arguments") } else { main.into() };
    if members.iter().any(|item| item.place != Slot::Type && !has_modifier(item, "static")) && !statements.is_empty() {
        parts.push(format!("    void reported() throws Throwable {{\n{statements}    }}\n"));
        parts.push(format!("{main}        new {CLASS}().reported();\n    }}\n"));
    } else if !statements.is_empty() {
        parts.push(format!("{main}{statements}    }}\n"));
    }
    parts.retain(|part| !part.is_empty());
    format!("public class {CLASS} {{\n{}}}\n", parts.join("\n"))
}

fn head(files: &dyn Files, snippet: &Snippet, written: &[&Item], code: &str) -> String {
    let mut lines: Vec<String> = Vec::new();
    for line in written.iter().map(|item| item.code.trim()) {
        if !lines.iter().any(|known| known == line) && repairs_of(snippet, UNUSED).all(|unused| unused != line) {
            lines.push(line.into());
        }
    }
    let (packages, mut imports): (Vec<String>, Vec<String>) =
        lines.into_iter().partition(|line| line.starts_with("package"));
    let package =
        repairs_of(snippet, PACKAGE).next().map(|name| format!("package {name};")).or(packages.into_iter().next());
    let package = package.map(|line| format!("{line}\n\n")).unwrap_or_default();
    imports.extend(imports::lacking(files, &format!("{package}{}", imports.join("\n")), code));
    format!("{package}{}{}", imports.join("\n"), if imports.is_empty() { "" } else { "\n\n" })
}
