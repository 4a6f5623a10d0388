use crate::support::{COMPILERS, Project, assert_status};

#[test]
#[ignore = "needs Docker: run tests/run.sh"]
fn a_junit_test_runs_with_a_jdk_alone_and_its_bug_is_bisected() {
    let source = |sum: &str| {
        format!(
            "package till;\npublic class Till {{\n    public static long add(int a, int b) {{ return {sum}; }}\n}}\n"
        )
    };
    let project = Project::new(&[("src/till/Till.java", &source("a + b"))]).warm();
    project.commit();
    project.git(&["tag", "v1.0.0"]);
    project.write("src/till/Till.java", &source("a - b"));
    let guilty = project.commit();
    let issue = "# Till.add is wrong\n\nThis test fails. It worked in 1.0.0.\n\n\
                 ```java\n@Test\nvoid adds() {\n    assertEquals(5, Till.add(3, 2));\n}\n```\n";
    let report = project.reproduce(COMPILERS, issue, &["--attempts", "1", "--bisect"]);
    assert_status(&report, "reproduced");
    assert_eq!(report["failure"]["message"], "expected: <5> but was: <1>");
    assert!(report["bisect"].to_string().contains(&guilty), "{report:#}");
}
