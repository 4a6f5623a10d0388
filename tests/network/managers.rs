//! npm, pnpm and Yarn themselves, on Node 26, from the image that `tests/prepare.d/managers.sh` makes.

use std::process::Command;

use serde_json::json;

use super::outside::{Outside, decisions};
use crate::support::{NODE, Project, Ran, assert_status, output_of};

const MANAGERS: &str = "reproforge-test/managers";
const MIRROR: [(&str, &str); 1] = [("REPROFORGE_NPM_MIRROR", "https://mirror.test")];
const CHECK: &str =
    r#"node -e 'require("tiny"); require("addon/built"); require("member"); assert.equal(require("local"), 1)'"#;

/// It needs a package of the registry, a folder, a workspace, an add-on that builds and an optional one that does not.
fn shop(files: &[(&str, &str)]) -> Project {
    let package = |name: &str, scripts| json!({"name": name, "version": "1.0.0", "scripts": scripts});
    let mut root = package("shop", json!({"prepare": "exit 8"}));
    root["private"] = true.into();
    root["workspaces"] = json!(["member"]);
    root["dependencies"] = json!({"tiny": "1", "local": "file:./local", "addon": "file:./addon.tgz"});
    root["optionalDependencies"] = json!({"extra": "file:./extra.tgz"});
    let project = Project::new(files);
    project.write("package.json", &root.to_string());
    project.write("member/package.json", &package("member", json!({"prepare": "exit 9"})).to_string());
    project.write("member/index.js", "");
    project.write("local/package.json", &package("local", json!({})).to_string());
    project.write("local/index.js", "module.exports = 1");
    for (name, script) in [("addon", "touch built.js"), ("extra", "exit 7")] {
        project.write("../package/package.json", &package(name, json!({"install": script})).to_string());
        let archive = project.path().join(format!("{name}.tgz"));
        output_of(Command::new("tar").arg("-czf").arg(archive).arg("package").current_dir(project.outside("")));
    }
    project
}

fn installs_and_sees_an_edit_to_a_local_dependency(image: &str, files: &[(&str, &str)], trace: &str) {
    let (outside, project) = (Outside::public(), shop(files));
    let line = format!("test -e {trace} && {CHECK}");
    assert_status(&outside.run(&project, image, &line, &MIRROR), "not-reproduced");
    assert_eq!(decisions(&project), ["setup mirror.test:443 allowed"]);

    project.write("local/index.js", "module.exports = 2");
    let report = outside.run(&project, image, &line, &MIRROR);
    assert_eq!(report["failure"]["type"], "AssertionError", "{report:#}");
}

#[test]
#[ignore = "needs Docker: run tests/run.sh"]
fn npm_installs_local_dependencies() {
    installs_and_sees_an_edit_to_a_local_dependency(NODE, &[], "node_modules/.package-lock.json");
}

#[test]
#[ignore = "needs Docker: run tests/run.sh"]
fn pnpm_installs_local_dependencies() {
    let settings = ("pnpm-workspace.yaml", "packages: [member]\ndangerouslyAllowAllBuilds: true\n");
    installs_and_sees_an_edit_to_a_local_dependency(MANAGERS, &[settings], "node_modules/.pnpm");
}

#[test]
#[ignore = "needs Docker: run tests/run.sh"]
fn yarn_1_installs_local_dependencies() {
    installs_and_sees_an_edit_to_a_local_dependency(MANAGERS, &[("yarn.lock", "")], "node_modules/.yarn-integrity");
}

#[test]
#[ignore = "needs Docker: run tests/run.sh"]
fn yarn_4_installs_local_dependencies() {
    let files = [("yarn.lock", ""), (".yarnrc.yml", "yarnPath: /opt/yarn4/bin/yarn.js\n")];
    installs_and_sees_an_edit_to_a_local_dependency(MANAGERS, &files, "node_modules/.yarn-state.yml");
}

/// TypeScript 7 cannot be had from conda-forge. Like it, this package has a program, and a version for all its library.
const PROGRAM_ONLY: [(&str, &str); 3] = [
    ("seven/package.json", r#"{"name": "typescript", "version": "7.0.2", "bin": {"tsc": "tsc.js"}}"#),
    ("seven/index.js", "exports.version = '7.0.2'"),
    ("seven/tsc.js", "require('/opt/tools/lib/node_modules/typescript/lib/tsc.js')"),
];

#[test]
#[ignore = "needs Docker: run tests/run.sh"]
fn typescript_runs_on_node_26_and_its_types_count_only_where_they_were_checked() {
    let project = Project::new(&PROGRAM_ONLY);
    project.write("package.json", r#"{"name": "shop", "main": "index.js"}"#);
    project.write("index.js", "exports.total = (items) => items[0].price.net");
    project.write("index.d.ts", "export function total(items: object[]): string");
    let status = |code: &str, error: &str| {
        project.write(
            "../issue.md",
            &format!("# It fails\n\n```ts\n{code}\n```\n\nThis fails with:\n\n```\n{error}\n```\n"),
        );
        let arguments = ["local", ".", "--json", "--image", MANAGERS, "--attempts", "1", "--issue", "../issue.md"];
        Ran::from(project.command().args(arguments).output().unwrap()).json()
    };
    let crash = "TypeError: Cannot read properties of undefined (reading 'net')";
    let (plain, with_enum) =
        ("const items: object[] = [{}]", "enum Kind { Book }\nconst items = [{ kind: Kind.Book }]");
    let crashes = |items: &str| status(&format!("import {{ total }} from 'shop'\n{items}\ntotal(items)"), crash);
    let mistyped = || {
        let code = "import { total } from 'shop'\nconst sum: number = total([{ price: { net: 1 } }])";
        status(code, "error TS2322: Type 'string' is not assignable to type 'number'.")
    };

    assert_status(&crashes(plain), "reproduced");
    assert_status(&crashes(with_enum), "setup-failure");
    assert_status(&mistyped(), "inconclusive");

    project.write(".reproforge.yml", "setup: mkdir -p node_modules && cp -R seven node_modules/typescript");
    assert_status(&crashes(with_enum), "reproduced");
    assert_status(&mistyped(), "reproduced");
    project.write("index.d.ts", "export function total(items: object[]): number");
    assert_status(&mistyped(), "not-reproduced");
    project.write("seven/tsc.js", "process.exit(1)");
    assert_status(&mistyped(), "inconclusive");
}
