use serde_json::{Value, json};

use crate::support::{PYTHON, Project, assert_status};

const TRACE: &str = "```\nTraceback (most recent call last):\n  File \"/srv/shop/cart.py\", line 2, in total\n    return {}['total']\nKeyError: 'total'\n```\n";

fn project(steps: &str) -> Project {
    Project::new(&[
        (".reproforge.yml", "sandbox: {dockerfile: repro/Dockerfile}"),
        ("repro/Dockerfile", &format!("FROM {PYTHON}\n{steps}")),
        ("shop/cart.py", "def total():\n    return {}['total']\n"),
        ("run.py", "from shop import cart\ncart.total()\n"),
    ])
}

fn run(project: &Project, facts: &str, more: &[&str]) -> (i32, Value) {
    let issue = project.outside("issue.md");
    std::fs::write(&issue, format!("# The total crashes\n\n{facts}\n\n{TRACE}")).unwrap();
    let mut command = project.command();
    command.args(["local", ".", "--json", "--issue"]).arg(issue).args(more);
    let ran =
        crate::support::Ran::from(command.env("OS", "from-the-host").env("OTHER", "from-the-host").output().unwrap());
    (ran.code, ran.json())
}

#[test]
fn a_fact_that_the_dockerfile_needs_is_asked_for_before_anything_is_built() {
    let (code, report) = run(&project("ARG OS\nARG VERSION\nENTRYPOINT make"), "Version: 1.2.0", &[]);
    assert_status(&report, "insufficient-information");
    assert_eq!((code, &report["image"]), (0, &Value::Null));
    let questions: Vec<_> = report["questions"].as_array().unwrap().iter().map(Value::to_string).collect();
    assert!(questions[0].contains("operating system") && !questions[1..].contains(&questions[0]), "{questions:?}");
}

#[test]
#[ignore = "needs Docker: run tests/run.sh"]
fn the_image_is_baked_from_the_ledger_and_its_entrypoint_is_the_reproducer() {
    let project = project(
        "ARG OS RUNTIME RUNTIME_VERSION VERSION OTHER\nCOPY . /app\nWORKDIR /app\n\
         RUN echo \"got $OS $RUNTIME $RUNTIME_VERSION $VERSION [$OTHER]\" && test $VERSION != 9.9.9\n\
         ENTRYPOINT [\"python3\", \"run.py\"]\n",
    );
    // A step that the engine has in its own cache prints nothing.
    project.write("unique.txt", &project.path().to_string_lossy());
    let facts = |version: &str| format!("OS: Ubuntu 22.04; $(id)\nRuntime: Python 3.11.99\nVersion: {version}");
    for _cached in [false, true] {
        let (_, report) = run(&project, &facts("v1.2.0"), &["--attempts", "1"]);
        assert_status(&report, "reproduced");
        assert_eq!(report["reproducer"]["origin"], "entrypoint");
        let arguments = json!({"OS": "ubuntu", "RUNTIME": "python", "RUNTIME_VERSION": "3.11.99", "VERSION": "1.2.0"});
        assert_eq!(report["dockerfile"]["arguments"], arguments);
        assert!(report["drift"].to_string().contains("Python 3.11.99"), "the image passes over that pin: {report:#}");
        assert_eq!(project.read(".reproforge/image-digest.txt").trim(), report["image"]["id"]);
        assert!(project.read(".reproforge/build.log").contains("\ngot ubuntu python 3.11.99 1.2.0 []"));
    }

    // Another report's image must not serve this one.
    let (code, report) = run(&project, &facts("9.9.9"), &[]);
    assert_status(&report, "setup-failure");
    assert!(code == 1 && report["problem"]["message"].as_str().unwrap().contains("VERSION=9.9.9"), "{report:#}");
    assert!(project.read(".reproforge/build.log").contains("The build failed: "));
}

#[test]
#[ignore = "needs Docker: run tests/run.sh"]
fn an_entrypoint_on_a_plain_copy_sees_a_fix() {
    let project = project("COPY . /app\nENTRYPOINT [\"python3\", \"/app/run.py\"]\n");
    let buggy = project.commit();
    project.write("shop/cart.py", "def total():\n    return 0\n");
    let fixed = project.commit();
    let (_, report) = run(&project, "", &["--revision", &buggy, "--fix", &fixed]);
    assert_status(&report, "reproduced");
    assert_eq!(report["fix"]["status"], "fixed", "{report:#}");
    let page = project.read(".reproforge/report.html");
    assert!(page.contains("<span class=\"added\">+    return 0") && page.contains("Traceback (most recent call last)"));
}
