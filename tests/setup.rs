//! Set-up and its cache, in every language: paid once, and never stale.

use std::process::Command;

use serde_json::{Value, json};

use crate::support::{GO, NODE, PYTHON, Project, RUST, assert_status, output_of};

const ONCE: [&str; 2] = ["--attempts", "1"];

/// The second run sets up nothing. After `edit`, which keeps the file's size, the new code runs on the old dependencies.
fn assert_cached_and_fresh(project: &Project, image: &str, issue: &str, (file, from, to): (&str, &str, &str)) {
    let first = project.reproduce(image, issue, &ONCE);
    assert_status(&first, "reproduced");
    assert_ne!(first["reproducer"]["added_lines"], json!([]), "the snippet needed completing");
    let second = project.reproduce(image, issue, &ONCE);
    assert_eq!(second["failure"]["fingerprint"], first["failure"]["fingerprint"]);
    assert_eq!([project.commands("dependencies"), project.commands("build")].concat(), Vec::<Value>::new());

    project.write(file, &project.read(file).replace(from, to));
    output_of(Command::new("touch").args(["-t", "200101010000"]).arg(project.path().join(file)));
    assert_status(&project.reproduce(image, issue, &ONCE), "not-reproduced");
    assert_eq!(project.commands("dependencies"), Vec::<Value>::new());
}

/// The image holds a release of `iniconfig`, which has no `first`.
#[test]
#[ignore = "needs Docker: run tests/run.sh"]
fn python_with_a_release_in_the_image() {
    let project = Project::new(&[
        ("pyproject.toml", "[project]\nname = 'iniconfig'\nversion = '99.0'\ndependencies = ['packaging']\n"),
        ("src/iniconfig/__init__.py", "def first(items):\n    return items[1]\n"),
    ]);
    let issue = "# first crashes\n\n```python\nfirst([7])\n```\n\nIt raises `IndexError: list index out of range`.\n";
    assert_cached_and_fresh(&project, PYTHON, issue, ("src/iniconfig/__init__.py", "[1]", "[0]"));
}

/// The image holds a release of `react`.
#[test]
#[ignore = "needs Docker: run tests/run.sh"]
fn typescript_with_a_build_and_a_release_in_the_image() {
    let project = Project::new(&[
        ("package.json", r#"{"name": "react", "main": "dist/index.js", "scripts": {"build": "tsc"}}"#),
        (
            "tsconfig.json",
            r#"{"compilerOptions": {"outDir": "dist", "types": [], "lib": ["es5"]}, "include": ["src"]}"#,
        ),
        ("src/index.ts", "export function first(items: string[]) { return items[1].trim(); }\n"),
    ]);
    let issue = "# first throws\n\n```js\nfirst(['a'])\n```\n\n```\nTypeError: Cannot read properties of undefined (reading 'trim')\n```\n";
    assert_cached_and_fresh(&project, NODE, issue, ("src/index.ts", "[1]", "[0]"));
}

#[test]
#[ignore = "needs Docker: run tests/run.sh"]
fn rust() {
    let project = Project::new(&[
        ("Cargo.toml", "[package]\nname = 'shop'\nversion = '0.1.0'\nedition = '2021'\n"),
        ("src/lib.rs", "pub fn first(items: &[u8]) -> u8 { items[1] }\n"),
    ]);
    let issue = "# first panics\n\n```rust\nfirst(&[7]);\n```\n\n```\nthread 'main' panicked at src/lib.rs:1:36:\n\
                 index out of bounds: the len is 1 but the index is 1\n```\n";
    assert_cached_and_fresh(&project, RUST, issue, ("src/lib.rs", "[1]", "[0]"));
}

#[test]
#[ignore = "needs Docker: run tests/run.sh"]
fn go() {
    let project = Project::new(&[
        ("go.mod", "module example.com/shop\n\ngo 1.16\n"),
        ("shop.go", "package shop\n\nfunc First(items []int) int { return items[1] }\n"),
    ]);
    let issue = "# First panics\n\n```go\nunused := shop.First([]int{7})\n```\n\n\
                 ```\npanic: runtime error: index out of range [1] with length 1\n```\n";
    assert_cached_and_fresh(&project, GO, issue, ("shop.go", "[1]", "[0]"));
}

/// The command lists what it compiles. After an edit, that is the project's code and nothing that it depends on.
fn assert_only_own_code_is_compiled(project: &Project, image: &str, command: &str, source: &str) {
    let arguments = ["--attempts", "1", "--command", command];
    for level in ["ran", "cached"] {
        let report = project.local(image, &arguments);
        assert_status(&report, "not-reproduced");
        assert_eq!(report["setup"]["dependencies"], level);
        let compiled = project.read(".reproforge/logs/attempt-1/1.stderr.log");
        assert!(
            compiled.contains("shop") && !compiled.contains("prices") && !compiled.contains("runtime"),
            "{compiled}"
        );
        project.write(source, &format!("{}// An edit.\n", project.read(source)));
    }
}

#[test]
#[ignore = "needs Docker: run tests/run.sh"]
fn a_rust_attempt_never_rebuilds_a_dependency() {
    let project = Project::new(&[
        ("Cargo.toml", "[package]\nname = 'shop'\nversion = '0.1.0'\nedition = '2021'\n[dependencies]\nprices = '1'\n"),
        ("src/lib.rs", "#[test]\nfn tea() { assert_eq!(prices::TEA, 2); }\n"),
        (".cargo/config.toml", "[source.crates-io]\nreplace-with = 'here'\n[source.here]\ndirectory = 'vendor'\n"),
        ("vendor/prices/Cargo.toml", "[package]\nname = 'prices'\nversion = '1.0.0'\nedition = '2021'\n"),
        ("vendor/prices/src/lib.rs", "pub const TEA: u8 = 2;\n"),
        ("vendor/prices/.cargo-checksum.json", r#"{"files": {}}"#),
    ]);
    assert_only_own_code_is_compiled(&project, RUST, "cargo test --lib", "src/lib.rs");
}

#[test]
#[ignore = "needs Docker: run tests/run.sh"]
fn a_go_attempt_never_rebuilds_a_dependency() {
    let project = Project::new(&[
        ("go.mod", "module example.com/shop\n\ngo 1.16\n\nrequire example.com/prices v1.0.0\n"),
        ("shop.go", "package shop\n\nimport \"example.com/prices\"\n\nvar Tea = prices.Tea\n"),
        ("vendor/modules.txt", "# example.com/prices v1.0.0\n## explicit\nexample.com/prices\n"),
        ("vendor/example.com/prices/prices.go", "package prices\n\nvar Tea = 2\n"),
    ]);
    assert_only_own_code_is_compiled(&project, GO, "echo 'var More = 1' >>shop.go && go build -v .", "shop.go");
}

#[test]
#[ignore = "needs Docker: run tests/run.sh"]
fn a_configured_set_up_may_write_the_root_and_follows_the_tree() {
    let config = "setup: cp code.txt /opt/installed\nbuild: {argv: [sh, -c, 'echo $FLAVOUR >built']}\n\
                  environment: {FLAVOUR: mint}\nreproduction: cat /opt/installed built\nexpect: {exit: 0, stdout_contains: \"old\\nmint\"}\n";
    let project = Project::new(&[("code.txt", "old\n"), (".reproforge.yml", config)]);
    assert_status(&project.local(PYTHON, &ONCE), "reproduced");
    assert_eq!(project.local(PYTHON, &ONCE)["setup"]["checkout"], "cached");
    assert_eq!(project.local(PYTHON, &["--no-cache"])["setup"]["checkout"], "ran");
    project.write("code.txt", "new\n");
    assert_status(&project.local(PYTHON, &ONCE), "not-reproduced");
}

#[test]
#[ignore = "needs Docker: run tests/run.sh"]
fn a_dockerfile_is_built_with_no_network_and_its_failure_is_a_set_up_failure() {
    let project = Project::new(&[(
        ".reproforge.yml",
        "sandbox: {dockerfile: repro/Dockerfile}\nreproduction: grep lo /interfaces && ! grep eth0 /interfaces",
    )]);
    project.write("repro/Dockerfile", &format!("FROM {PYTHON}\nRUN cat /proc/net/dev >/interfaces\n"));
    assert_status(&project.run(&["local", ".", "--json"]).json(), "not-reproduced");

    project.write("repro/Dockerfile", &format!("FROM {PYTHON}\nRUN echo the pin is gone && false\n"));
    assert_status(&project.run(&["local", ".", "--json"]).json(), "setup-failure");
    assert!(project.read(".reproforge/build.log").contains("\nthe pin is gone"));
}

#[test]
#[ignore = "needs Docker: run tests/run.sh"]
fn a_standard_library_without_bytecode_gets_some_with_the_dependencies() {
    let strip = "find \"$(python -c 'import os; print(os.path.dirname(os.__file__))')\" -name '*.pyc' -delete";
    let project = Project::new(&[
        ("Dockerfile", &format!("FROM {PYTHON}\nRUN {strip}\n")),
        (".reproforge.yml", "sandbox: {dockerfile: Dockerfile}"),
        ("requirements.txt", "pytest"),
        ("shop.py", ""),
    ]);
    let line = "python -c 'import os, inspect; assert os.path.exists(inspect.__cached__)'";
    let report = project.run(&["local", ".", "--json", "--attempts", "1", "--command", line]).json();
    assert_status(&report, "not-reproduced");
}

/// A package index in a container of the test's own, on the engine's default network.
struct Index(String);

impl Drop for Index {
    fn drop(&mut self) {
        let _ = Command::new("docker").args(["rm", "-f", &self.0]).output();
    }
}

#[test]
#[ignore = "needs Docker: run tests/run.sh"]
fn with_a_set_up_network_dependencies_are_installed_and_attempts_still_have_none() {
    let serve = "cd /tmp && mkdir -p w/tiny-1.0.dist-info s/tiny && cd w && echo 'VALUE = 1' >tiny.py && cd tiny-1.0.dist-info && \
                 printf 'Metadata-Version: 2.1\\nName: tiny\\nVersion: 1.0\\n' >METADATA && : >RECORD && \
                 printf 'Wheel-Version: 1.0\\nRoot-Is-Purelib: true\\nTag: py3-none-any\\n' >WHEEL && cd .. && \
                 python -m zipfile -c ../s/tiny/tiny-1.0-py3-none-any.whl * && exec timeout 600 python -m http.server -d ../s 8000";
    let index = Index(output_of(Command::new("docker").args(["run", "-d", PYTHON, "sh", "-c", serve])));
    let address = "{{.NetworkSettings.Networks.bridge.IPAddress}}";
    let address = output_of(Command::new("docker").args(["inspect", "-f", address, &index.0]));
    let project = Project::new(&[
        ("pyproject.toml", "[project]\nname = 'shop'\nversion = '1'\ndependencies = ['tiny']\n"),
        ("shop.py", "import tiny\n"),
        (
            ".reproforge.yml",
            &format!("environment: {{PIP_INDEX_URL: 'http://{address}:8000/', PIP_TRUSTED_HOST: {address}}}"),
        ),
    ]);
    let command = ["--attempts", "1", "--command", "python -c 'import shop' && ! grep eth0 /proc/net/dev"];
    let offline = project.local(PYTHON, &command);
    assert_status(&offline, "setup-failure");
    assert!(offline["problem"]["next_step"].as_str().unwrap().contains("--setup-network allowlist"));

    assert_status(
        &project.local(PYTHON, &[command.as_slice(), &["--setup-network", "bridge"]].concat()),
        "not-reproduced",
    );
    let environment: Value = serde_json::from_str(&project.read(".reproforge/environment.json")).unwrap();
    assert_eq!(environment["packages"]["python"]["tiny"], "1.0");
}

/// Large enough to be compiled, and to stay on the engine for the trees near it.
fn large_python_project() -> Project {
    Project::new(&[
        ("pyproject.toml", "[project]\nname = 'shop'\ndynamic = ['version']\n[tool.setuptools_scm]\n"),
        ("data.txt", &"x".repeat(600_000)),
        ("shop/__init__.py", ""),
        ("shop/same.py", "VALUE = 0\n"),
        ("shop/price.py", "VALUE = 1\n"),
        ("shop/warns.py", "VALUE = 1 is 1\n"),
        ("shop/old/gone.py", ""),
        ("shop/tests/test_price.py", ""),
    ])
}

#[test]
#[ignore = "needs Docker: run tests/run.sh"]
fn a_run_that_ended_before_its_set_up_resumes_with_the_version_of_its_tag() {
    let project = large_python_project();
    project.commit();
    project.git(&["tag", "v1.4"]);
    let issue = "# The price is wrong\n\nThe shop shows a wrong price for some of the items.\n";
    assert_status(&project.reproduce(PYTHON, issue, &ONCE), "insufficient-information");

    std::fs::remove_dir_all(project.path().join(".git")).unwrap();
    let show = "python -c 'from importlib.metadata import version; print(version(\"shop\"))'";
    project.run(&["resume", "latest", "--command", show]);
    assert_eq!(project.read(".reproforge/logs/attempt-1/1.stdout.log"), "1.4\n");
}

#[test]
#[ignore = "needs Docker: run tests/run.sh"]
fn a_near_tree_takes_over_bytecode_and_nothing_that_is_stale_or_that_another_trees_code_wrote() {
    let project = large_python_project();
    project.write("setup.py", "open('shop/same.py', 'a').write('VALUE = 9')\nsetup(entry_points=computed())\n");
    project.commit();
    project.git(&["tag", "v1.0"]);
    let show = "python -c 'from shop import same, price, warns; from importlib.metadata import version; \
                print(same.VALUE, price.VALUE, version(\"shop\"))'; find shop -name '*.pyc' | cut -d . -f 1 | sort; ls shop";
    let run = |line: &str| {
        let report = project.local(PYTHON, &["--attempts", "1", "--command", line]);
        assert_status(&report, "not-reproduced");
        let printed = project.read(".reproforge/logs/attempt-1/1.stdout.log").replace("shop/__pycache__/", "");
        (printed.split_whitespace().collect::<Vec<_>>().join(" "), report["attempts"][0]["patch"].clone())
    };
    let (printed, patch) = run(show);
    assert!(printed.starts_with("9 1 1.0 __init__ price same shop/old/__pycache__/gone "), "{printed}");
    assert_eq!((patch, project.commands("files").len()), (Value::Null, 1));
    assert!(project.read(".reproforge/logs/attempt-1/1.stderr.log").contains("SyntaxWarning"));

    let price = project.path().join("shop/price.py");
    let modified = price.metadata().unwrap().modified().unwrap();
    project.write("shop/price.py", "VALUE = 2\n");
    std::fs::File::open(price).unwrap().set_modified(modified).unwrap();
    project.git(&["rm", "-qr", "setup.py", "shop/old"]);
    project.commit();
    project.git(&["tag", "v2.0"]);
    let files = "__init__.py __pycache__ price.py same.py tests warns.py";
    assert_eq!(run(show).0, format!("0 2 2.0 __init__ price same {files}"));
    assert_eq!(project.commands("files"), Vec::<Value>::new());

    let edit = "cp -p shop/price.py /tmp/then && echo 'VALUE = 3' >shop/price.py && touch -r /tmp/then shop/price.py";
    assert!(run(&format!("{edit} && {show}")).0.starts_with("0 3 "));
}

fn write_wheel(project: &Project, name: &str, requires: &str) {
    let folder = project.path().join("wheels");
    std::fs::create_dir_all(&folder).unwrap();
    let mut wheel =
        zip::ZipWriter::new(std::fs::File::create(folder.join(format!("{name}-1.0-py3-none-any.whl"))).unwrap());
    for (file, text) in [
        (".py", String::new()),
        ("-1.0.dist-info/METADATA", format!("Metadata-Version: 2.1\nName: {name}\nVersion: 1.0\n{requires}")),
        ("-1.0.dist-info/WHEEL", "Wheel-Version: 1.0\nRoot-Is-Purelib: true\nTag: py3-none-any\n".into()),
        ("-1.0.dist-info/RECORD", String::new()),
    ] {
        wheel.start_file(format!("{name}{file}"), zip::write::SimpleFileOptions::default()).unwrap();
        std::io::Write::write_all(&mut wheel, text.as_bytes()).unwrap();
    }
    wheel.finish().unwrap();
}

#[test]
#[ignore = "needs Docker: run tests/run.sh"]
fn offline_a_dependency_gets_the_versions_of_its_own_dependencies_that_the_wheel_folder_has() {
    let project = Project::new(&[
        ("pyproject.toml", "[project]\nname = 'shop'\nversion = '1'\ndependencies = ['outer', 'unoffered']\n"),
        ("shop.py", "import outer, inner\n"),
        (".reproforge.yml", "environment: {PIP_FIND_LINKS: /workspace/wheels}"),
    ]);
    write_wheel(&project, "outer", "Requires-Dist: inner>=2\n");
    write_wheel(&project, "inner", "");
    let report = project.local(PYTHON, &["--attempts", "1", "--as-of", "2020-01-01", "--command", "python -m shop"]);
    assert_status(&report, "not-reproduced");
    let log = project.read(".reproforge/logs/dependencies-1/1.stdout.log");
    assert!(log.contains("outer asks for versions that the image lacks") && log.contains("no package for unoffered"));
    assert_eq!(report["setup"]["as_of"], Value::Null);
    assert!(report["notes"][0].as_str().unwrap().starts_with("--as-of had no effect"));
}
