use super::*;

const SOUND: &str = "HEAD=5f5f5f5\nrepro_exit=1\n";

/// The rules that one more line of a sound text breaks.
fn broken(line: &str) -> Vec<Rule> {
    let checked = check_text("pr.md", &format!("{SOUND}{line}\r\n"));
    checked.faults.iter().chain(&checked.warnings).map(|remark| remark.rule).collect()
}

#[track_caller]
fn each_breaks(rules: &[Rule], lines: &[&str]) {
    lines.iter().for_each(|line| assert_eq!(broken(line), rules, "{line}"));
}

#[test]
fn a_commit_and_an_exit_code_count_however_people_write_them() {
    let faults = |text: &str| check_text("pr.md", text).faults.iter().map(|fault| fault.rule).collect::<Vec<_>>();
    let id = "5f".repeat(20);
    for text in [
        "- **HEAD:** `5f5f5f5`\n- **Exit code:** `1`",
        "At commit 5f5f5f5a it exits with 101.",
        &format!("| Base | {id} |\n| exit_code | 0 |"),
    ] {
        assert_eq!(faults(text), [], "{text}");
    }
    let digest = format!("HEAD=\nrepro_exit=\n3 runs, image@sha256:{}", "5f".repeat(32));
    for text in ["", "Fixes #1234567. It exits early on main.", &digest] {
        assert_eq!(faults(text), [Rule::MissingCommit, Rule::MissingExitCode], "{text}");
    }
}

#[test]
fn a_secret_is_a_fault_and_is_never_repeated() {
    let body = "a1B2c3D4e5".repeat(4);
    let lines = [
        format!("export GH=ghp_{body}"),
        format!("GITHUB_TOKEN=ghp_{body}"),
        format!("key: AKIA{}", body[..16].to_uppercase()),
        format!("sk-ant-api03-{body}"),
        format!("git clone https://me:{body}@example.com/a"),
        format!("curl -H 'Authorization: Bearer {body}'"),
        format!(r#"{{"api_key": "{body}"}}"#),
        format!("DB_PASSWORD={}", &body[..10]),
        format!("-----BEGIN {} KEY-----", "OPENSSH PRIVATE"),
    ];
    each_breaks(&[Rule::Secret], &lines.each_ref().map(String::as_str));
    let checked = check_text("pr.md", &format!("{SOUND}cat /opt/ghp_{body}\npip install ghp_{body}"));
    assert!(!checked.ok && !format!("{checked:?}").contains(&body[..10]));
}

#[test]
fn what_ties_a_text_to_a_machine_or_a_day_is_a_warning() {
    let installs = [
        "pip install -U requests",
        "python -m pip install 'a>=1.2' b==2.0",
        "Run `npm i left-pad@^1.3.0` first",
        "go install example.com/a@latest",
        "apt-get install -y jq >/dev/null && make",
        "pip install git+https://example.com/a",
    ];
    each_breaks(&[Rule::UnpinnedInstall], &installs);
    each_breaks(&[Rule::UnpinnedImage], &["image: python:3.12", "FROM node", "docker run --rm -v a:/b -it node:22 sh"]);
    each_breaks(
        &[Rule::HomeFolder],
        &["cd /home/kim/shop", r#"File "C:\Users\Kim\a.py""#, "cat ~/.netrc", "/Users/kim"],
    );
    each_breaks(&[Rule::AbsolutePath], &["python /opt/shop/run", "--in=/builds/a.csv", r"type D:\data\a"]);
    assert!(check_text("pr.md", &format!("{SOUND}{}", installs[0])).ok);
}

#[test]
fn ordinary_lines_pass() {
    let pinned = format!("image: python:3.12@sha256:{}", "ab".repeat(32));
    let lines = [
        "pip install -r requirements.txt -e . 'a[b]==1.2' -i https://example.com/simple \"$more\"",
        "npm install && npm i @a/b@1.2.3; cargo install c --version 1.0.0",
        "#!/usr/bin/env bash",
        "docker run -v \"$PWD:/kit:ro\" \"$image\" sh /kit/run.sh",
        "make 2>/dev/null; . /etc/os-release; sed s/a/b/ a/b/c.txt",
        "GET /api/notes/1 and https://example.com/home/kim/a.html",
        r#"File "/workspace/a.py" in /home/sandbox/.cache"#,
        "token = tokenizer.next_significant_token2()",
        "GITHUB_TOKEN=${{ secrets.GITHUB_TOKEN }} API_KEY=your-key-here-123 MAX_TOKENS=40960000",
        "https://user:password@example.com and https://x:$TOKEN@example.com:8080/",
        "task-0123456789abcdefghijklmn",
        &pinned,
    ];
    each_breaks(&[], &lines);
}

#[test]
fn a_kits_pin_must_be_a_commit() {
    let rules = |text: &str| check_text(EXPECT_FILE, text).faults.iter().map(|fault| fault.rule).collect::<Vec<_>>();
    assert_eq!(rules("sha: 5f5f5f5\ncommand: make\nexpected_exit: 0"), []);
    assert_eq!(rules("sha: main\ncommand: make"), [Rule::MissingCommit, Rule::MissingExitCode]);
    assert_eq!(rules("sha: 5f5f5f5\nexpected_exit: 300"), [Rule::Damaged]);
}
