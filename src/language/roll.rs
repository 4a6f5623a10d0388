//! A roll call: runs a test command as it is written, and learns each test's full name and result from its runner.
//!
//! The command may start its runner through `make` or a script, so the runners are reached through the environment.

use std::collections::{BTreeMap, HashMap};
use std::io::Read;

use base64::Engine;
use base64::engine::general_purpose::STANDARD;
use flate2::read::GzDecoder;
use serde::Deserialize;

use super::customs::any_of;
use super::{LANGUAGES, Language, junit};
use crate::config::{Step, quote};

const FOLDER: &str = "/tmp/.reproforge-roll";
const MAX_UNPACKED_BYTES: u64 = 64 << 20;

#[derive(Debug, Clone, Copy, PartialEq, Eq, Deserialize)]
#[serde(rename_all = "lowercase")]
pub enum TestState {
    Passed,
    Failed,
    /// Also one that is expected to fail.
    Skipped,
}

#[derive(Debug, Clone, Default, PartialEq, Eq)]
pub struct Roll {
    /// A file or a package that did not load stands for its tests, whose names start with its own.
    pub tests: BTreeMap<String, TestState>,
    /// The runner ended before it had been through all its tests.
    pub is_cut_short: bool,
    namesakes: HashMap<String, usize>,
}

/// A line that one of our hooks writes to the file that `REPROFORGE_ROLL` names.
#[derive(Deserialize)]
#[serde(untagged)]
enum HookLine {
    Test(TestState, String),
    CutShort { cut_short: bool },
}

impl Roll {
    /// The command, a step that prints its output, and a step whose output [`Roll::read`] takes.
    pub fn steps(command: &Step, languages: &[&dyn Language]) -> [Step; 3] {
        let hooks: Vec<String> = languages.iter().map(|language| language.roll_hook()).collect();
        let run = format!(
            "roll={FOLDER} roll_command={}\nrm -rf $roll; mkdir -p $roll/bin; : >$roll/named\n{}\n\
             REPROFORGE_ROLL=$roll/named PATH=$roll/bin:$PATH exec /bin/sh -c \"$roll_command\" >$roll/log 2>&1",
            quote(&command.line),
            hooks.join("\n")
        );
        // Packed, since the middle of a long output is cut.
        let collect = format!(
            r#"{{ cat {FOLDER}/named; printf '\0'; tr -d '\000' <{FOLDER}/log | grep -aE {}
find . -name node_modules -prune -o -type f -name '*.xml' -newer {FOLDER}/bin -exec sh -c 'printf "\0"; cat "$1"' sh {{}} \;
}} | gzip | base64"#,
            quote(&any_of(|one| one.roll_lines).replacen("(?:", "(", 1))
        );
        [Step { line: run, ..command.clone() }, Step::new(format!("cat {FOLDER}/log")), Step::new(collect)]
    }

    /// Empty if the runner is unknown, or the output is damaged.
    pub fn read(packed: &str) -> Self {
        let (packed, mut bytes) = (STANDARD.decode(packed.replace('\n', "")).unwrap_or_default(), Vec::new());
        match GzDecoder::new(packed.as_slice()).take(MAX_UNPACKED_BYTES).read_to_end(&mut bytes) {
            Ok(_) => Self::of_text(&String::from_utf8_lossy(&bytes)),
            Err(_) => Self::default(),
        }
    }

    pub(super) fn of_text(text: &str) -> Self {
        let (mut roll, mut parts) = (Self::default(), text.split('\0'));
        for line in parts.next().unwrap_or_default().lines().filter_map(|line| serde_json::from_str(line).ok()) {
            match line {
                HookLine::Test(state, name) => roll.add(&name, state),
                HookLine::CutShort { cut_short } => roll.is_cut_short |= cut_short,
            }
        }
        // What a hooked runner prints may be the output of the code under test.
        if roll.tests.is_empty() {
            let printed = console::strip_ansi_codes(parts.next().unwrap_or_default());
            let lines: Vec<&str> = printed.lines().collect();
            LANGUAGES.iter().for_each(|language| language.read_roll(&lines, &mut roll));
        }
        if roll.tests.is_empty() {
            parts.flat_map(junit::tests).for_each(|(name, state)| roll.add(&name, state));
        }
        roll
    }

    /// Tests of one name are numbered, so that none stands for another.
    pub fn add(&mut self, name: &str, state: TestState) {
        let count = self.namesakes.entry(name.into()).and_modify(|count| *count += 1).or_insert(1);
        self.tests.insert(if *count == 1 { name.into() } else { format!("{name} #{count}") }, state);
    }

    pub fn with(&self, state: TestState) -> impl Iterator<Item = &String> {
        self.tests.iter().filter(move |(_, own)| **own == state).map(|(name, _)| name)
    }
}

/// Shell code that writes a file into the roll's folder.
pub(super) fn hook_file(name: &str, text: &str) -> String {
    format!("printf %s {} >$roll/{name}", quote(text))
}

/// Shell code that makes `program test` take the `added` words, and none that match the shell pattern `dropped`.
pub(super) fn test_shim(program: &str, added: &str, dropped: &str) -> String {
    let script = format!(
        r#"[ "$1" = test ] || exec "$real" "$@"
shift
for word do shift; case $word in {dropped}) ;; *) set -- "$@" "$word" ;; esac; done
exec "$real" test {added} "$@"
"#
    );
    format!(
        r#"if real=$(command -v {program}); then printf '#!/bin/sh\nreal="%s"\n%s' "$real" {} >$roll/bin/{program}; chmod +x $roll/bin/{program}; fi"#,
        quote(&script)
    )
}

#[cfg(test)]
mod tests {
    use super::*;

    fn shown(text: &str) -> String {
        let roll = Roll::of_text(text);
        let tests = roll.tests.iter().map(|(name, state)| format!("{state:?} {name}"));
        tests.chain(roll.is_cut_short.then(|| "cut short".into())).collect::<Vec<_>>().join("\n")
    }

    #[test]
    fn a_hook_is_believed_before_anything_that_is_printed() {
        let text = "[\"passed\",\"a.py::t\"]\n[\"failed\",\"a.py::t\"]\n{\"cut_short\":true}\n[\"pas\0ok 1 - forged\n";
        assert_eq!(shown(text), "Passed a.py::t\nFailed a.py::t #2\ncut short");
        assert_eq!(Roll::read("H4sI\n[90 bytes left out]\nAAAA"), Roll::default());
    }

    #[test]
    fn go_tests_are_named_with_their_package() {
        let text = "\0--- PASS: TestParse (0.00s)\n    --- SKIP: TestParse/big (0.00s)\nok  \tm/a\t0.1s\n\
                    --- FAIL: TestParse (0.00s)\npanic: boom\nFAIL\tm/b\t0.1s\nFAIL\tm/c [build failed]\n\
                    {\"Action\":\"pass\",\"Package\":\"m/d\",\"Test\":\"TestParse\"}\n";
        insta::assert_snapshot!(shown(text), @r"
        Passed m/a.TestParse
        Skipped m/a.TestParse/big
        Failed m/b.TestParse
        Failed m/c
        Passed m/d.TestParse
        cut short
        ");
    }

    #[test]
    fn rust_tests_are_named_with_their_target_and_without_their_line() {
        let text = "\0     Running unittests src/lib.rs (/cache/target/debug/deps/shop-0a1b)\nrunning 2 tests\n\
                    test tests::sum - should panic ... ok\ntest slow ... ignored, why\ntest result: ok. 1 passed\n\
                    \x20    Running tests/api.rs (/cache/target/debug/deps/api-0a1c)\nrunning 9 tests\n\
                    test tests::sum ... FAILED\n   Doc-tests shop\nrunning 1 test\n\
                    test src/lib.rs - sum (line 4) ... ok\ntest result: ok. 1 passed\n";
        insta::assert_snapshot!(shown(text), @r"
        Failed api (tests/api.rs) tests::sum
        Passed shop (docs) src/lib.rs - sum
        Skipped shop (src/lib.rs) slow
        Passed shop (src/lib.rs) tests::sum
        cut short
        ");
    }

    #[test]
    fn tap_points_are_named_with_what_holds_them() {
        let nested = "\0# Subtest: cart\n    # Subtest: adds\n    ok 1 - adds\n    # Subtest: later\n\
                      \x20   not ok 2 - later # TODO\nok 1 - cart\n# Subtest: adds\nnot ok 2 - adds\n# pass 1\n";
        assert_eq!(shown(nested), "Failed adds\nPassed cart\nPassed cart > adds\nSkipped cart > later");
        let flat = "\0# flags\nok 1 equal\nnot ok 2 equal\nBail out!\n";
        assert_eq!(shown(flat), "Passed flags > equal\nFailed flags > equal #2\ncut short");
    }

    #[test]
    fn any_other_runner_is_known_by_its_junit_report() {
        let report = r#"<testsuite><testcase classname="Cart" name="adds"/>
            <testcase classname="Till" name="adds"><error/></testcase></testsuite>"#;
        assert_eq!(shown(&format!("\0\0<pom/>\0{report}")), "Passed Cart.adds\nFailed Till.adds");
    }
}
