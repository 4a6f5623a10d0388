//! Each fixture's kit, in a container with no network and no ReproForge.

use std::fs;
use std::os::unix::fs::PermissionsExt;
use std::path::Path;
use std::process::Command;

use super::{KIT, export};
use crate::support::{COMPILERS, GO, NODE, PYTHON, Project, RUST, assert_status, in_repository, output_of};

/// The test images have no git, so they borrow this machine's, with its libraries and its loader.
fn pack_git(folder: &Path) {
    fs::create_dir(folder).unwrap();
    let git = format!("{}/git", output_of(Command::new("git").arg("--exec-path")));
    fs::copy(&git, folder.join("real-git")).unwrap();
    let mut loader = String::new();
    for library in output_of(Command::new("ldd").arg(&git)).split_whitespace().filter(|word| word.starts_with('/')) {
        let name = library.rsplit('/').next().unwrap();
        fs::copy(library, folder.join(name)).unwrap();
        if name.starts_with("ld-") {
            loader = name.into();
        }
    }
    for (name, verb) in [("git", ""), ("git-upload-pack", "upload-pack")] {
        let line =
            format!("exec /in/git/{loader} --library-path /in/git /in/git/real-git --exec-path=/in/git {verb} \"$@\"");
        fs::write(folder.join(name), format!("#!/bin/sh\n{line}\n")).unwrap();
        fs::set_permissions(folder.join(name), PermissionsExt::from_mode(0o755)).unwrap();
    }
}

pub fn assert_passes_shellcheck(script: &Path) {
    let shellcheck = output_of(Command::new(in_repository("tests/prepare.d/tool")).arg("shellcheck"));
    output_of(Command::new(shellcheck).arg(script));
}

fn tells_the_bug_from_its_fix(fixture: &str, image: &str, present: i32) {
    let project = Project::copy_of(&format!("fixture_repos/{fixture}")).warm();
    fs::remove_file(project.path().join(".reproforge.yml")).unwrap();
    project.commit();
    assert_status(&project.local(image, &["--issue", "issue.md", "--attempts", "1"]), "reproduced");
    export(&project);
    assert_passes_shellcheck(&project.path().join(KIT).join("repro_kit.sh"));
    let checked = project.run(&["check", KIT]);
    assert_eq!(checked.code, 0, "{}", checked.stdout);
    project.git(&["apply", "fix.patch"]);
    project.commit();

    pack_git(&project.outside("git"));
    // Every JVM leaves its `hsperfdata` folder.
    let inside = format!(
        "mkdir /in && tar -xof - -C /in && export PATH=/in/git:$PATH && cd /in/project && \
         for sha in '' HEAD; do SHA=$sha {KIT}/repro_kit.sh 2>&1; echo \"script exited with $?\"; done; ls -A -I 'hsperfdata_*' /tmp"
    );
    let line = "tar -cf - project git | docker run --rm -i --network none --cap-drop all \"$0\" sh -c \"$1\"";
    let log = output_of(Command::new("sh").args(["-c", line, image, &inside]).current_dir(project.outside("")));
    let endings: Vec<&str> =
        log.lines().filter(|line| line.starts_with("repro_exit=") || line.starts_with("script ")).collect();
    let expected = [
        &format!("repro_exit={present}"),
        &format!("script exited with {present}"),
        "repro_exit=0",
        "script exited with 0",
    ];
    assert_eq!(endings, expected, "{log}");
    assert!(log.ends_with("with 0"), "it left files behind: {log}");
}

macro_rules! fixtures {
    ($($test:ident: $fixture:literal in $image:ident exits with $code:literal,)*) => {$(
        #[test]
        #[ignore = "needs Docker: run tests/run.sh"]
        fn $test() {
            tells_the_bug_from_its_fix($fixture, $image, $code);
        }
    )*};
}

fixtures! {
    python: "python" in PYTHON exits with 1,
    http_server: "http-server" in PYTHON exits with 1,
    typescript: "typescript" in NODE exits with 1,
    react: "react" in NODE exits with 1,
    rust: "rust" in RUST exits with 101,
    go: "go" in GO exits with 2,
    java: "java" in COMPILERS exits with 1,
    c: "c" in COMPILERS exits with 1,
}
