//! Each kind of mess is a short report in `reports.txt`. The snapshot shows what is read from it.

use std::fmt::Write;

use super::*;

fn shown(reading: &Reading) -> String {
    let mut text = String::new();
    for hypothesis in &reading.hypotheses {
        let given = hypothesis.snippet.as_ref().map(|snippet| {
            let surroundings = Some(&snippet.surroundings).filter(|given| !given.is_empty());
            surroundings
                .map(|given| serde_json::to_string(given).unwrap())
                .into_iter()
                .chain(snippet.repairs.clone())
                .collect()
        });
        let codes = hypothesis.statements.iter().filter(|one| one.setting != Setting::Peek).map(|one| {
            format!("{:?}{}", one.code(), if one.is_suspect() { String::new() } else { format!(" ({:?})", one.cue) })
        });
        let parts: Vec<String> = given.unwrap_or(vec!["sh".to_owned()]).into_iter().chain(codes).collect();
        writeln!(text, "run: {}", parts.join(", ")).unwrap();
        hypothesis
            .files
            .iter()
            .filter(|file| !file.path.starts_with(crate::language::REPRODUCER_DIR))
            .for_each(|file| writeln!(text, "  with {}: {:?}", file.path, file.text).unwrap());
        hypothesis.lacks.iter().for_each(|lacks| writeln!(text, "  never absent: {lacks}").unwrap());
    }
    for quote in reading.quotes.iter().filter(|quote| quote.is_result || quote.cue == Cue::Wanted) {
        let tie = match quote.tie {
            Tie::Statement(spot) | Tie::Run(spot) => format!(" of line {}", spot.line),
            Tie::Below(_) | Tie::Loose => String::new(),
        };
        let kind = if quote.error.is_some() { " error" } else { "" };
        writeln!(text, "{:?}{kind}{tie}: {:?}", quote.cue, quote.text).unwrap();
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
    let statements = reading_of("python", &text).hypotheses.into_iter().flat_map(|one| one.statements);
    let places: Vec<String> = statements.map(|one| one.place).collect();
    assert_eq!(places, ["the code at line 2 of the maintainer's comment"]);
}

#[test]
fn a_report_is_read_with_no_project() {
    let reading = read(&issue("```py\nimport a\na.b()\n```\n```\nKeyError: 1\n```"), &MemoryFiles::default(), &[]);
    assert_eq!(
        (reading.hypotheses.len(), reading.quotes[1].error.clone().unwrap().type_name),
        (1, Some("KeyError".into()))
    );
}

#[test]
fn a_maintainers_word_on_a_result_replaces_the_reporters() {
    let report = issue("```python\nprint(shop.total([1, 1]))\n```\nIt gives `3`, and should give `4`.");
    let results = |text: IssueText| -> Vec<(Cue, String)> {
        reading_of("python", &text).quotes.into_iter().map(|quote| (quote.cue, quote.text)).collect()
    };
    let by_flag = results(IssueText { actual: Some("11".into()), ..report.clone() });
    assert_eq!(by_flag, [(Cue::Wanted, "4".into()), (Cue::Wrong, "11".into())]);
    let by_comment = results(IssueText { maintainer_note: Some("ACTUAL: `11`\r\nExpected: 2".into()), ..report });
    assert_eq!(by_comment, [(Cue::Wrong, "11".into()), (Cue::Wanted, "2".into())]);
}

#[test]
fn no_clean_run_clears_a_report_whose_code_was_cut_at_a_limit() {
    let shapes = [
        (300, "```python\nimport shop\n", "shop.total([N])\n", "```\n"),
        (31, "", "```python\nshop.total([N])\n```\n", ""),
        (100, "```python\nshop.total([1])\n```\n", "```\nline N\n```\n", ""),
        (41, "```console\n", "$ shop sum N\n", "```\n"),
        (20, "```sh\n$ shop serve --port 8123 &\n", "$ curl localhost:8123/total/N\n", "```\n"),
        (7, "", "```console\n$ shop sum N\n```\n", ""),
        (11, "```sh\n$ shop sum 1\n```\n", "```sh\n$ pip install tillN\n```\n", "```sh\n$ shop sum 2\n```\n"),
    ];
    for (too_many, start, part, end) in shapes {
        let could_clear = |count: usize| {
            let parts: String = (0..count).map(|at| part.replace('N', &at.to_string())).collect();
            let reading = reading_of("python", &issue(&format!("It raises `KeyError`.\n{start}{parts}{end}")));
            reading.hypotheses.iter().any(|one| one.lacks.is_none())
        };
        assert_eq!([too_many - 1, too_many].map(could_clear), [true, false], "{part}");
    }
}
