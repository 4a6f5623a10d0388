//! Real PostgreSQL and Redis beside each attempt.

use crate::support::{PYTHON, Project, assert_status};

const SERVICES: &str = r#"services:
  cache: {image: reproforge-test/services, command: redis-server --save "", port: 6379}
  database:
    image: reproforge-test/services
    user: postgres
    env: {PGDATA: /tmp/data}
    command: initdb --no-sync -A trust && postgres
    ready: pg_isready -h localhost
    port: 5432
"#;

const STOCK: &str = r#"import socket, struct

def take():
    with socket.create_connection(("localhost", 6379)) as server:
        server.sendall(b"DECRBY apples 2\r\n")
        return int(server.recv(64)[1:])

def may_log_in():
    with socket.create_connection(("localhost", 5432)) as server:
        hello = struct.pack("!I", 3 << 16) + b"user\0postgres\0\0"
        server.sendall(struct.pack("!I", len(hello) + 4) + hello)
        return server.recv(1) == b"R"
"#;

const REPORT: &str = "# take() takes two\n\n```python\n>>> import stock\n>>> stock.may_log_in() and stock.take()\n-2\n```\n\nExpected `-1`.";

#[test]
#[ignore = "needs Docker: run tests/run.sh"]
fn each_attempt_and_each_replay_gets_fresh_services_and_leaves_none() {
    let project = Project::new(&[("stock.py", STOCK), (".reproforge.yml", SERVICES)]).warm();
    project.commit();
    assert_status(&project.reproduce(PYTHON, REPORT, &["--attempts", "2"]), "reproduced");
    assert_status(&project.run(&["replay", ".reproforge", "--attempts", "1", "--json"]).json(), "reproduced");

    project.write(".reproforge.yml", &SERVICES.replace("--save", "--unheard-of"));
    let broken = project.reproduce(PYTHON, REPORT, &[]);
    assert_status(&broken, "infrastructure-failure");
    let message = broken["problem"]["message"].as_str().unwrap();
    assert!(message.starts_with("The service cache did not start") && message.contains("unheard-of"), "{message}");

    let listing = ["ps", "--all", "--quiet", "--filter", "ancestor=reproforge-test/services"];
    assert_eq!(crate::support::output_of(std::process::Command::new("docker").args(listing)), "");
}

#[test]
#[ignore = "needs Docker: run tests/run.sh"]
fn a_refused_connection_names_the_service_to_add_and_is_never_the_bug() {
    let project = Project::new(&[("stock.py", STOCK)]).warm();
    let report = "# take() fails\n\n```python\nimport stock\nstock.take()\n```\n\nIt raises `ConnectionRefusedError`.";
    let found = project.reproduce(PYTHON, report, &[]);
    assert_status(&found, "setup-failure");
    assert!(
        found["grounding"]["reason"].as_str().unwrap().contains("{redis: {image: redis, port: 6379}}"),
        "{found:#}"
    );
}
