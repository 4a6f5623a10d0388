//! The clean room: a kit's script in a bare container, `export --kit`, `replay` and `compare`.

mod bare;
mod replay;
mod script;

use crate::support::Project;

const KIT: &str = "repro/issue-1";
const SHOP: &str = "def price(item):\n    return {}[item]\n";
const FIXED_SHOP: &str = "def price(item):\n    return 0\n";
const OTHERWISE_BROKEN_SHOP: &str = "def price(item):\n    return int(item)\n";
const ISSUE: &str = "# price crashes\n\n```python\nimport shop\nshop.price('a')\n```\n\nIt raises `KeyError: 'a'`.\n";

/// A committed project with a bug.
fn shop() -> Project {
    let project = Project::new(&[("shop.py", SHOP), ("requirements.txt", "")]).warm();
    project.commit();
    project.git(&["remote", "add", "origin", "git@example.com:acme/shop.git"]);
    project
}

fn commit_shop(project: &Project, source: &str) -> String {
    project.write("shop.py", source);
    project.commit()
}

/// Exports the last run's kit, and returns the text for the pull request.
/// The script of the last run's kit.
pub fn exported(project: &Project) -> std::path::PathBuf {
    export(project);
    project.path().join(KIT).join("repro_kit.sh")
}

fn export(project: &Project) -> String {
    let exported = project.run(&["export", "latest", "--kit", KIT]);
    assert_eq!(exported.code, 0, "{}", exported.stderr);
    exported.stdout
}
