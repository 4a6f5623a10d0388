//! Each kind of mess is a short report in `reports.txt`. The snapshot shows what is read from it.

use std::fmt::Write;

use super::*;

fn shown(reading: &Reading) -> String {
    let mut text = String::new();
    for candidate in &reading.candidates {
        let code = match &candidate.code {
            Code::Shell(lines) => format!("sh {lines:?}"),
            Code::Snippet(snippet) => {
                let cells =
                    snippet.cells.iter().map(|cell| format!("{}{:?}", if cell.echo { "echo " } else { "" }, cell.code));
                let given = Some(&snippet.surroundings).filter(|given| !given.is_empty());
                let given = given.map(|given| serde_json::to_string(given).unwrap());
                given.into_iter().chain(snippet.repairs.iter().cloned()).chain(cells).collect::<Vec<_>>().join(", ")
            }
        };
        writeln!(text, "run: {code}").unwrap();
        candidate.inputs.iter().for_each(|file| writeln!(text, "  with {}: {:?}", file.path, file.text).unwrap());
        let mut claim = candidate.claim.clone();
        // The languages' parsers have tests of their own.
        if let Claim::Failure(failure) = &mut claim {
            failure.frames.retain(|frame| frame.origin == crate::verdict::Origin::Project);
            failure.kind = failure.kind.filter(|_| failure.message.is_none());
        }
        let claim = serde_json::to_string(&claim).unwrap();
        writeln!(text, "  {}", pattern!(r#","\w+":(?:null|false|\[\])"#).replace_all(&claim, "")).unwrap();
    }
    if reading.installs != Installs::default() {
        writeln!(text, "{:?}", reading.installs).unwrap();
    }
    match &reading.invalid {
        Some(reason) => writeln!(text, "invalid: {reason}").unwrap(),
        None => reading.questions.iter().for_each(|question| writeln!(text, "ask: {question}").unwrap()),
    }
    text
}

#[test]
fn every_kind_of_mess_is_read() {
    let mut all = String::new();
    for case in include_str!("reports.txt").split("===== ").skip(1) {
        let (name, report) = case.split_once('\n').unwrap();
        let mut comments = report.split("----- reply\n").map(String::from);
        let text = IssueText { body: comments.next().unwrap(), replies: comments.collect(), ..IssueText::default() };
        write!(all, "===== {name}\n{}", shown(&reading_of(name.split(':').next().unwrap(), &text))).unwrap();
    }
    insta::assert_snapshot!(all);
}

#[test]
fn a_maintainers_code_replaces_the_reporters() {
    let note = Some("```python\nshop.total([2])\n```".into());
    let text = IssueText { maintainer_note: note, ..issue("It raises KeyError.\n```python\nshop.total([1])\n```") };
    let places: Vec<String> = reading_of("python", &text).candidates.into_iter().map(|one| one.place).collect();
    assert_eq!(places, ["the code at line 2 of the maintainer's comment"]);
}

#[test]
fn a_report_is_read_with_no_project() {
    let reading = read(&issue("```py\nimport a\na.b()\n```\n```\nKeyError: 1\n```"), &MemoryFiles::default(), &[]);
    assert_eq!((reading.candidates.len(), reading.claim.describe()), (1, "KeyError: 1".into()));
}
