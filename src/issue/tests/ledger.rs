use super::*;

/// OS, runtime, its version, the project's version and the last good one.
fn facts(body: &str) -> String {
    let found = crate::issue::ledger(&issue(body), &["shop".into()]);
    let facts = [found.os, found.runtime, found.runtime_version, found.version, found.last_known_good];
    facts.map(|fact| fact.unwrap_or("-".into())).join("|")
}

#[test]
fn facts_are_read_from_every_layout() {
    let all = "Debian 12|Python|3.11|2.1.0|-";
    let cases = [
        ("os: Debian 12\nRUNTIME: Python 3.11\nVersion: 2.1.0", all),
        ("- **OS**: Debian 12\n- **Python version:** 3.11\n- **shop**: `2.1.0`\n- attrs version: 23.1", all),
        (
            "### Operating System\n\nDebian 12\n\n### Python Version\n\n3.11\n\n### Which version are you using?\n\nv2.1.0",
            all,
        ),
        ("| OS | Python | Version |\n|--|--|--|\n| Debian 12 | 3.11 | 2.1.0 |", all),
        ("OS: Debian 12, Runtime: Python 3.11, Version: 2.1.0", all),
        ("I run shop 2.1.0 with Python 3.11 on Debian 12.", all),
        ("Environment:\n```\nPlatform: Debian 12\nPython 3.11\nattrs==23.1\nshop==2.1.0\n```", all),
        ("Runtime: Node\nVersion: 20.11\nIt began with shop 2.1.0.", "-|Node|20.11|2.1.0|-"),
        ("Runtime: Python\nVersion: 0.4.2", "-|Python|-|0.4.2|-"),
        ("# Totals are off since v2\nIt worked in 1.4.", "-|-|-|2|1.4"),
        ("After upgrading from 1.9.2 to 2.0.0 it fails.", "-|-|-|2.0.0|1.9.2"),
        ("It panics at commit 75f088c97.", "-|-|-|75f088c97|-"),
        ("It panics at commit 75f088c97.\nI use shop 2.1.0.", "-|-|-|2.1.0|-"),
        ("It worked at commit 75f088c97.", "-|-|-|-|-"),
        ("The total of 1.5 and 2.5 fails with 4.1.", "-|-|-|-|-"),
        (
            "- OS: [e.g. Ubuntu 20.04]\n- Version [e.g. 22]\n<!-- Runtime: Python 3.8 -->\n### Version\n_No response_",
            "-|-|-|-|-",
        ),
    ];
    let wrong: Vec<_> =
        cases.iter().map(|(body, wanted)| (body, wanted, facts(body))).filter(|(_, a, b)| *a != b).collect();
    assert_eq!(wrong, []);
}

#[test]
fn each_fact_has_its_line_and_a_reply_fills_a_gap() {
    let text = IssueText {
        replies: vec!["> Which OS: Windows?\n\nOS: Alpine".into()],
        ..issue("Hello\n\nSteps:\n1. add\n2. pay\nVersion: 1.0")
    };
    let found = crate::issue::ledger(&text, &[]);
    assert_eq!((found.repro_steps.as_deref(), found.os.as_deref()), (Some("add\npay"), Some("Alpine")));
    assert_eq!((found.captured_from["version"].line, found.captured_from["os"].reply), (6, Some(1)));
    assert_eq!(found.missing, ["runtime"]);
    insta::assert_snapshot!(found.questions().concat(), @"Which runtime do you use, and which version of it (such as Python 3.12 or Node 22)?");
}
