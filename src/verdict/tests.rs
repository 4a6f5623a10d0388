use super::FailureKind::{AssertionMismatch, Exception, NonZeroExit, Panic, ResourceFailure, Timeout};
use super::Outcome::{Absent, Different, Matched};
use super::*;

fn frame(origin: Origin, file: &str, function: &str) -> Frame {
    Frame { file: file.into(), line: Some(7), function: Some(function.into()), origin }
}

fn error(type_name: &str, message: &str, origin: Origin) -> Failure {
    let frames = vec![frame(origin, "shop/cart.py", "total")];
    Failure { frames, ..Failure::new(Exception, Some(type_name), message) }
}

fn claimed(type_name: &str, message: &str) -> ClaimedFailure {
    ClaimedFailure { type_name: Some(type_name.into()), message: Some(message.into()), ..Default::default() }
}

fn failed(witness: Witness, failure: Failure) -> Observation {
    Observation { failures: vec![failure], ..Observation::new(witness, Ending::Exited(1)) }
}

fn raised(failure: Failure) -> Observation {
    failed(Witness::Driver { reached_end: false }, failure)
}

fn printed(stdout: &str) -> Observation {
    Observation { stdout: stdout.into(), ..Observation::new(Witness::Driver { reached_end: true }, Ending::Exited(0)) }
}

fn outcome(claim: &ClaimedFailure, seen: &Observation) -> Outcome {
    judge(&Claim::Failure(claim.clone()), seen).outcome
}

fn wrong(actual: &str, expected: &str) -> Claim {
    let given = |text: &str| (!text.is_empty()).then(|| text.to_owned());
    Claim::WrongOutput(WrongOutput { actual: given(actual), expected: given(expected), ..Default::default() })
}

fn status(claim: &Claim, attempts: &[&Observation]) -> Status {
    conclude(claim, &attempts.iter().map(|seen| judge(claim, seen)).collect::<Vec<_>>())
}

#[test]
fn messages_match_through_volatile_parts_and_runtime_wording() {
    for (reported, observed, expected) in [
        ("Cannot read property 'x' of null", "Cannot read properties of null (reading 'x')", Matched),
        ("Cannot read property 'x' of null", "Cannot read properties of null (reading 'y')", Different),
        ("bad <Cart at 0x7f3b5e21d740> in /home/a/b.py", "bad <Cart at 0x55aa5e21d000> in /workspace/b.py", Matched),
        ("__init__() got an unexpected keyword 'a'", "Cart.__init__() got an unexpected keyword 'a'", Matched),
        ("the price of ... is not a number", "the price of a red apple is not a number", Matched),
        ("unknown {'b', 'a'} in the cart", "unknown {'a', 'b'} in the cart", Matched),
        ("unknown {'b', 'a'} in the cart", "unknown {'a', 'c'} in the cart", Different),
        ("'price'", "'prices'", Different),
        ("'price'", "'price' is needed", Different),
        ("needs 2 items, has 1", "needs 3 items, has 1", Different),
    ] {
        let seen = raised(error("TypeError", observed, Origin::Project));
        assert_eq!(outcome(&claimed("TypeError", reported), &seen), expected, "{reported} / {observed}");
    }
}

#[test]
fn look_alikes_never_match() {
    let claim = claimed("KeyError", "'price'");
    let real = error("KeyError", "'price'", Origin::Project);
    assert_eq!(outcome(&claim, &raised(real.clone())), Matched);
    assert_eq!(outcome(&claim, &raised(error("ValueError", "'price'", Origin::Project))), Different);
    assert_eq!(outcome(&claim, &raised(error("KeyError", "'price'", Origin::Reproducer))), Different);
    assert_eq!(outcome(&claim, &printed("KeyError: 'price'")), Different);
    let only_printed = Observation { ending: Ending::Exited(0), ..failed(Witness::Shell, real.clone()) };
    assert_eq!(outcome(&claim, &only_printed), Different);
    let elsewhere = ClaimedFailure { frames: vec![frame(Origin::Project, "shop/tax.py", "rate")], ..claim };
    assert_eq!(outcome(&elsewhere, &raised(real)), Different);
}

#[test]
fn absence_needs_proof() {
    let claim = claimed("KeyError", "'price'");
    assert_eq!(outcome(&claim, &printed("3")), Absent);
    assert_eq!(
        outcome(&claim, &Observation::new(Witness::Driver { reached_end: false }, Ending::Exited(0))),
        Different
    );
    assert_eq!(outcome(&claim, &Observation { tests_run: Some(0), ..printed("") }), Different);
    assert_eq!(outcome(&ClaimedFailure { may_be_control: true, ..claim }, &printed("3")), Different);
}

#[test]
fn an_assertion_matches_on_the_reported_value_alone() {
    let claim = ClaimedFailure {
        kind: Some(AssertionMismatch),
        wrong_value: Some("Err(Fault::Empty)".into()),
        may_surface_in_reproducer: true,
        ..Default::default()
    };
    let seen =
        |left: &str| raised(Failure::new(Panic, None, format!("assertion `left == right` failed\n left: {left}")));
    assert_eq!(outcome(&claim, &seen("Err(Empty)")), Matched);
    assert_eq!(outcome(&claim, &seen("Ok(3)")), Different);
}

#[test]
fn wrong_output_is_told_from_the_right_one() {
    for (actual, expected, output, result) in [
        ("x = 5", "x = 5  # keep", "x = 5\n", Matched),
        ("x = 5", "x = 5  # keep", "x = 5  # keep\n", Absent),
        ("a\nb", "a\nb\nc", "a\nb\nc\n", Absent),
        ("a\nb", "a\nb\nc", "a\nb\nC\n", Different),
        ("a\nb\nc", "a\nb", "a\nb\nc\n", Matched),
        ("\"Hors\"", "Horse", "'Hors'", Matched),
        ("\"Hors\"", "Horse", "'Horse'", Absent),
        ("4.1", "4.2", "4.15", Different),
        ("[1,2]", "[1, 2]", "[1, 2]", Absent),
        ("'1'", "1", "1", Absent),
        ("{'a', 'b'}", "{'a'}", "{'b', 'a'}", Matched),
        ("kept {'a', 'b'} of 3\ndone", "kept {'a'} of 3\ndone", "kept {'b', 'a'} of 3\ndone", Matched),
        ("x = {'b', 'a'}", "x = {'a', 'b'}", "x = {'a', 'b'}", Absent),
        ("{\"a\":[\"x\"]}", "", "{ a: [ 'x' ] }", Matched),
        ("a\n  b", "a\nb", r"'a\n  b'", Matched),
        ("[1, 2]", "", "[2, 1]", Different),
        ("<Job at 0x7f3b5e21d740>\ndone", "ok\ndone", "<Job at 0x7fffffffd000>\ndone", Matched),
        ("<b>x &amp;amp; y</b>", "<b>x &amp; y</b", "<b>x &amp; y</b>\n\n", Absent),
        ("False", "True", "False\nTrue", Different),
        ("u'red'", "", "'red'", Matched),
        ("ab", "abc", "[97 98]", Matched),
        ("ab", "abc", "[97, 98, 99]", Absent),
        ("[1, 2]", "[[1], [2]]", "[ '1', '2' ]", Matched),
        ("[1, 2]", "['1', '2', '3']", "['1', '2']", Different),
        ("[1, 2]", "", "['1', '2']", Different),
        ("", "7", "8", Different),
        ("", "7", "7", Absent),
    ] {
        assert_eq!(judge(&wrong(actual, expected), &printed(output)).outcome, result, "{actual} / {output}");
    }
}

#[test]
fn wrong_output_keeps_its_fingerprint_when_other_output_changes() {
    let claim = wrong("HTTP/1.1 500 Internal Server Error", "HTTP/1.1 404 Not Found");
    let [first, second] = ["pid 1\n", ""]
        .map(|noise| judge(&claim, &printed(&format!("{noise}HTTP/1.1 500 Internal Server Error\n"))).failure.unwrap());
    assert_eq!((first.kind, first.fingerprint()), (FailureKind::HttpResponseMismatch, second.fingerprint()));
}

#[test]
fn a_fingerprint_ignores_volatile_parts_only() {
    let of = |message: &str| error("OSError", message, Origin::Project).fingerprint();
    assert_eq!(of("/tmp/a1/x at 0xdeadbeef after 1.2s, line 4"), of("/tmp/b2/x at 0xfeedf00d after 30ms, line 9"));
    assert_ne!(of("no price"), of("no name"));
    assert_ne!(of("no price"), error("OSError", "no price", Origin::Elsewhere).fingerprint());
}

#[test]
fn a_hang_is_a_limit_hit_in_the_project() {
    let stuck = |origin| raised(Failure { kind: Timeout, ..error("", "", origin) });
    let (timed_out, killed) = (stuck(Origin::Project), raised(Failure::new(ResourceFailure, None, "killed")));
    let fingerprint = judge(&Claim::Hang, &timed_out).failure.unwrap().fingerprint();
    assert_eq!(judge(&Claim::Hang, &killed).held_to(&fingerprint).outcome, Matched);
    assert_eq!(judge(&Claim::Hang, &stuck(Origin::Reproducer)).outcome, Different);
    assert_eq!(judge(&Claim::Hang, &printed("")).outcome, Absent);
}

#[test]
fn attempts_give_each_status() {
    let claim = Claim::Failure(claimed("KeyError", "'price'"));
    let (bug, clean) = (raised(error("KeyError", "'price'", Origin::Project)), printed(""));
    let other = raised(error("OSError", "full", Origin::Project));
    let exit = failed(Witness::Shell, Failure::new(NonZeroExit, Some("exit 1"), ""));
    let blocked = |obstacle| Observation { obstacle: Some(obstacle), ..exit.clone() };
    let red_test = Observation { witness: Witness::ProjectTests, ..other.clone() };
    assert_eq!(status(&claim, &[&bug, &bug]), Status::Reproduced);
    assert_eq!(status(&claim, &[&bug, &clean]), Status::Flaky);
    assert_eq!(status(&claim, &[&clean]), Status::NotReproduced);
    assert_eq!(status(&claim, &[&clean, &other]), Status::Inconclusive);
    assert_eq!(status(&claim, &[&red_test]), Status::InsufficientInformation);
    let no_runner = Observation { obstacle: Some(Obstacle::MissingCommand("pytest".into())), ..red_test };
    assert_eq!(status(&claim, &[&no_runner]), Status::InsufficientInformation);
    assert_eq!(status(&claim, &[&blocked(Obstacle::IncompleteSnippet("x".into()))]), Status::InsufficientInformation);
    assert_eq!(status(&Claim::Unstated, &[&bug, &bug]), Status::ProbablyReproduced);
    assert_eq!(status(&Claim::Unstated, &[&bug, &other]), Status::Inconclusive);
    assert_eq!(status(&Claim::Unstated, &[&clean]), Status::InsufficientInformation);
    assert_eq!(status(&Claim::CommandFails, &[&exit]), Status::Reproduced);
    assert_eq!(status(&Claim::CommandFails, &[&blocked(Obstacle::MissingCommand("x".into()))]), Status::SetupFailure);
    assert_eq!(status(&Claim::CommandFails, &[&Observation { tests_run: Some(0), ..exit }]), Status::Inconclusive);
}

#[test]
fn an_expectation_of_exit_zero_is_absent_when_unmet() {
    let claim = Claim::Expect(Expectation { exit: Some(0), stdout_contains: Some("-1".into()), ..Default::default() });
    let shell = |stdout| Observation { witness: Witness::Shell, ..printed(stdout) };
    assert_eq!(judge(&claim, &shell("total -1")).outcome, Matched);
    assert_eq!(judge(&claim, &shell("total 1")).outcome, Absent);
    insta::assert_snapshot!(claim.describe(), @r#"The command exits with 0, with "-1" in its output."#);
}

#[test]
fn the_text_of_an_expectation_is_never_absent_while_it_is_printed() {
    let seen = Observation { witness: Witness::Shell, stderr: "bad total".into(), ..printed("total -1") };
    let in_stdout = Expectation { stdout_contains: Some("-1".into()), ..Default::default() };
    let in_stderr = Expectation { stderr_contains: Some("bad".into()), ..Default::default() };
    assert_eq!(judge(&Claim::Expect(in_stdout), &seen).outcome, Matched);
    assert_eq!(judge(&Claim::Expect(in_stderr), &seen).outcome, Different);
}

#[test]
fn an_error_that_the_project_prints_before_it_exits_matches() {
    let claim = claimed("Error", "the coupon has no value");
    let exit = |origin, stderr: &str| Observation { stderr: stderr.into(), ..raised(error("SystemExit", "2", origin)) };
    assert_eq!(outcome(&claim, &exit(Origin::Project, "Error: the coupon has no value\n")), Matched);
    assert_eq!(outcome(&claim, &exit(Origin::Reproducer, "Error: the coupon has no value\n")), Different);
    let usage = exit(Origin::Project, "Error: a price is needed\n");
    assert_eq!(outcome(&claim, &usage), Different);
    assert_eq!(status(&Claim::Unstated, &[&usage]), Status::Inconclusive);
}

#[test]
fn types_count_only_for_a_type_error_and_only_when_checked() {
    let message = "Type 'string' is not assignable to type 'number'.";
    let claim = ClaimedFailure { may_surface_in_reproducer: true, ..claimed("TS2322", message) };
    let checked = Observation { is_type_checked: true, ..printed("3") };
    let rejected = Failure { kind: FailureKind::CompilerError, ..error("TS2322", message, Origin::Reproducer) };
    let ill_typed = Observation { type_errors: vec![rejected], ..checked.clone() };
    assert_eq!([&ill_typed, &checked, &printed("3")].map(|seen| outcome(&claim, seen)), [Matched, Absent, Different]);
    assert_eq!(outcome(&ClaimedFailure { type_name: None, ..claim.clone() }, &printed("3")), Different);
    let frames = vec![frame(Origin::Project, "index.d.ts", "")];
    assert_eq!(outcome(&ClaimedFailure { frames, ..claim }, &checked), Different);
    assert_eq!(judge(&wrong("3", "4"), &ill_typed).outcome, Matched);
    assert_eq!(outcome(&claimed("RangeError", "too many"), &ill_typed), Absent);
}

#[test]
fn further_matches_do_not_make_a_probable_result_certain() {
    let claim = wrong("a--b", "a-b");
    let (bug, clean) = (judge(&claim, &printed("a--b\n")), judge(&claim, &printed("a-b\n")));
    let (matches, mixed) = ([bug.clone(), bug.clone()], [bug, clean]);
    assert_eq!(reconsider(Status::Reproduced, &claim, &matches), Status::Reproduced);
    assert_eq!(reconsider(Status::ProbablyReproduced, &claim, &matches), Status::ProbablyReproduced);
    assert_eq!(reconsider(Status::Reproduced, &claim, &mixed), Status::Flaky);
    assert_eq!(reconsider(Status::ProbablyReproduced, &claim, &mixed), Status::Inconclusive);
}

#[test]
fn a_type_in_the_name_of_a_test_is_not_a_printed_error() {
    let claim = claimed("panic", "not a char boundary");
    assert_eq!(outcome(&claim, &printed("test panic_on_accents ... ok")), Absent);
    assert_eq!(outcome(&claim, &printed("thread 'main' panicked at src/my_lib.rs")), Different);
}
