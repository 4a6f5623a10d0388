//! Real PostgreSQL and Redis beside each attempt, and real applications that use them.

use std::process::Command;

use crate::support::{PYTHON, Project, Ran, assert_status, output_of};

/// It holds Django too.
const IMAGE: &str = "reproforge-test/services";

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

    // One test, since it ends by looking for any container of the image.
    a_django_application_is_served_with_its_database();
    a_kit_starts_its_service();
    let listing = ["ps", "--all", "--quiet", "--filter", "ancestor=reproforge-test/services"];
    assert_eq!(output_of(Command::new("docker").args(listing)), "");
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

const DJANGO: [(&str, &str); 4] = [
    (
        "manage.py",
        "import os, sys\nfrom django.core.management import execute_from_command_line\n\
         os.environ['DJANGO_SETTINGS_MODULE'] = 'blog.settings'\nexecute_from_command_line(sys.argv)\n",
    ),
    ("blog/__init__.py", ""),
    (
        "blog/settings.py",
        "SECRET_KEY = 'test'\nDEBUG = True\nROOT_URLCONF = 'blog.urls'\nINSTALLED_APPS = ['django.contrib.sessions']\n\
         DATABASES = {'default': {'ENGINE': 'django.db.backends.postgresql', 'NAME': 'postgres', 'USER': 'postgres', \
         'HOST': 'localhost'}}\n",
    ),
    (
        "blog/urls.py",
        "from django.contrib.sessions.models import Session\nfrom django.http import HttpResponse\n\
         from django.urls import path\n\ndef share(request):\n    return HttpResponse(100 // Session.objects.count())\n\n\
         urlpatterns = [path('share', share)]\n",
    ),
];

fn a_django_application_is_served_with_its_database() {
    let project = Project::new(&[&DJANGO[..], &[(".reproforge.yml", SERVICES)]].concat()).warm();
    let report =
        "# The share page breaks when nobody is logged in\n\n`GET /share` answers 500, and it should answer 200.";
    assert_status(&project.reproduce(IMAGE, report, &["--attempts", "1"]), "reproduced");
    project.write(
        "blog/urls.py",
        &project.read("blog/urls.py").replace("// Session.objects.count()", "// max(Session.objects.count(), 1)"),
    );
    assert_status(&project.reproduce(IMAGE, report, &["--attempts", "1"]), "not-reproduced");
}

fn a_kit_starts_its_service() {
    let port = std::net::TcpListener::bind("127.0.0.1:0").unwrap().local_addr().unwrap().port().to_string();
    let services = format!(
        "services: {{cache: {{image: {IMAGE}, command: redis-server --protected-mode no --port {port}, port: {port}}}}}"
    );
    let project = Project::new(&[("stock.py", &STOCK.replace("6379", &port)), (".reproforge.yml", &services)]).warm();
    project.commit();
    let report = REPORT.replace("stock.may_log_in() and ", "");
    assert_status(&project.reproduce(PYTHON, &report, &["--attempts", "1"]), "reproduced");
    let kit = crate::kit::exported(&project);
    let ran = Ran::from(Command::new("sh").arg(kit).env("REMOTE", project.path()).output().unwrap());
    assert!(ran.stdout.contains("result=present"), "{}{}", ran.stdout, ran.stderr);
}
