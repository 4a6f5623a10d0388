//! What reaches pytest and unittest from outside the tests: our roll call, and the settings in a manifest.

use crate::language::roll::hook_file;
use crate::language::settings::toml_with_settings_of;

const BUILD_TOOLS: [&str; 8] = ["setuptools", "setuptools_scm", "poetry", "hatch", "pdm", "flit", "uv", "maturin"];

/// A command that sets `PYTHONPATH` still finds the user's folder, and a virtual environment only the former.
pub fn roll_hook() -> String {
    let user = r#"site=$(python3 -m site --user-site) && mkdir -p "$site" && cp $roll/site/sitecustomize.py "$site/usercustomize.py""#;
    format!(
        "mkdir $roll/site; {}\nexport PYTHONPATH=$roll/site${{PYTHONPATH:+:$PYTHONPATH}}\n{{ {user}; }} 2>/dev/null",
        hook_file("site/sitecustomize.py", include_str!("scripts/roll.py"))
    )
}

/// A manifest with all as it was that does not say what the package is, needs or is built with.
pub fn with_settings_of(name: &str, before: &str, after: &str) -> Option<String> {
    match name {
        "pyproject.toml" => toml_with_settings_of(before, after, &|keys| match keys {
            ["tool"] | ["project"] | ["project", "entry-points"] => None,
            ["tool", tool] => Some(!BUILD_TOOLS.contains(tool)),
            ["project", "entry-points", group] => Some(group.starts_with("pytest")),
            _ => Some(false),
        }),
        "setup.cfg" => {
            let ((_, settings), (package, now)) = (sections(before), sections(after));
            (settings.trim() != now.trim()).then(|| format!("{package}\n{settings}"))
        }
        _ => None,
    }
}

/// Those that describe the package, and the rest.
fn sections(text: &str) -> (String, String) {
    let (mut package, mut rest, mut is_package) = (String::new(), String::new(), true);
    for line in text.split_inclusive('\n') {
        if line.starts_with('[') {
            is_package = line.starts_with("[metadata]") || line.starts_with("[options");
        }
        if is_package { &mut package } else { &mut rest }.push_str(line);
    }
    (package, rest)
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn a_runners_settings_come_back_and_a_new_dependency_stays() {
        let before = "[project]\nname = 'shop'\n[tool.pytest.ini_options]\naddopts = '-q'\n";
        let needs = "[project]\nname = 'shop'\ndependencies = ['attrs']\n";
        let after = format!("{needs}[project.entry-points.pytest11]\nx = 'shop.x'\n[tool.pytest]\nx = 1\n");
        let mended: toml::Table = with_settings_of("pyproject.toml", before, &after).unwrap().parse().unwrap();
        assert_eq!(mended["tool"].to_string(), r#"{ pytest = { ini_options = { addopts = "-q" } } }"#);
        assert!(mended["project"].get("dependencies").is_some() && !mended.to_string().contains("shop.x"));
        assert_eq!(with_settings_of("pyproject.toml", "[project]\nname = 'shop'\n", needs), None);

        let (before, after) = ("[metadata]\nname = a\n", "[tool:pytest]\naddopts = -k x\n[metadata]\nname = b\n");
        assert_eq!(with_settings_of("setup.cfg", before, after).unwrap().trim(), "[metadata]\nname = b");
    }
}
