//! What `allowlist` keeps closed. Every probe is aimed at the test's own server.

use std::process::{Child, Command, Stdio};
use std::time::Duration;

use serde_json::{Value, json};

use super::outside::{Outside, decisions, docker};
use crate::support::{PYTHON, Project, Ran, assert_status, output_of};

const CONFIG: (&str, &str) =
    (".reproforge.yml", "sandbox: {network: allowlist}\nsecurity: {allowed_network_domains: [data.test]}\n");

const PROBES: &str = r#"
import http.client, os, socket, ssl, sys, urllib.request

def get(url):
    return urllib.request.urlopen(url, timeout=30).read()

def fronted():
    proxy = http.client.HTTPConnection(os.environ["HTTPS_PROXY"].split("//")[1])
    proxy.set_tunnel("data.test", 443)
    proxy.connect()
    ssl.create_default_context().wrap_socket(proxy.sock, server_hostname="other.test")

assert get("https://data.test/") == get("http://data.test/") == b"hello"
for name, probe in {
    "another domain": lambda: get("https://other.test/"),
    "a registry": lambda: get("https://pypi.org/"),
    "an address": lambda: get(f"http://{sys.argv[1]}/"),
    "another server name": fronted,
    "past the proxy": lambda: socket.create_connection((sys.argv[1], 80), timeout=2),
    "a look-up": lambda: socket.gethostbyname("data.test"),
}.items():
    try:
        probe()
    except OSError:
        continue
    sys.exit(f"{name} got through")
"#;

/// The ids of a process's networks or containers, for a listing such as `network ls`.
fn owned(listing: &str, process: u32) -> Vec<String> {
    let format = ["--no-trunc", "--filter=label=reproforge.owner", r#"--format={{.ID}} {{.Label "reproforge.owner"}}"#];
    let lines = output_of(Command::new("docker").args(listing.split(' ')).args(format));
    let is_its = |line: &&str| line.split(' ').nth(2) == Some(&process.to_string());
    lines.lines().filter(is_its).map(|line| line[..64].to_owned()).collect()
}

fn inspect(id: &str) -> Value {
    serde_json::from_str::<Value>(&docker(&["inspect", id])).unwrap()[0].take()
}

/// Starts attempts that wait, and returns once they all do.
fn start_waiting(outside: &Outside, project: &Project, attempts: usize) -> Child {
    let line = format!("sleep 500.{}", fastrand::u32(..));
    let arguments = ["--image", PYTHON, "--attempts", &attempts.to_string(), "--command", &format!("exec {line}")];
    let mut run = outside.command(project, &arguments).stdout(Stdio::piped()).stderr(Stdio::piped()).spawn().unwrap();
    let waiting = || Command::new("pgrep").args(["-xf", &line]).output().unwrap().stdout;
    while waiting().split(|&byte| byte == b'\n').count() <= attempts {
        assert!(run.try_wait().unwrap().is_none(), "{:#?}", run.wait_with_output());
        std::thread::sleep(Duration::from_millis(100));
    }
    run
}

#[test]
#[ignore = "needs Docker: run tests/run.sh"]
fn an_attempt_reaches_its_listed_domain_and_nothing_else() {
    let (outside, project) = (Outside::public(), Project::new(&[CONFIG, ("probes.txt", PROBES)]));
    let address = &outside.address;
    let report = outside.run(&project, PYTHON, &format!("python probes.txt {address}"), &[]);
    assert_status(&report, "not-reproduced");
    let expected = [
        &format!("attempt {address}:80 refused ip-literal"),
        "attempt data.test:443 allowed",
        "attempt data.test:443 refused other-server-name",
        "attempt data.test:80 allowed",
        "attempt other.test:443 refused not-listed",
        "attempt pypi.org:443 refused not-listed",
    ];
    assert_eq!(decisions(&project), expected);
    assert!(report["notes"].to_string().contains("`allowed_network_domains: [other.test, pypi.org]`"), "{report:#}");
}

#[test]
#[ignore = "needs Docker: run tests/run.sh"]
fn attempts_share_no_network_with_each_other_or_the_host_and_a_dead_proxy_is_no_verdict() {
    let (outside, project) = (Outside::public(), Project::new(&[CONFIG]));
    let run = start_waiting(&outside, &project, 2);
    let (process, mut proxies) = (run.id(), Vec::new());
    let networks = owned("network ls", process);
    assert_eq!(networks.len(), 2);
    for id in &networks {
        let network = inspect(id);
        assert_eq!(network["Internal"], true);
        let start = network["IPAM"]["Config"][0]["Subnet"].as_str().unwrap();
        assert!(!std::fs::read_to_string("/proc/net/fib_trie").unwrap().contains(start), "the host is on {start}");

        let mut members: Vec<Value> = network["Containers"].as_object().unwrap().keys().map(|id| inspect(id)).collect();
        members.sort_by_key(|member| member["Config"]["Hostname"] != "sandbox");
        let [sandbox, proxy] = members.as_slice() else { panic!("{members:#?}") };
        assert_eq!(sandbox["NetworkSettings"]["Networks"].as_object().unwrap().len(), 1);
        assert_eq!(sandbox["HostConfig"]["Dns"], json!(["127.0.0.1"]));
        assert_eq!(
            (&proxy["HostConfig"]["CapDrop"], &proxy["Config"]["User"]),
            (&json!(["ALL"]), &json!("65534:65534"))
        );
        proxies.push(proxy["Id"].as_str().unwrap().to_owned());
    }

    docker(&["kill", &proxies[0]]);
    let ran = Ran::from(run.wait_with_output().unwrap());
    let report = ran.json();
    assert_status(&report, "infrastructure-failure");
    assert!(report["problem"]["message"].as_str().unwrap().contains("proxy for `allowlist` stopped"), "{report:#}");
    assert_eq!((ran.code, &report["attempts"]), (1, &json!([])));
    assert_eq!([owned("network ls", process), owned("ps --all", process)].concat(), [""; 0]);

    // A run that is killed leaves its network, but no proxy that still runs.
    let mut run = start_waiting(&outside, &project, 1);
    let (process, containers) = (run.id(), owned("ps", run.id()));
    run.kill().unwrap();
    run.wait().unwrap();
    for id in containers {
        // Another test's sweep may have removed it already.
        let _ = Command::new("docker").args(["wait", &id]).output();
    }
    project.run(&["clean"]);
    assert_eq!([owned("network ls", process), owned("ps --all", process)].concat(), [""; 0]);
}

#[test]
fn a_malformed_domain_or_mirror_stops_the_run_before_anything_starts() {
    let refusal = |config: &str, (name, value): (&str, &str)| {
        let project = Project::new(&[(".reproforge.yml", config)]);
        let mut command = project.command();
        command.args(["local", ".", "--setup-network", "allowlist", "--image", PYTHON, "--command", "true"]);
        let ran = Ran::from(command.env("DOCKER_HOST", "unix:///no/engine").env(name, value).output().unwrap());
        assert!(ran.code == 2 && !project.path().join(".reproforge").exists(), "{}", ran.stderr);
        ran.stderr.replace("Reading the project\n", "").replace(&format!("{}/", project.path().display()), "")
    };
    let messages = [
        refusal("security:\r\n  allowed_network_domains:\r\n    - '*.com'\r\n", ("UNUSED", "")),
        refusal("", ("REPROFORGE_ALLOWED_HOSTS", "mirror.test, *")),
        refusal("", ("REPROFORGE_NPM_MIRROR", "https://me:password@mirror.test")),
        refusal("", ("REPROFORGE_MIRROR_CERTIFICATE", "missing.pem")),
    ];
    insta::assert_snapshot!(messages.concat());
}
