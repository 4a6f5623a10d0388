//! The Go playground, and a reporter's own module.

use url::Url;

use super::detect;
use crate::config::quote;
use crate::language::Files;
use crate::language::linked::{Dependent, Playground};

pub fn playground(address: &Url) -> Option<Playground> {
    let page = format!("{}{}", address.host_str()?, address.path());
    let id = pattern!(r"^(?:go\.dev/play|play\.golang\.org)/p/([\w-]+)(?:\.go)?$").captures(&page)?;
    let url = format!("https://play.golang.org/p/{}.go", &id[1]).parse().ok()?;
    Some(Playground::Served { url, name: "prog.go" })
}

/// Its `go.mod` becomes the checkout's, which lists all that was downloaded, under the reporter's name.
pub fn dependent(linked: &dyn Files, checkout: &dyn Files, folder: &str) -> Dependent {
    let (own, manifest) = (detect::modules(checkout), linked.read("go.mod").unwrap_or_default());
    let name =
        pattern!(r"(?m)^module\s+(\S+)").captures(&manifest).map_or("report".into(), |found| found[1].to_owned());
    let mut lines = format!("module {name}\n");
    let mut replace = String::new();
    for module in &own {
        let major = pattern!(r"[./](v\d+)$").captures(&module.path).map_or("v0".into(), |found| found[1].to_owned());
        lines += &format!("require {} {major}.0.0\n", module.path);
        let (path, inner) = (quote(&module.path), quote(&module.folder));
        replace += &format!(r#"printf '\nreplace %s => "%s/%s"\n' {path} "$PWD" {inner}; "#);
    }
    let required = pattern!(r"(?m)^(?:require)?\s+(\S+\.\S+) (v\S+)\s*$").captures_iter(&manifest);
    let has = |is_it: &dyn Fn(&String) -> bool| linked.paths().iter().any(is_it);
    let is_main = |path: &String| {
        !path.contains('/')
            && path.ends_with(".go")
            && linked.read(path).is_some_and(|text| text.contains("func main("))
    };
    let entries = [("go run .", has(&is_main)), ("go test -v -count=1 ./...", has(&|path| path.ends_with("_test.go")))];
    Dependent {
        binding: vec![
            format!("{{ printf %s {}; sed '/^module /d' go.mod; {replace}}} >{folder}/go.mod", quote(&lines)),
            format!("{{ [ ! -e go.sum ] || cp go.sum {folder}; }}"),
        ],
        packages: required.map(|found| format!("{}@{}", &found[1], &found[2])).collect(),
        entries: entries.into_iter().filter(|(_, is_there)| *is_there).map(|(line, _)| line.into()).collect(),
        ..Dependent::default()
    }
}
