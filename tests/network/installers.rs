//! Set-up through the proxy.

use super::dated::WITH_UV;
use super::outside::{Outside, decisions};
use crate::support::{GO, NODE, PYTHON, Project, RUST, Ran, assert_status};

const PYPROJECT: (&str, &str) =
    ("pyproject.toml", "[project]\nname = 'shop'\nversion = '1'\ndependencies = ['tiny']\n");
const FROM_PYPI: [&str; 2] = ["setup files.pythonhosted.org:443 allowed", "setup pypi.org:443 allowed"];

#[test]
#[ignore = "needs Docker: run tests/run.sh"]
fn pip_installs_with_no_setting_and_a_warm_run_starts_no_proxy() {
    let (outside, project) = (Outside::public(), Project::new(&[PYPROJECT, ("shop.py", "import tiny\n")]));
    let line = "python -c 'import shop' && ! grep eth0 /proc/net/dev && ! env | grep -i -e _proxy -e _cert";
    assert_status(&outside.run(&project, PYTHON, line, &[]), "not-reproduced");
    assert_eq!(decisions(&project), FROM_PYPI);

    let no_proxy = [("REPROFORGE_PROXY_IMAGE", "no image")];
    project.write("shop.py", "import tiny\nassert tiny.VALUE == 2\n");
    assert_status(&outside.run(&project, PYTHON, line, &no_proxy), "reproduced");

    // Another allowlist is another set-up, and with no proxy it does not run at all.
    project.write(".reproforge.yml", "security: {allowed_network_domains: [data.test]}");
    let report = outside.run(&project, PYTHON, line, &no_proxy);
    assert_status(&report, "infrastructure-failure");
    assert!(report["problem"]["next_step"].as_str().unwrap().contains("REPROFORGE_PROXY_IMAGE"), "{report:#}");
    assert_eq!(project.read(".reproforge/commands.jsonl"), "");
}

#[test]
#[ignore = "needs Docker: run tests/run.sh"]
fn uv_installs_beside_a_bare_image_and_into_one_that_brings_packages() {
    let (outside, project) = (Outside::public(), Project::new(&[PYPROJECT, ("shop.py", "import tiny\n")]));
    let line = "python -I -c 'import tiny; print(tiny.__file__)' && \
                \"$(readlink -f \"$(command -v python3)\")\" -c 'import shop' && pip show -q tiny";
    let is_beside = |image: &[&str], variables: &[(&str, &str)]| {
        let arguments = [image, &["--setup-network", "allowlist", "--attempts", "1", "--command", line]].concat();
        let mut command = outside.command(&project, &arguments);
        let report = Ran::from(command.envs([WITH_UV]).envs(variables.iter().copied()).output().unwrap()).json();
        assert_status(&report, "not-reproduced");
        assert!(project.read(".reproforge/logs/dependencies-1/1.stdout.log").contains(" + tiny=="));
        project.read(".reproforge/logs/attempt-1/1.stdout.log").starts_with("/cache/python/")
    };
    assert!(is_beside(&["--image", PYTHON], &[]));
    assert!(!is_beside(&["--image", PYTHON], &[("REPROFORGE_WORKSPACE", "copy")]));

    let folder = "$(python -c 'import sysconfig; print(sysconfig.get_path(\"purelib\"))')/own-1.dist-info";
    let metadata = "Metadata-Version: 2.1\\nName: own\\nVersion: 1\\n";
    let dockerfile =
        format!("FROM {PYTHON}\nRUN own={folder} && mkdir -p $own && printf '{metadata}' >$own/METADATA\n");
    project.write("Dockerfile", &dockerfile);
    project.write(".reproforge.yml", "sandbox: {dockerfile: Dockerfile}");
    assert!(!is_beside(&[], &[]));
}

#[test]
#[ignore = "needs Docker: run tests/run.sh"]
fn uv_npm_and_go_install_with_no_setting() {
    let outside = Outside::public();
    let get_uv = r#"python -c "import urllib.request as web; web.urlretrieve('https://pypi.org/uv', '/tmp/uv')""#;
    let config = format!("setup:\n- {get_uv}\n- chmod +x /tmp/uv && /tmp/uv pip install --target site tiny\n");
    let project = Project::new(&[(".reproforge.yml", &config)]);
    assert_status(&outside.run(&project, PYTHON, "test -f site/tiny.py", &[]), "not-reproduced");
    assert_eq!(decisions(&project), FROM_PYPI);

    project.write(".reproforge.yml", "");
    project.write("package.json", r#"{"name": "shop", "version": "1.0.0", "dependencies": {"tiny": "1"}}"#);
    assert_status(&outside.run(&project, NODE, "node -e 'require(\"tiny\")'", &[]), "not-reproduced");
    assert_eq!(decisions(&project), ["setup registry.npmjs.org:443 allowed"]);

    // The stand-in has no checksum database, and the language's own set-up would compile the standard library.
    std::fs::remove_file(project.path().join("package.json")).unwrap();
    project.write("go.mod", "module shop\n\ngo 1.19\n\nrequire example.com/tiny v1.0.0\n");
    project.write(".reproforge.yml", "{setup: go mod download example.com/tiny, environment: {GOSUMDB: 'off'}}");
    assert_status(&outside.run(&project, GO, "test -d /cache/go/mod/example.com/tiny@v1.0.0", &[]), "not-reproduced");
    assert_eq!(decisions(&project), ["setup proxy.golang.org:443 allowed"]);
}

#[test]
#[ignore = "needs Docker: run tests/run.sh"]
fn cargo_installs_from_crates_io_or_from_a_mirror() {
    let manifest = "[package]\nname = 'shop'\nversion = '1.0.0'\nedition = '2021'\n[dependencies]\ntiny = '1'\n";
    let project = Project::new(&[("Cargo.toml", manifest), ("src/lib.rs", "pub use tiny::VALUE;\n")]);
    let outside = Outside::public();
    assert_status(&outside.run(&project, RUST, "cargo build", &[]), "not-reproduced");
    assert_eq!(decisions(&project), ["setup index.crates.io:443 allowed", "setup static.crates.io:443 allowed"]);

    let mirror = [("REPROFORGE_CARGO_MIRROR", "sparse+https://mirror.test/")];
    assert_status(&outside.run(&project, RUST, "cargo build", &mirror), "not-reproduced");
    assert_eq!(decisions(&project), ["setup mirror.test:443 allowed"]);
}

#[test]
#[ignore = "needs Docker: run tests/run.sh"]
fn a_private_registry_is_reached_only_when_the_operator_names_it() {
    let outside = Outside::private();
    let project = Project::new(&[(".reproforge.yml", "setup: pip download --retries 0 tiny")]);
    let report = outside.run(&project, PYTHON, "true", &[]);
    assert_status(&report, "setup-failure");
    assert!(report["problem"]["next_step"].as_str().unwrap().contains("`REPROFORGE_ALLOWED_HOSTS=pypi.org`"));
    assert_eq!(decisions(&project), ["setup pypi.org:443 refused private-address"]);

    let mirror = [("REPROFORGE_PYPI_MIRROR", "https://mirror.test/simple/")];
    assert_status(&outside.run(&project, PYTHON, "ls tiny-*.whl", &mirror), "not-reproduced");
    assert_eq!(decisions(&project), ["setup mirror.test:443 allowed"]);
}

#[test]
#[ignore = "needs Docker: run tests/run.sh"]
fn a_dockerfile_is_told_of_a_refused_domain_with_the_line_that_allows_it() {
    let fetch = "python -c \"import urllib.request as web; web.urlretrieve('http://data.test/', '/got')\"";
    let dockerfile = format!("FROM {PYTHON}\nRUN ! getent hosts data.test && {fetch}\n");
    let config = "sandbox: {dockerfile: Dockerfile, setup_network: allowlist}\n";
    let (outside, project) =
        (Outside::public(), Project::new(&[("Dockerfile", &dockerfile), (".reproforge.yml", config)]));
    let arguments = ["--attempts", "1", "--no-cache", "--command", "grep hello /got && ! env | grep -i _proxy"];
    let run = || Ran::from(outside.command(&project, &arguments).output().unwrap()).json();
    let report = run();
    assert_status(&report, "setup-failure");
    assert!(report["problem"]["message"].as_str().unwrap().contains("refused data.test"), "{report:#}");

    let line = report["problem"]["next_step"].as_str().unwrap().split('`').nth(1).unwrap();
    project.write(".reproforge.yml", &format!("{config}security:\n  {line}\n"));
    assert_status(&run(), "not-reproduced");
    assert_eq!(decisions(&project), ["setup data.test:80 allowed"]);

    // Were it not refused, the engine would ask for this itself: a port of the test's own.
    let listener = std::net::TcpListener::bind("127.0.0.1:0").unwrap();
    project.write("Dockerfile", &format!("FROM {PYTHON}\nADD http://{}/ /got\n", listener.local_addr().unwrap()));
    let (asked, was_asked) = std::sync::mpsc::channel();
    std::thread::spawn(move || listener.incoming().try_for_each(|_| asked.send(())));
    assert!(run()["problem"]["message"].as_str().unwrap().contains("could download past `setup_network`"));
    assert!(was_asked.try_recv().is_err());
}
