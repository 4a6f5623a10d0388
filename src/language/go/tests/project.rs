//! Detection, the image and set-up.

use crate::language::go::Go;
use crate::language::{Installs, Language, MemoryFiles, SetupRequest};

#[test]
fn a_workspace_has_each_of_its_modules() {
    let files = MemoryFiles::new(&[
        ("go.work", "go 1.19\r\nuse (\r\n\t./api // public\r\n\t./tool\r\n)\r\n"),
        ("api/go.mod", "module example.com/api/v2"),
        ("api/a_test.go", "package api"),
        ("tool/go.mod", "module \"example.com/tool\""),
        ("tool/cmd/till/main.go", "package main"),
    ]);
    let project = Go.detect(&files).unwrap();
    assert_eq!(project.packages, ["example.com/api/v2", "example.com/tool"]);
    assert_eq!(project.commands, ["till"]);
    assert_eq!(project.tests.unwrap(), "go test -v -count=1 ./api/... ./tool/...");
}

#[test]
fn a_project_from_before_modules_gets_the_path_in_its_readme() {
    let readme = "go get github.com/acme/go-money\nimport \"github.com/other/thing\"";
    let files = MemoryFiles::new(&[("README.md", readme), ("money.go", "package money")]);
    assert_eq!(Go.detect(&files).unwrap().packages, ["github.com/acme/go-money"]);
    assert_eq!(Go.detect(&MemoryFiles::new(&[("examples/client.go", "package main")])), None);
}

#[test]
fn the_image_is_never_older_than_the_go_line() {
    let image = |lines: &str, reported| Go.image(&MemoryFiles::new(&[("go.mod", lines)]), reported).name;
    assert_eq!(image("go 1.18", Some("go version go1.21.3 linux/amd64")), "golang:1.21");
    assert_eq!(image("go 1.22.0\ntoolchain go1.23.1", Some("1.21")), "golang:1.23");
    assert_eq!(image("go 1.13", Some("1.9")), "golang:1.25");
    assert_eq!(image("go 1.26", None), "golang:1.26");
}

#[test]
fn a_report_installs_only_import_paths_and_never_the_project() {
    let packages =
        ["example.com/shop@v1.0.0", "-insecure", "a.b/c;id", "example.com/other@v1.2.3"].map(Into::into).into();
    let request =
        SetupRequest { online: true, installs: Installs { packages, extras: vec![] }, ..SetupRequest::default() };
    let setup = Go.setup(&MemoryFiles::new(&[("go.mod", "module example.com/shop/v2")]), &request);
    let script = &shlex::split(&setup.dependencies[0].line).unwrap()[2];
    let asked = script.lines().find_map(|line| line.strip_prefix("asked=")).unwrap();
    assert_eq!(shlex::split(asked).unwrap(), ["example.com/other@v1.2.3"]);
}
