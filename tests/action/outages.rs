//! When GitHub cannot be reached, or only through a proxy.

use std::fs;
use std::io::{self, BufRead, BufReader, Write};
use std::net::{TcpListener, TcpStream};
use std::sync::mpsc;
use std::thread;

use serde_json::Value;

use super::scene::{Scene, report_in};
use crate::fake_github::{Fault, USER_TOKEN};

#[test]
fn a_failure_before_the_run_still_leaves_a_bundle() {
    let scene = Scene::vague();
    scene.github.fail("GET", "/info/refs", Fault::status(500).always());
    let ended = scene.labeled().input("fail-on", "reproduced").run().gave("infrastructure-failure");
    let uploaded = report_in(scene.github.state().artifacts.values().next().unwrap());
    assert_eq!(uploaded["run_id"], ended.outputs["run-id"]);
    assert!(uploaded["problem"]["message"].as_str().unwrap().contains("could not be fetched"), "{uploaded:#}");
    assert_eq!(scene.comments(), [""; 0]);

    scene.github.fail("GET", "/issues/42", Fault::status(403));
    let mut issue = scene.binary();
    issue.args(["issue", "octo-org/octo-repo#42", "--json", "--output", "out"]);
    let output = issue.env("GITHUB_SERVER_URL", scene.github.url()).output().unwrap();
    let printed: Value = serde_json::from_slice(&output.stdout).unwrap();
    assert_eq!((output.status.code(), &printed["status"]), (Some(1), &"infrastructure-failure".into()));
    let placed = fs::read(scene.path("workspace/out/report.json")).unwrap();
    assert_eq!(serde_json::from_slice::<Value>(&placed).unwrap(), printed);
}

/// A proxy that leads every tunnel to `server`. Returns its address, and the head of each request that it gets.
fn proxy_to(server: String) -> (String, mpsc::Receiver<String>) {
    let (listener, (heads, heard)) = (TcpListener::bind("127.0.0.1:0").unwrap(), mpsc::channel());
    let address = listener.local_addr().unwrap().to_string();
    thread::spawn(move || {
        for mut client in listener.incoming().flatten() {
            let lines = BufReader::new(&client).lines().map_while(Result::ok).take_while(|line| !line.is_empty());
            heads.send(lines.collect::<Vec<_>>().join("\n")).unwrap();
            client.write_all(b"HTTP/1.1 200 OK\r\n\r\n").unwrap();
            let upstream = TcpStream::connect(&server).unwrap();
            for (from, to) in [(&client, &upstream), (&upstream, &client)] {
                let (mut from, mut to) = (from.try_clone().unwrap(), to.try_clone().unwrap());
                thread::spawn(move || io::copy(&mut from, &mut to));
            }
        }
    });
    (address, heard)
}

#[test]
fn calls_go_through_the_proxy_with_its_login() {
    let scene = Scene::vague();
    scene.repo.make_private();
    scene.set_body("OS: Debian 12");
    let (proxy, heard) = proxy_to(scene.github.url().replace("http://", ""));
    // The proxy alone knows this name.
    let mut ledger = scene.binary();
    ledger.args(["ledger", "octo-org/octo-repo#42", "--json"]).env("GITHUB_SERVER_URL", "http://hub.invalid");
    let output =
        ledger.env("GITHUB_TOKEN", USER_TOKEN).env("HTTP_PROXY", format!("me:p%40ss@{proxy}")).output().unwrap();
    let ledger: Value = serde_json::from_slice(&output.stdout).unwrap_or_else(|_| panic!("{output:?}"));
    assert_eq!(ledger["os"], "Debian 12");
    let head = heard.try_recv().unwrap();
    assert!(head.starts_with("CONNECT hub.invalid:80 ") && head.contains("Basic bWU6cEBzcw=="), "{head}");
    assert!(scene.github.requests().iter().all(|request| request.header("user-agent").starts_with("reproforge/")));
}
