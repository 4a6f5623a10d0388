//! The shell script that is a container's first process.
//!
//! It arrives on stdin, so nothing of it shows in `docker inspect` or in a committed image. It runs each section and
//! then prints a marker on both streams, which costs far less than an exec for each command and does not wait for a
//! child that holds the pipes open. A line on stdin kills the running command. The end of stdin, which comes even when
//! we are killed, ends the container.

use std::fmt::Write;

use super::Job;
use super::changes::MAX_FILE_KIB;
use crate::config::quote;
use crate::language::{CACHE, RECORD_VARIABLE, REPRODUCER_DIR, WORKSPACE};

pub(super) const HOME: &str = "/home/sandbox";
/// The overlay's upper folder, which holds exactly what the container changed in the workspace.
pub(super) const UPPER: &str = "/.reproforge/changes";
/// Without overlays: the prefix under which the prepared volumes wait to be copied.
pub(super) const ORIGINALS: &str = "/.reproforge/original";

const RECORD: &str = "/tmp/.reproforge-record";
const STAMP: &str = "/tmp/.reproforge-start";

/// As the first process, the shell is the only one besides the sender that `kill -9 -1` spares. The reader of
/// stdin ignores the signals with which scripts end their whole process group.
const OPENING: &str = r#"{
[ $$ = 1 ] || exit 125
trap 'exit 125' USR1
exec 3<&0 </dev/null
(trap '' HUP INT TERM; while read -r rf_line; do kill -9 -1; done; kill -USR1 1; kill -9 -1) <&3 >/dev/null 2>&1 &
exec 3<&-
rf_end() { printf '%s%03d' "$rf_marker" "$1"; printf '%s%03d' "$rf_marker" "$1" >&2; }
"#;

/// The code in the marker of a step that did not run.
pub(super) const SKIPPED: i32 = 999;

/// How a container comes by its files.
#[derive(Clone, Copy)]
pub(super) struct Workspace<'a> {
    /// Without one, it copies them.
    pub overlay: bool,
    /// That of its layer.
    pub amendment: &'a str,
}

/// The record, the listing, the changed files, and the check of memory.
pub(super) const COLLECTED_SECTIONS: usize = 4;

/// Its sections are the preparation, each step and, with `collect`, the collected ones.
pub(super) fn script(job: &Job, marker: &str, workspace: Workspace) -> String {
    let mut text = format!("{OPENING}rf_marker={marker}\nrf_prelude={}\n", quote(&job.prelude));
    let mut line = |line: String| writeln!(text, "{line}").unwrap_or_default();
    line(format!("(set -e\n{}); rf_code=$?; rf_end $rf_code", preparation(job, workspace)));
    let variables = job.environment.iter().map(|(name, value)| (name.as_str(), value.as_str()));
    let exports: String =
        variables.chain(job.secrets.exposed()).map(|(name, value)| format!(" {name}={}", quote(value))).collect();
    for step in &job.steps {
        let command = format!(r#"eval "$rf_prelude"; exec /bin/sh -c {}"#, quote(&step.line));
        let run = format!("(export {RECORD_VARIABLE}={RECORD}{exports}; {command}); rf_code=$?; rf_end $rf_code");
        line(if job.keep_going { run } else { format!("if [ $rf_code = 0 ]; then {run}; else rf_end {SKIPPED}; fi") });
    }
    if job.collect {
        line(collection(workspace));
        line(memory_check(job.limits.memory_mb << 20));
    }
    line("exit 0\n}".into());
    text
}

fn preparation(job: &Job, Workspace { overlay, amendment }: Workspace) -> String {
    let mut lines = vec![":".to_owned()];
    if !overlay {
        for folder in [WORKSPACE, CACHE] {
            lines.push(format!("if [ -d {ORIGINALS}{folder} ]; then cp -a {ORIGINALS}{folder}/. {folder}; fi"));
        }
    }
    lines.push(amendment.into());
    for file in &job.files {
        let path = format!("{WORKSPACE}/{}", file.name());
        let folder = quote(path.rsplit_once('/').map_or(WORKSPACE, |(folder, _)| folder));
        lines.push(format!("[ -d {folder} ] || mkdir -p {folder}"));
        let decoder = if file.is_encoded() { "| base64 -d " } else { "" };
        lines.push(format!("printf %s {} {decoder}>{}", quote(&file.text), quote(&path)));
    }
    if job.collect && (!overlay || !amendment.is_empty()) {
        // File times are as coarse as the kernel's tick, so a change made at once would not be newer.
        lines.push(format!(": >{STAMP}; sleep 0.02"));
    }
    lines.join("\n")
}

fn collection(Workspace { overlay, amendment }: Workspace) -> String {
    let (top, newer) = if overlay { (UPPER, String::new()) } else { (WORKSPACE, format!("-cnewer {STAMP}")) };
    let noise = "-name .git -o -name __pycache__ -o -name .pytest_cache -o -name node_modules";
    let walk = format!(r"find . \( -path ./{REPRODUCER_DIR} -o {noise} \) -prune -o");
    let find = format!("{walk} {newer}");
    let look_for_changes = if amendment.is_empty() {
        // Most attempts change nothing, and the shell can see that without starting a process.
        format!(
            r#"for rf_name in * .[!.]* ..?*; do
  if [ "$rf_name" != {REPRODUCER_DIR} ] && {{ [ -e "$rf_name" ] || [ -L "$rf_name" ]; }}; then rf_changed=1; fi
done"#
        )
    } else {
        // An amendment's files are there in any case. A `find` that fails says that something changed.
        format!("rf_changed=$({walk} -cnewer {STAMP} -print 2>&1)")
    };
    let list = format!(r#"cd {WORKSPACE}; printf "d%s\0" "$@"; find "$@" -mindepth 1 -maxdepth 1 -print0"#);
    format!(
        r#"kill -9 -1 2>/dev/null; wait
[ ! -f {RECORD} ] || cat {RECORD}; rf_end 0
cd {top}; rf_changed=
{look_for_changes}
[ -z "$rf_changed" ] || {find} \( -type d -exec /bin/sh -c '{list}' sh {{}} + -o \
  -type f -size +{MAX_FILE_KIB}k -exec /bin/sh -c 'printf "x%s\0" "$@"' sh {{}} + \)
rf_end $?
[ -z "$rf_changed" ] || {find} \( -type l -o -type f ! -size +{MAX_FILE_KIB}k \) -exec tar -C {WORKSPACE} -cf - {{}} +
rf_end $?"#
    )
}

/// Ends with 0 if the kernel has killed nothing for lack of memory. The engine knows that only once the container has
/// stopped, which takes as long as a short attempt. The limit shows that the control group is the container's own.
fn memory_check(limit_bytes: u64) -> String {
    format!(
        r#"rf_calm() {{
  read -r rf_line <"$1" && [ "$rf_line" = {limit_bytes} ] || return
  while read -r rf_line; do [ "$rf_line" != 'oom_kill 0' ] || return 0; done <"$2"
  return 1
}}
cd /sys/fs/cgroup && {{ rf_calm memory.max memory.events || rf_calm memory/memory.limit_in_bytes memory/memory.oom_control; }}
rf_end $?"#
    )
}
