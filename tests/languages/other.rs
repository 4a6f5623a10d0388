use crate::support::{PYTHON, Project, assert_status};

const ISSUE: &str = "# share dies for nobody\n\n```perl\nuse Bill;\nprint Bill::share(4, 0);\n```\n\n\
                     ```\nIllegal division by zero at /usr/share/perl5/Bill.pm line 2.\n```\n";

fn bill(share: &str) -> String {
    format!("package Bill;\nsub share {{ my ($sum, $heads) = @_; return {share} }}\n1;\n")
}

#[test]
fn with_no_snippet_key_the_maintainer_is_told_what_to_add_and_the_reporter_is_asked_nothing() {
    let project = Project::new(&[("lib/Bill.pm", &bill("0"))]);
    let report = project.reproduce(PYTHON, ISSUE, &[]);
    assert_status(&report, "setup-failure");
    assert_eq!(report["questions"], serde_json::json!([]));
    assert_eq!(report["problem"]["message"], "ReproForge does not know how to run Perl, so the report was not tried.");
    assert!(report["problem"]["next_step"].to_string().contains("snippet: {extension: pl"), "{report:#}");
}

/// Every Debian image has Perl.
#[test]
#[ignore = "needs Docker: run tests/run.sh"]
fn what_init_proposes_tells_a_bug_from_its_fix() {
    let project = Project::new(&[("lib/Bill.pm", &bill("$sum / $heads"))]).warm();
    assert_eq!(project.run(&["init"]).code, 0);
    let run = || project.reproduce(PYTHON, ISSUE, &["--attempts", "1", "--setup-network", "none"]);
    assert_status(&run(), "reproduced");
    assert_status(&project.run(&["replay", ".reproforge", "--json", "--output", "../again"]).json(), "reproduced");
    project.write("lib/Bill.pm", &bill("$heads && $sum / $heads"));
    assert_status(&run(), "not-reproduced");
}
