//! Requirements as pip takes them, from requirements files, Poetry's tables and reports.
//!
//! They stay text for the pip of the sandbox to judge: pep508_rs refuses forms that old projects have, such as `>=1.*`.

use serde_json::Value;

use crate::language::Files;

/// The distribution that a requirement names, in the spelling by which names are compared.
pub fn name(requirement: &str) -> String {
    let is_part = |c: &char| c.is_ascii_alphanumeric() || "._-".contains(*c);
    requirement.trim().chars().take_while(is_part).collect::<String>().to_lowercase().replace(['_', '.'], "-")
}

/// `a` and `b` of `name[a, b]>=1`.
pub fn extras(requirement: &str) -> Vec<String> {
    let inside = requirement.split_once('[').and_then(|(_, rest)| rest.split_once(']'));
    inside.map_or_else(Vec::new, |(list, _)| list.split(',').map(name).collect())
}

/// Whether a stranger's text is a name with extras and versions at most: no option, address, path or archive.
pub fn is_plain(requirement: &str) -> bool {
    let plain = pattern!(r"^[A-Za-z0-9][\w.-]*(\[[\w,.-]+\])?(,?(==|[<>~!]=|[<>])[0-9][\w.*+]*)*$");
    let archive = ["-whl", "-zip", "-gz", "-tgz", "-tar", "-bz2", "-xz"];
    plain.is_match(requirement) && !archive.iter().any(|ending| name(requirement).ends_with(ending))
}

/// The requirements of a file and of those that it includes. Options and local paths are left out.
pub fn in_file(files: &dyn Files, path: &str) -> Vec<String> {
    let (mut found, mut pending, mut seen) = (Vec::new(), vec![path.to_owned()], Vec::new());
    while let Some(path) = pending.pop() {
        if seen.contains(&path) {
            continue;
        }
        let text = files.read(&path).unwrap_or_default();
        for line in text.lines() {
            if let Some(other) = line.strip_prefix("-r").or_else(|| line.strip_prefix("--requirement")) {
                let other = other.trim_start_matches('=').split_whitespace().next().unwrap_or_default();
                pending.push(joined(&format!("{path}/.."), other));
            }
        }
        found.extend(in_text(&text));
        seen.push(path);
    }
    found
}

pub fn in_text(text: &str) -> Vec<String> {
    let bare = |line: &str| {
        let end = [" #", "\t#", " --", "\\"].iter().filter_map(|mark| line.find(mark)).min();
        line[..end.unwrap_or(line.len())].trim().to_owned()
    };
    let is_local = |line: &str| line.contains("file:") || (line.contains('/') && !line.contains("://"));
    text.lines().map(bare).filter(|line| line.starts_with(char::is_alphanumeric) && !is_local(line)).collect()
}

/// A path from the root, given one from `folder`. The root itself is the empty path.
pub fn joined(folder: &str, path: &str) -> String {
    let mut parts = Vec::new();
    for part in folder.split('/').chain(path.split('/')) {
        match part {
            "" | "." => {}
            ".." => drop(parts.pop()),
            _ => parts.push(part),
        }
    }
    parts.join("/")
}

/// One entry of a Poetry dependency table. A list holds alternatives, each for some versions of Python.
pub fn from_poetry(name: &str, entry: &Value) -> Vec<String> {
    if let Some(alternatives) = entry.as_array() {
        return alternatives.iter().flat_map(|entry| from_poetry(name, entry)).collect();
    }
    if entry.get("path").is_some() {
        return Vec::new();
    }
    let extras: Vec<&str> = entry["extras"].as_array().into_iter().flatten().filter_map(Value::as_str).collect();
    let extras = if extras.is_empty() { String::new() } else { format!("[{}]", extras.join(",")) };
    let versions = match entry["git"].as_str() {
        Some(remote) => {
            let at = ["rev", "tag", "branch"].iter().find_map(|key| entry[key].as_str());
            format!(" @ git+{remote}{}", at.map(|at| format!("@{at}")).unwrap_or_default())
        }
        None => {
            let constraint = entry.as_str().or(entry["version"].as_str()).unwrap_or_default();
            let newest = clauses(constraint).pop().unwrap_or_default();
            newest.iter().map(|(operator, version)| format!("{operator}{version}")).collect::<Vec<_>>().join(",")
        }
    };
    let all_of = |clauses: &Vec<Clause>| {
        let markers = clauses.iter().map(|(operator, version)| format!("python_version {operator} '{version}'"));
        markers.collect::<Vec<_>>().join(" and ")
    };
    let python = clauses(entry["python"].as_str().unwrap_or_default()).iter().map(all_of).collect::<Vec<_>>();
    let platform = entry["platform"].as_str().map(|platform| format!("sys_platform == '{platform}'"));
    let markers = [Some(python.join(" or ")), entry["markers"].as_str().map(Into::into), platform];
    let markers: Vec<String> = markers.iter().flatten().filter(|m| !m.is_empty()).map(|m| format!("({m})")).collect();
    let condition = if markers.is_empty() { String::new() } else { format!(" ; {}", markers.join(" and ")) };
    vec![format!("{name}{extras}{versions}{condition}")]
}

/// One of pip's operators, and a version.
pub type Clause = (String, String);

/// The alternatives of a version constraint, with Poetry's `^` and `~` spelled out.
pub fn clauses(constraint: &str) -> Vec<Vec<Clause>> {
    let clause = pattern!(r"([<>=!~^]*)\s*([0-9][\w.*+]*)");
    let spelled_out = |found: regex::Captures| {
        let version = found[2].to_owned();
        let numbers = crate::language::version::numbers(&version).unwrap_or_default();
        let last = numbers.len().saturating_sub(1);
        let raised = match &found[1] {
            "^" => numbers.iter().position(|&number| number != 0).unwrap_or(last),
            "~" => last.min(1),
            "" | "=" => return vec![("==".into(), version)],
            operator => return vec![(operator.into(), version)],
        };
        let limit = numbers.iter().take(raised + 1).enumerate();
        let limit: Vec<String> = limit.map(|(at, &n)| (u64::from(n) + u64::from(at == raised)).to_string()).collect();
        vec![(">=".into(), version), ("<".into(), limit.join("."))]
    };
    let alternatives = constraint.split('|').map(|one| clause.captures_iter(one).flat_map(spelled_out).collect());
    alternatives.filter(|clauses: &Vec<Clause>| !clauses.is_empty()).collect()
}
