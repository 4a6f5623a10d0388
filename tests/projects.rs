//! Reports that are projects: files with a command, pages for a builder, and requests to a server.

use serde_json::Value;

use crate::support::{PYTHON, Project, assert_status};

const MANIFEST: &str = "[project]\nname = \"folio\"\nversion = \"1.0\"\n[project.scripts]\nfolio = \"folio:main\"\n";

const CHECKER: &str = r#"import configparser, pathlib, sys

def main():
    settings = configparser.ConfigParser()
    settings.read([folder / "folio.ini" for folder in reversed([pathlib.Path.cwd(), *pathlib.Path.cwd().parents])])
    width = settings.getint("style", "widest-line", fallback=100)
    lines = [] if settings.getboolean("style", "quiet", fallback=False) else open(sys.argv[2]).read().splitlines()
    wide = [at for at, line in enumerate(lines, 1) if len(line) >= width]
    for at in wide:
        print(f"{sys.argv[2]}:{at}: F3 the line is wider than {width}")
    sys.exit(bool(wide))
"#;

const BUILDER: &str = r#"import html, pathlib, runpy, sys

def main():
    source, target = map(pathlib.Path, sys.argv[1:])
    settings = runpy.run_path(str(source / "conf.py"))
    target.mkdir()
    for page in source.glob("*.md"):
        text = page.read_text()
        if "folio.extras.dashes" in settings.get("extras", []):
            text = text.replace("--", settings.get("long_dash", "-") * 2)
        (target / f"{page.stem}.html").write_text(f"<body><p><b>Page:</b> {html.escape(text)}</p></body>")
"#;

const SERVER: &str = r#"import sys, traceback
from http.server import BaseHTTPRequestHandler, HTTPServer

def half(number):
    return str(100 // number)

class Handler(BaseHTTPRequestHandler):
    def do_POST(self):
        try:
            code, body = 200, half(int(self.rfile.read(int(self.headers["Content-Length"]))[2:]))
        except ZeroDivisionError:
            traceback.print_exc()
            code, body = 500, "oops"
        self.send_response(code)
        self.end_headers()
        self.wfile.write(body.encode())

    def do_GET(self):
        self.send_error(501 if self.path == "/about" else 404)

def main():
    HTTPServer(("127.0.0.1", int(sys.argv[1])), Handler).serve_forever()
"#;

fn folio(source: &str, more: &[(&str, &str)]) -> Project {
    Project::new(&[&[("pyproject.toml", MANIFEST), ("folio/__init__.py", source)], more].concat()).warm()
}

fn run(project: &Project, report: &str) -> Value {
    project.reproduce(PYTHON, report, &["--attempts", "1"])
}

#[test]
#[ignore = "needs Docker: run tests/run.sh"]
fn a_checkers_message_is_caught_with_the_reporters_settings_and_not_the_checkouts() {
    let own = ("folio.ini", "[style]\nquiet = yes\nwidest-line = 120\n");
    let project = folio(CHECKER, &[own, ("README.md", "    folio check FILE\n")]);
    let report = "# F3 for a line that fits\n\nSettings:\n```\nwidest-line = 5\n```\nInput:\n```\nabcde\n```\n\
                  ```console\n$ folio check note.txt\nnote.txt:1: F3 the line is wider than 5\n```";
    let found = run(&project, report);
    assert_status(&found, "reproduced");
    assert_eq!(found["grounding"]["repairs"][0], "Added to folio.ini: [style]");

    project.write("folio/__init__.py", &CHECKER.replace("F3 the line is wider than", "F3 too wide for"));
    assert_status(&run(&project, report), "inconclusive");
    project.write("folio/__init__.py", &CHECKER.replace(">= width", "> width"));
    assert_status(&run(&project, report), "not-reproduced");
}

#[test]
#[ignore = "needs Docker: run tests/run.sh"]
fn a_builder_gets_the_project_that_its_own_documents_describe() {
    let own = [
        ("folio/extras/dashes.py", ""),
        ("folio/extras/links.py", ""),
        ("docs/conf.py", "title = 'Folio'\nextras = ['folio.extras.links']\n"),
        ("docs/start.md", "Run\n\n    $ folio SOURCE_DIR OUTPUT_DIR\n"),
    ];
    let project = folio(BUILDER, &own);
    let report = "# dashes are doubled\n\nWith `long_dash = '~'` and this page:\n```md\none--two & three\n```\n\
                  I get `one~~two & three` instead of `one~two & three`.";
    assert_status(&run(&project, report), "reproduced");

    // The command was our guess, so a right result does not show that the bug is gone.
    project.write("folio/__init__.py", &BUILDER.replace(" * 2", ""));
    assert_status(&run(&project, report), "insufficient-information");
}

#[test]
#[ignore = "needs Docker: run tests/run.sh"]
fn a_server_is_left_running_and_its_log_or_its_status_is_the_claim() {
    let project = folio(SERVER, &[(".reproforge.yml", "serve: {command: folio 8100, port: 8100}\n")]);
    let crash = "# Crash on zero\n\n```\n$ folio 8200\n```\nThen:\n```\n$ curl -d n=0 localhost:8200/half\n```\nThe log says:\n```\n\
                 Traceback (most recent call last):\n  File \"/srv/folio/__init__.py\", line 5, in half\n\
                 ZeroDivisionError: division by zero\n```";
    let status = "# No page\n\n`GET /about` answers with a 501, but it should be a 404.";
    assert_eq!(run(&project, crash)["failure"]["frames"][0]["function"], "half");
    assert_status(&run(&project, status), "reproduced");

    project.write("folio/__init__.py", &SERVER.replace("// number", "// (number or 1)").replace("501", "404"));
    assert_status(&run(&project, crash), "not-reproduced");
    assert_status(&run(&project, status), "not-reproduced");
}

const RULES: &str = r#"import sys

def rule(name):
    return {"F3": 3}[name]

def main():
    rule(sys.argv[1].removeprefix("--rule="))
    open(sys.argv[2]).read()
"#;

fn crash_in(function: &str, error: &str) -> String {
    format!(
        "Traceback (most recent call last):\n  File \"/venv/bin/folio\", line 8, in <module>\n    sys.exit(start())\n  \
         File \"/venv/lib/site-packages/folio/__init__.py\", line 4, in {function}\n{error}"
    )
}

#[test]
#[ignore = "needs Docker: run tests/run.sh"]
fn a_command_whose_input_is_not_given_shows_only_an_error_that_needs_none() {
    let project = folio(RULES, &[]);
    let report = |rule: &str, trace: String| format!("# A crash\n\n```\n$ folio --rule={rule} note.txt\n{trace}\n```");
    let over_option = report("f3", crash_in("rule", "KeyError: 'f3'"));
    assert_status(&run(&project, &over_option), "reproduced");
    let over_file = crash_in("main", "FileNotFoundError: [Errno 2] No such file or directory: 'note.txt'");
    let asked = run(&project, &report("F3", over_file));
    assert_status(&asked, "insufficient-information");
    assert!(asked["questions"].to_string().contains("`note.txt`"), "{asked:#}");

    project.write("folio/__init__.py", &RULES.replace("[name]", "[name.upper()]").replace("    open(", "    # open("));
    assert_status(&run(&project, &over_option), "insufficient-information");
}

#[test]
#[ignore = "needs Docker: run tests/run.sh"]
fn a_crash_is_gone_when_the_command_refuses_as_the_report_asks() {
    let project = folio(RULES, &[]);
    let trace = crash_in("rule", "KeyError: 'F9'");
    let report =
        format!("# A trace\n\n```\n$ folio --rule=F9\n{trace}\n```\nExpected:\n```\nerror: there is no rule F9\n```");
    assert_status(&run(&project, &report), "reproduced");

    let refusing = |message: &str| RULES.replace("return {\"F3\": 3}[name]", &format!("sys.exit('error: {message}')"));
    project.write("folio/__init__.py", &refusing("there is no option --rule"));
    assert_status(&run(&project, &report), "inconclusive");
    project.write("folio/__init__.py", &refusing("there is no rule F9"));
    assert_status(&run(&project, &report), "not-reproduced");
}
