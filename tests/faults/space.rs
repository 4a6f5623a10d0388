//! Disks that are full, and a cache that must not fill them.

use std::fs;
use std::io::{BufRead, BufReader};
use std::path::PathBuf;
use std::process::{Command, Stdio};

use super::traces::{Started, assert_bundles_whole, attempt, entries, leftovers};
use crate::support::{PYTHON, Project, Ran, assert_status};

/// A tmpfs of 2 MiB for the archive, which only this test's processes can see.
struct SmallDisk<'a> {
    project: &'a Project,
    holder: Started,
}

impl<'a> SmallDisk<'a> {
    fn new(project: &'a Project) -> Self {
        fs::create_dir(project.outside("small")).unwrap();
        let mount = "mount -t tmpfs -o size=2m tmpfs \"$0\" && echo mounted && read -r _";
        let mut unshare = Command::new("unshare");
        unshare.args(["--map-root-user", "--mount", "sh", "-c", mount]).arg(project.outside("small"));
        let mut holder = Started(unshare.stdin(Stdio::piped()).stdout(Stdio::piped()).spawn().unwrap());
        let said = BufReader::new(holder.0.stdout.take().unwrap()).lines().next().and_then(Result::ok);
        assert_eq!(said.as_deref(), Some("mounted"), "this test needs unprivileged user namespaces");
        Self { project, holder }
    }

    /// As this process reaches it.
    fn path(&self) -> PathBuf {
        format!("/proc/{}/root{}", self.holder.0.id(), self.project.outside("small").display()).into()
    }

    fn leave_free(&self, kib: u64) {
        let filler = self.path().join("filler");
        let _ = fs::remove_file(&filler);
        let disk = rustix::fs::statvfs(self.path()).unwrap();
        let bytes = (disk.f_bavail * disk.f_frsize).saturating_sub(kib << 10).min(2 << 20);
        fs::write(filler, vec![1; bytes as usize]).unwrap();
    }

    fn run(&self, arguments: &[&str]) -> (u32, Ran) {
        let mut command = Command::new("nsenter");
        command.args(["--user", "--mount", "--preserve-credentials", "--target", &self.holder.0.id().to_string()]);
        command.arg(env!("CARGO_BIN_EXE_reproforge")).args(arguments).env_remove("GITHUB_ACTIONS");
        command.env("REPROFORGE_HOME", self.project.outside("small/home"));
        let child = command.stdout(Stdio::piped()).stderr(Stdio::piped()).spawn().unwrap();
        (child.id(), child.wait_with_output().unwrap().into())
    }
}

impl Drop for SmallDisk<'_> {
    fn drop(&mut self) {
        self.run(&["clean"]);
    }
}

fn noise(bytes: usize) -> Vec<u8> {
    std::iter::repeat_with(|| fastrand::u8(..)).take(bytes).collect()
}

#[test]
#[ignore = "needs Docker: run tests/run.sh"]
fn a_full_archive_costs_the_run_and_nothing_else() {
    let project = Project::new(&[]);
    fs::write(project.path().join("data"), noise(100_000)).unwrap();
    let (disk, path) = (SmallDisk::new(&project), project.path());
    let line = "head -c 200000 /dev/zero | tr '\\0' a; exit 3";
    let arguments =
        ["local", path.to_str().unwrap(), "--json", "--attempts", "1", "--image", PYTHON, "--command", line];

    // It runs out at the start, with the workspace, with the cache's entries, and with the attempt's log.
    let mut pids = Vec::new();
    for kib in [0, 60, 116, 120, 150] {
        disk.leave_free(kib);
        let (pid, ran) = disk.run(&arguments);
        assert!(ran.code == 1 && ran.stderr.contains("No space left on device"), "{kib} KiB: {}", ran.stderr);
        assert!(ran.stdout.is_empty() || ran.json()["status"] == "infrastructure-failure", "{}", ran.stdout);
        assert_bundles_whole(&project, &disk.path().join("home"));
        assert_eq!(entries(&disk.path().join("home/scratch")).len(), 0);
        pids.push(pid);
    }
    disk.leave_free(2048);
    assert_status(&disk.run(&arguments).1.json(), "reproduced");
    let bundle = project.read(".reproforge/report.json");

    disk.leave_free(100);
    assert_eq!(disk.run(&arguments).1.code, 1);
    assert_eq!(project.read(".reproforge/report.json"), bundle);
    assert_bundles_whole(&project, &disk.path().join("home"));
    disk.leave_free(0);
    assert_eq!(disk.run(&["clean", "--runs"]).1.code, 0);
    assert_eq!(leftovers(&project, &pids), [""; 0]);
}

/// No disk has as much free as these runs are told to keep.
#[test]
#[ignore = "needs Docker: run tests/run.sh"]
fn a_lack_of_space_is_no_verdict_when_the_engines_disk_is_full() {
    let project = Project::new(&[(".reproforge.yml", "sandbox: {limits: {disk_mb: 16, timeout_seconds: 90}}")]);
    let assert_refused = |line: &str| {
        let mut command = attempt(&project, line);
        let report = Ran::from(command.env("REPROFORGE_KEEP_FREE_MB", "4000000000").output().unwrap()).json();
        assert_status(&report, "infrastructure-failure");
        assert_eq!(report["problem"]["message"], "The engine's disk has less than 4000000000 MiB free.");
    };
    let lacks_space = "head -c 1 /dev/zero >/dev/full";
    assert_refused("true");
    assert_eq!(entries(&project.outside("home/cache/layers")).len(), 0);
    assert_status(&Ran::from(attempt(&project, lacks_space).output().unwrap()).json(), "reproduced");
    assert_refused(lacks_space);
    assert_refused("sleep 600");
}

#[test]
#[ignore = "needs Docker: run tests/run.sh"]
fn the_cache_keeps_to_its_cap_and_clean_says_what_it_freed() {
    let project = Project::new(&[]);
    let run = || {
        let child = attempt(&project, "true").env("REPROFORGE_CACHE_MB", "5").spawn().unwrap();
        (child.id(), Ran::from(child.wait_with_output().unwrap()).json())
    };
    // Each tree takes 2 MiB as a layer, and as much as a stored workspace.
    let [(old_pid, old), _] = [(); 2].map(|()| {
        fs::write(project.path().join("data"), noise(2 << 20)).unwrap();
        run()
    });
    assert_eq!(entries(&project.outside("home/workspaces")).len(), 1);
    assert_eq!(entries(&project.outside("home/cache/layers")).len(), 2, "the new tree's, and the hosts file");
    assert_eq!(leftovers(&project, &[old_pid]), [""; 0]);
    assert_eq!(run().1["setup"]["checkout"], "cached");
    assert!(project.run(&["resume", old["run_id"].as_str().unwrap()]).stderr.contains("has no stored workspace"));

    let cleaned = project.run(&["clean", "--runs"]).stdout;
    assert!(
        cleaned.contains("volumes 2,") && cleaned.contains("Freed 2.0") && cleaned.contains("runs 3, which freed 2."),
        "{cleaned}"
    );
}

#[test]
#[ignore = "needs Docker: run tests/run.sh"]
fn a_set_up_becomes_an_image_only_if_it_changed_the_root() {
    for (setup, seen, images) in [
        ("echo 1 >made; echo 1 >/tmp/a; echo 1 >~/a", "[ -e made ]", 0),
        ("echo '# more' >>/etc/profile", "grep '# more' /etc/profile", 1),
        ("rm /etc/profile", "[ ! -e /etc/profile ]", 1),
    ] {
        let project = Project::new(&[(".reproforge.yml", &format!("setup: {setup:?}"))]);
        assert_status(&Ran::from(attempt(&project, seen).output().unwrap()).json(), "not-reproduced");
        let cleaned = project.run(&["clean"]).stdout;
        assert!(cleaned.contains(&format!("images {images},")), "{setup}: {cleaned}");
    }
}

#[test]
fn a_size_that_is_no_number_is_refused() {
    let ran = Ran::from(attempt(&Project::new(&[]), "true").env("REPROFORGE_CACHE_MB", "2G").output().unwrap());
    assert!(ran.code == 2 && ran.stderr.contains("REPROFORGE_CACHE_MB is `2G`; set it to a whole number of MiB"));
}
