//! A stand-in for the internet: an internal network with one server, which has the registries' names.
//!
//! The proxy is sent out by this network, so nothing in these tests can reach a real host.

use std::fs;
use std::io::{BufRead, BufReader};
use std::process::{Child, Command, Stdio};

use serde_json::Value;

use crate::support::{PYTHON, Project, Ran, in_repository, output_of};

const NAMES: [&str; 9] = [
    "pypi.org",
    "files.pythonhosted.org",
    "registry.npmjs.org",
    "index.crates.io",
    "static.crates.io",
    "proxy.golang.org",
    "data.test",
    "other.test",
    "mirror.test",
];

pub struct Outside {
    name: String,
    pub address: String,
    folder: tempfile::TempDir,
    server: Child,
}

pub fn docker(arguments: &[&str]) -> String {
    output_of(Command::new("docker").args(arguments))
}

impl Outside {
    /// Its addresses count as public, though they exist only between its containers.
    pub fn public() -> Self {
        Self::start(11)
    }

    pub fn private() -> Self {
        Self::start(10)
    }

    fn start(first_byte: u8) -> Self {
        let name = format!("reproforge_test_{:08x}", fastrand::u32(..));
        let prefix = format!("{first_byte}.{}.{}", fastrand::u8(200..), fastrand::u8(..));
        let hidden = "com.docker.network.bridge.inhibit_ipv4=true";
        docker(&["network", "create", "--internal", "--opt", hidden, "--subnet", &format!("{prefix}.0/24"), &name]);

        let folder = tempfile::tempdir().unwrap();
        let certify = |file: &str, more: &str| {
            let line = format!(
                "req -x509 -newkey ec -pkeyopt ec_paramgen_curve:prime256v1 -nodes -days 2 -subj /CN={file} \
                 -keyout {file}.key -out {file}.pem {more}"
            );
            output_of(Command::new("openssl").args(line.split_whitespace()).current_dir(folder.path()));
            [".key", ".pem"].map(|end| fs::read_to_string(folder.path().join(format!("{file}{end}"))).unwrap()).concat()
        };
        certify("ca", "-addext keyUsage=keyCertSign");
        let names = NAMES.map(|name| format!("DNS:{name}")).join(",");
        let signed =
            format!("-CA ca.pem -CAkey ca.key -addext basicConstraints=CA:FALSE -addext subjectAltName={names}");

        let address = format!("{prefix}.200");
        let mut run = Command::new("docker");
        run.args(["run", "--rm", "--name", &name, "--network", &name, "--ip", &address, "-e", "KEY"]);
        run.args(NAMES.map(|name| format!("--network-alias={name}"))).env("KEY", certify("server", &signed));
        run.arg(format!("--volume={}:/uv:ro", output_of(&mut Command::new(in_repository("tests/prepare.d/uv.sh")))));
        run.args([PYTHON, "timeout", "1200", "python", "-c", include_str!("registry.py")]);
        let mut server = run.stdout(Stdio::piped()).spawn().unwrap();
        let ready = BufReader::new(server.stdout.as_mut().unwrap()).lines().next();
        assert_eq!(ready.unwrap().unwrap(), "ready");
        Self { name, address, folder, server }
    }

    /// `local`, with the proxy sent out by this network and told of its authority.
    pub fn command(&self, project: &Project, arguments: &[&str]) -> Command {
        let mut command = project.command();
        command.args(["local", ".", "--json"]).args(arguments).envs(self.variables());
        command
    }

    pub fn variables(&self) -> [(&'static str, String); 2] {
        let authority = self.folder.path().join("ca.pem").display().to_string();
        [("REPROFORGE_PROXY_NETWORK", self.name.clone()), ("REPROFORGE_MIRROR_CERTIFICATE", authority)]
    }

    /// The report of one attempt of a shell line, with set-up under `allowlist`.
    pub fn run(&self, project: &Project, image: &str, line: &str, variables: &[(&str, &str)]) -> Value {
        let arguments = ["--image", image, "--setup-network", "allowlist", "--attempts", "1", "--command", line];
        Ran::from(self.command(project, &arguments).envs(variables.iter().copied()).output().unwrap()).json()
    }
}

impl Drop for Outside {
    fn drop(&mut self) {
        let _ = Command::new("docker").args(["rm", "--force", &self.name]).output();
        let _ = self.server.wait();
        let _ = Command::new("docker").args(["network", "rm", &self.name]).output();
    }
}

/// The distinct lines of the last bundle's `network.jsonl`, as `phase host:port decision reason`.
pub fn decisions(project: &Project) -> Vec<String> {
    let log = fs::read_to_string(project.path().join(".reproforge/network.jsonl")).unwrap_or_default();
    let short = |line: &str| {
        let line: Value = serde_json::from_str(line).unwrap();
        let [phase, host, decision, reason] =
            ["phase", "host", "decision", "reason"].map(|name| line[name].as_str().unwrap_or_default());
        format!("{phase} {host}:{} {decision} {reason}", line["port"]).trim().to_owned()
    };
    log.lines().map(short).collect::<std::collections::BTreeSet<_>>().into_iter().collect()
}
