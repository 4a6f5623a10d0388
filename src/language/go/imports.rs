//! Binds a snippet's imports to the checkout, and finds those that it lacks.

use std::collections::{BTreeMap, BTreeSet};
use std::fmt;

use super::detect::{self, GoPackage, last_name, unversioned};
use super::repair::Repair;
use super::syntax::{self, field};
use crate::language::Files;

/// How many missing names are looked up, and in how many files. It bounds the time for any snippet and repository.
const MOST_NAMES: usize = 40;
const MOST_FILES: usize = 2000;

const STANDARD: &str = "archive/tar archive/zip bufio bytes cmp compress/gzip container/heap container/list context \
    crypto/md5 crypto/sha1 crypto/sha256 crypto/tls database/sql encoding/base64 encoding/binary encoding/csv \
    encoding/gob encoding/hex encoding/json encoding/xml errors flag fmt html io io/fs io/ioutil log log/slog maps math \
    math/big math/bits math/rand mime/multipart net net/http net/http/httptest net/http/httputil net/netip net/url os \
    os/exec os/signal path path/filepath reflect regexp runtime runtime/debug slices sort strconv strings sync \
    sync/atomic syscall testing text/tabwriter text/template time unicode unicode/utf8 unsafe";

#[derive(Debug, Clone, PartialEq, Eq)]
pub struct Import {
    pub alias: Option<String>,
    pub path: String,
}

impl fmt::Display for Import {
    fn fmt(&self, out: &mut fmt::Formatter) -> fmt::Result {
        let alias = self.alias.as_ref().map(|alias| format!("{alias} ")).unwrap_or_default();
        write!(out, "{alias}\"{}\"", self.path)
    }
}

pub fn complete(
    files: &dyn Files,
    packages: &[GoPackage],
    written: Vec<Import>,
    body: &str,
    repairs: &[Repair],
) -> Vec<Import> {
    let mut imports: Vec<Import> = Vec::new();
    for mut import in written {
        // The reporter may import another major version, or spell the owner's name in another case.
        let is_it =
            |package: &&GoPackage| without_major(&package.import).eq_ignore_ascii_case(&without_major(&import.path));
        if let Some(package) =
            packages.iter().find(|package| package.import == import.path).or(packages.iter().find(is_it))
        {
            import.path.clone_from(&package.import);
        }
        if !imports.contains(&import) {
            imports.push(import);
        }
    }
    let name_of = |import: &Import| {
        let own = packages.iter().find(|package| package.import == import.path).map(|package| package.name.clone());
        import.alias.clone().or(own).unwrap_or_else(|| last_name(&import.path).trim_start_matches("go-").into())
    };
    let bound: BTreeSet<String> = imports.iter().map(name_of).collect();
    let (qualifiers, declared) = qualifiers(body);
    let is_missing = |name: &str| {
        (!bound.contains(name) && !declared.contains(name)) || repairs.contains(&Repair::Import(name.into()))
    };
    for (name, members) in qualifiers.iter().filter(|(name, _)| is_missing(name)).take(MOST_NAMES) {
        let found = find(files, packages, name, members).filter(|import| !imports.contains(import));
        imports.extend(found);
    }
    for repair in repairs.iter().take(MOST_NAMES) {
        if let Repair::Import(name) = repair
            && name.starts_with(char::is_uppercase)
            && let Some(package) =
                packages.iter().find(|package| package.name != "main" && exports(files, package, name))
        {
            let import = Import { alias: Some(".".into()), path: package.import.clone() };
            imports.extend((!imports.contains(&import)).then_some(import));
        }
    }
    for import in &mut imports {
        if import.alias.as_deref() != Some(".") && repairs.contains(&Repair::Blank(import.path.clone())) {
            import.alias = Some("_".into());
        }
    }
    imports
}

fn without_major(path: &str) -> String {
    let is_major = |part: &str| part.strip_prefix('v').is_some_and(|major| major.parse::<u32>().is_ok());
    path.split('/').filter(|part| !is_major(part)).map(unversioned).collect::<Vec<_>>().join("/")
}

/// Each `name` of a `name.Member` with its members, and every name that the code declares in any scope.
fn qualifiers(body: &str) -> (BTreeMap<&str, BTreeSet<&str>>, BTreeSet<&str>) {
    let (mut used, mut declared) = (BTreeMap::<_, BTreeSet<_>>::new(), BTreeSet::new());
    let tree = syntax::parse(body);
    for node in tree.iter().flat_map(|tree| syntax::descendants(tree.root_node(), |_| true)) {
        let (name, member) = match node.kind() {
            "selector_expression" => (field(node, "operand", body), field(node, "field", body)),
            "qualified_type" => (field(node, "package", body), field(node, "name", body)),
            _ => ("", ""),
        };
        if !name.is_empty() && name.chars().all(|c| c.is_alphanumeric() || c == '_') {
            used.entry(name).or_default().insert(member);
        }
        declared.extend(syntax::declared(node, body));
    }
    (used, declared)
}

fn exports(files: &dyn Files, package: &GoPackage, name: &str) -> bool {
    let mut sources = package.files.iter().filter_map(|path| files.read(path));
    sources.any(|source| source.contains(name) && syntax::top_level(&source).contains(name))
}

/// The project's package that has a member which the snippet uses, else the standard library's, else the one that the
/// project itself imports by that name.
fn find(files: &dyn Files, packages: &[GoPackage], name: &str, members: &BTreeSet<&str>) -> Option<Import> {
    let mut namesakes = packages.iter().filter(|package| package.name == name);
    let own = namesakes.find(|package| members.iter().any(|member| exports(files, package, member)));
    let standard = STANDARD.split_whitespace().find(|path| last_name(path) == name);
    match own.map(|package| package.import.as_str()).or(standard) {
        Some(path) => Some(Import { alias: None, path: path.into() }),
        None => customary(files, name),
    }
}

fn customary(files: &dyn Files, name: &str) -> Option<Import> {
    let line = pattern!(r#"(?m)^(?:import |\t)(?:(\w+) )?"([\w./~-]+)"\s*$"#);
    let is_own = |path: &&String| path.ends_with(".go") && !detect::folder_of(path).starts_with("vendor");
    let mut sources = files.paths().iter().filter(is_own).take(MOST_FILES).filter_map(|path| files.read(path));
    sources.find_map(|source| {
        let head = source.split("\nfunc ").next().filter(|head| head.contains(name))?;
        let mut imports = line
            .captures_iter(head)
            .map(|found| Import { alias: found.get(1).map(|alias| alias.as_str().into()), path: found[2].into() });
        imports
            .find(|import| import.alias.as_deref().unwrap_or(last_name(&import.path).trim_start_matches("go-")) == name)
    })
}
