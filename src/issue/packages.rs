//! The list of installed packages that a reporter pasted.

use std::collections::BTreeMap;

use super::IssueText;
use crate::language::any_of;

const MAX_PACKAGES: usize = 2000;
const NAME: &str = r"(@?[A-Za-z][\w./-]{0,99})";
const NUMBER: &str = r"v?(\d{1,10}(?:\.\d{1,10})+[\w.+-]{0,60})";

/// Each name with its version, from the list, table or tree that a package manager prints.
pub fn pasted_packages(text: &IssueText) -> BTreeMap<String, String> {
    let mut packages = BTreeMap::new();
    for part in [&text.body].into_iter().chain(&text.replies) {
        let lines: Vec<_> = part.split(['\n', '\r']).filter(|line| !line.trim().is_empty()).map(entry).collect();
        for (at, line) in lines.iter().enumerate() {
            let Some((name, version, is_sure)) = *line else { continue };
            // A lone "word 1.2" is prose.
            let has_neighbour = [at.wrapping_sub(1), at + 1].iter().any(|&at| matches!(lines.get(at), Some(Some(_))));
            if (is_sure || has_neighbour) && packages.len() < MAX_PACKAGES {
                packages.insert(name.to_owned(), version.trim_end_matches('.').to_owned());
            }
        }
    }
    packages
}

/// A name, a version, and whether nothing but a package is written so.
fn entry(line: &str) -> Option<(&str, &str, bool)> {
    let line = line.trim_start_matches(|c: char| c.is_whitespace() || "\u{feff}│├└─┬|+`*-".contains(c));
    let line = line.trim_end_matches(|c: char| c.is_whitespace() || "`|".contains(c));
    let sure = pattern!(
        "^",
        NAME,
        r"(?:\[[\w,]+\])?(?:==|@)",
        NUMBER,
        "(?:",
        &any_of(|one| one.mentions.list_remarks),
        r"| *[;#\\].*)?$"
    )
    .captures(line);
    let is_sure = sure.is_some();
    let columns = pattern!("^", NAME, r"(?: *[:|] *|\s+)(?:\S+ => )?", NUMBER, r"(?:\s+\S+){0,2}$");
    let found = sure.or_else(|| columns.captures(line))?;
    let name = found.get(1)?.as_str();
    let is_other_fact = pattern!(
        r"(?i)^(?:os.*|version|release|runtime|platform|system|kernel|",
        &any_of(|one| one.mentions.versioned_in_lists),
        r"|ubuntu|debian|alpine|fedora|linux|macos|windows|chrome|firefox|safari|edge|memory|shell|actual|expected)$"
    );
    (!is_other_fact.is_match(name)).then_some((name, found.get(2)?.as_str(), is_sure))
}

#[cfg(test)]
mod tests {
    use super::*;

    fn read(body: &str) -> String {
        let packages = pasted_packages(&IssueText { body: body.into(), ..IssueText::default() });
        packages.iter().map(|(name, version)| format!("{name} {version}")).collect::<Vec<_>>().join(", ")
    }

    #[test]
    fn each_tools_list_is_read() {
        for list in [
            "```\r\nleft==1.2.3\r\nright[fast]==0.4 ; python_version > '3'\r\n```",
            "Package Version\n------- -------\nleft    1.2.3\nright   0.4     /src/right",
            "# Name Version Build Channel\nleft 1.2.3 py_0 conda-forge\nright 0.4 pypi_0 pypi",
            "├─┬ left@1.2.3\n│ └── right@0.4 deduped",
            "+-- left@1.2.3\n`-- right@0.4",
            "  npmPackages:\n    left: ^1.0.0 => 1.2.3\n    right: 0.4",
            "├── left v1.2.3 (*)\n└── right v0.4",
            "| left | 1.2.3 |\n| right | 0.4 |",
        ] {
            assert_eq!(read(list), "left 1.2.3, right 0.4", "{list}");
        }
        assert_eq!(read("@a/b@1.0.0\nexample.com/c v0.3.1"), "@a/b 1.0.0, example.com/c 0.3.1");
    }

    #[test]
    fn prose_and_other_facts_are_no_packages() {
        assert_eq!(
            read("OS: 22.04\nPython: 3.11.4\nVersion: 1.2\n\nSince 1.2\n\nIt fails.\nassert x==1.5\nx = 1.5"),
            ""
        );
    }
}
