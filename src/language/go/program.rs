//! Puts a completed snippet and the driver together as one test binary.

use serde_json::{Map, Value, json};

use super::complete::{self, Completed};
use super::detect;
use super::repair::Repair;
use crate::config::{Step, quote};
use crate::language::{Drive, Files, Program, REPRODUCER_DIR, Snippet, TextFile};

const DRIVER: &str = include_str!("scripts/driver.go");
pub const BINARY: &str = "/tmp/reproforge-snippet";
const CELL_OUTPUT: &str = "/tmp/.reproforge-cell";
/// Takes the place of `repro` in the name of the copy that has marks for the driver.
pub const MARKED: &str = "reproforge_marked";
pub const DRIVER_FILE: &str = "reproforge_driver_test.go";
/// The snippet's name when it is compiled as part of one of the project's packages.
pub const GUEST_FILE: &str = "reproforge_repro_test.go";

pub fn of(files: &dyn Files, snippet: &Snippet, drive: &Drive) -> Program {
    let Completed { source, marked, whole_echo, added_lines, package, host, runs_tests } =
        complete::snippet(files, snippet);
    let mut driver = DRIVER.replacen("package main", &format!("package {package}"), 1);
    if !runs_tests {
        driver = driver.replace("code := tests.Run()", "code := 0\n\tmain()");
    }
    let name = if runs_tests { "repro_test.go" } else { "repro.go" };
    let file = |name: &str, text: String| TextFile { path: format!("{REPRODUCER_DIR}/{name}"), text };
    let has_marks = marked != source;
    let mut written = vec![file(name, source), file(DRIVER_FILE, driver)];
    written.extend(has_marks.then(|| file(&name.replace("repro", MARKED), marked)));
    let compiled = written[if has_marks { 2 } else { 0 }].path.clone();

    // Named as files, they belong to no module, and may import any of a workspace's.
    let mut target = format!("{compiled} {}", written[1].path);
    if let Some(folder) = &host {
        let own_tests =
            files.paths().iter().filter(|path| path.ends_with("_test.go") && detect::folder_of(path) == folder);
        let mut replaced: Map<String, Value> = own_tests.map(|path| (path.clone(), json!(""))).collect();
        replaced.insert(format!("./{folder}/{GUEST_FILE}"), json!(compiled));
        replaced.insert(format!("./{folder}/{DRIVER_FILE}"), json!(written[1].path));
        written.push(file("overlay.json", json!({ "Replace": replaced }).to_string()));
        target = format!("-overlay {REPRODUCER_DIR}/overlay.json {}", quote(&format!("./{folder}")));
    }
    let newest = Repair::all(snippet).contains(&Repair::NewestLanguage);
    let language = if newest { " -lang=$(go env GOVERSION | cut -d. -f1,2)" } else { "" };
    let build = format!("GOPROXY=off go test -c -vet=off -ldflags=-w -gcflags=\"-e{language}\" -o {BINARY} {target}");

    let words = [
        drive.hang_after.map(|limit| format!("REPROFORGE_HANG_AFTER={}ms", limit.as_millis())),
        whole_echo.map(|index| format!("REPROFORGE_ECHO={index}")),
        Some(BINARY.into()),
        runs_tests.then(|| "-test.v".into()),
        // A program that ends inside a cell leaves that cell's output in the file.
        has_marks.then(|| format!("; status=$?; cat {CELL_OUTPUT} 2>/dev/null; exit $status")),
    ];
    Program {
        files: written,
        build: vec![Step::new(build).purpose("compile the snippet")],
        run: vec![Step::new(words.into_iter().flatten().collect::<Vec<String>>().join(" ")).purpose("run the snippet")],
        added_lines,
    }
}
