//! Compares two runs of the same test commands, test by test.

use std::collections::BTreeSet;

use super::roll_call::{CommandRun, SuiteRun};
use crate::language::TestState;

/// What fails only `after`.
pub(super) fn newly_failing(before: &SuiteRun, after: &SuiteRun) -> BTreeSet<String> {
    let of_command = |(before, after): (&CommandRun, &CommandRun)| {
        let failed = before.failing();
        // A test that had no chance to run may always have been red.
        let had_its_chance = |name: &String| {
            before.roll.tests.contains_key(name) || (before.is_complete() && !failed.iter().any(|one| holds(one, name)))
        };
        (&after.failing() - &failed).into_iter().filter(had_its_chance).collect::<Vec<_>>()
    };
    before.commands.iter().zip(&after.commands).flat_map(of_command).collect()
}

/// The commands that fail `after`, and of which some test may have broken unseen.
pub(super) fn not_compared(before: &SuiteRun, after: &SuiteRun) -> Vec<String> {
    // A runner that lists no tests may have stopped at its first failure.
    let is_known = |before: &CommandRun| before.ending.is_success() || (before.is_listed && before.is_complete());
    let pairs = before.commands.iter().zip(&after.commands);
    let unknown = pairs.filter(|(before, after)| !after.ending.is_success() && !is_known(before));
    unknown.map(|(_, after)| after.title.clone()).collect()
}

/// The tests that passed `before`, and are skipped or missing `after`.
pub(super) fn no_longer_run(before: &SuiteRun, after: &SuiteRun) -> BTreeSet<String> {
    let (then, now) = (before.with(TestState::Passed), after.with(TestState::Passed));
    // A new row in a table of cases can rename those below it.
    let cases = |all: &BTreeSet<String>, table: &str| {
        all.range(table.to_owned()..).take_while(|one| one.starts_with(table)).count()
    };
    let is_renamed =
        |name: &str| name.find('[').is_some_and(|at| cases(&now, &name[..=at]) >= cases(&then, &name[..=at]));
    let skipped = after.with(TestState::Skipped);
    let mut gone = &(&then - &now) - &after.with(TestState::Failed);
    gone.retain(|name| skipped.contains(name) || !is_renamed(name));
    gone
}

/// The tests that failed `before` and are not seen to pass `after`. A file that did not load needs a test that passes.
pub(super) fn not_mended(before: &SuiteRun, after: &SuiteRun) -> Vec<String> {
    let (passed, skipped) = (after.with(TestState::Passed), after.with(TestState::Skipped));
    let is_mended = |name: &String| {
        passed.contains(name) || (!skipped.contains(name) && passed.iter().any(|test| holds(name, test)))
    };
    let listed = before.commands.iter().filter(|command| command.is_listed);
    listed.flat_map(|command| command.roll.with(TestState::Failed)).filter(|name| !is_mended(name)).cloned().collect()
}

/// Whether `whole` is the file, the package or the group of a test.
pub(super) fn holds(whole: &str, test: &str) -> bool {
    // unittest names the module or the class that did not get to its tests in these ways.
    let inner = pattern!(r"^unittest\.loader\._FailedTest\.(.+)$|^setUp\w+ \((.+)\)$").captures(whole);
    match inner.and_then(|found| found.get(1).or(found.get(2))) {
        Some(name) => test.contains(&format!("{}.", name.as_str())),
        None => test.strip_prefix(whole).is_some_and(|rest| ["::", ".", " > "].iter().any(|gap| rest.starts_with(gap))),
    }
}

#[cfg(test)]
mod tests {
    use super::*;
    use crate::language::Roll;
    use crate::verdict::Ending;

    /// A sign before each name says how it ended: `+` passed, `-` failed, `~` was skipped. A `!` cuts the run short.
    fn run(tests: &str) -> SuiteRun {
        let mut roll = Roll::default();
        for (sign, name) in tests.split_whitespace().map(|word| word.split_at(1)) {
            match sign {
                "+" => roll.add(name, TestState::Passed),
                "-" => roll.add(name, TestState::Failed),
                "~" => roll.add(name, TestState::Skipped),
                _ => roll.is_cut_short = true,
            }
        }
        let ending = Ending::Exited(tests.contains(['-', '!']).into());
        SuiteRun::of(CommandRun {
            title: "check".into(),
            ending,
            roll,
            is_listed: true,
            tests_run: None,
            compiles: true,
        })
    }

    fn broken(before: &str, after: &str) -> String {
        Vec::from_iter(newly_failing(&run(before), &run(after))).join(" ")
    }

    #[test]
    fn a_red_test_hides_no_other() {
        assert_eq!(broken("+a.Parse -b.Parse", "-a.Parse -b.Parse"), "a.Parse");
        assert_eq!(broken("+parse -parse", "-parse -parse"), "parse");
        assert_eq!(broken("+a.py::t -b.py::t", "-a.py -b.py::t"), "a.py");
        assert_eq!(broken("-a +b", "-a !"), "check");
    }

    #[test]
    fn a_test_that_never_ran_before_is_not_blamed_on_the_fix() {
        assert_eq!(broken("-a.py +b.py::t", "-a.py::t +b.py::t"), "");
        assert_eq!(broken("+a -b !", "-a +b -c"), "a");
        assert_eq!(not_compared(&run("+a -b !"), &run("+a +b -c")), ["check"]);
        assert!(not_compared(&run("+a -b"), &run("+a -b")).is_empty());
    }

    #[test]
    fn a_test_that_is_skipped_or_gone_has_not_passed() {
        assert_eq!(Vec::from_iter(no_longer_run(&run("+a +b +c +d"), &run("~a -c +d +e"))), ["a", "b"]);
        assert_eq!(Vec::from_iter(no_longer_run(&run("+a[1] +b[1] +b[2]"), &run("+a[0] +b[1]"))), ["b[2]"]);
        assert_eq!(not_mended(&run("-a -b -c -d.py -e.py"), &run("~a +c +d.py::t +other")), ["a", "b", "e.py"]);
        assert!(not_mended(&run("-unittest.loader._FailedTest.test_a"), &run("+tests.test_a.A.test")).is_empty());
    }
}
