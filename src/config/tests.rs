use super::*;

fn parsed(text: &str) -> Config {
    Config::parse(text, FILE_NAME).unwrap()
}

#[test]
fn commands_take_every_documented_form() {
    let config = parsed(
        "build: make\ntests: [false]\nsetup:\n  - pip install -e .\n  -\n  - {argv: [echo, a b, $HOME, 3], cwd: sub, env: {A: x y}, timeout_seconds: 5}\n",
    );
    assert_eq!(config.build.unwrap().0, [Step::new("make")]);
    assert_eq!(config.tests.unwrap().0, [Step::new("false")]);
    let setup = config.setup.unwrap().0;
    assert_eq!(setup[1].line, "cd ./sub && A='x y' echo 'a b' '$HOME' 3");
    assert_eq!((setup.len(), setup[1].timeout_seconds), (2, Some(5)));
}

#[test]
fn files_as_people_save_them_read_like_clean_ones() {
    let clean = parsed("sandbox:\n  network: bridge\nreproduction_attempts: 5\n");
    assert_eq!(parsed("---\r\nsandbox:\r\n  network: Bridge\r\n  limits:\r\nreproduction_attempts: '5'\r\n"), clean);
    for empty in ["", "# nothing yet\n", "sandbox:\nsetup:\nexpect:\nenvironment:\nsecurity:\n", "expect: {}"] {
        assert_eq!(parsed(empty), Config::default(), "{empty:?}");
    }
    assert_eq!(parsed("runtime_versions: {python: 3.10}").runtime_versions["python"], "3.10");
}

#[test]
fn each_mistake_gets_its_line_and_a_suggestion() {
    let oversized = "#".repeat(MAX_CONFIG_BYTES + 1);
    let mistakes = [
        "build: make\nsandbx: {}",
        "sandbox:\n  Setup-Network: none",
        "image: python:3.12",
        "attempts: 3",
        "colour: red",
        "sandbox:\n  network: host",
        "security:\n  allowed_network_domains:\n    - a.example\n    - '*'",
        "security:\n  allowed_network_domains:\n    - *.example.com",
        "security:\n  allowed_network_domains: a.example",
        "harness:\n  extra_args: [--model, large]",
        "harness:\n  max_cost_usd: lots",
        "sandbox:\n  limits:\n    memory_mb: 2g",
        "sandbox:\n  read_only_root: maybe",
        "reproduction_attempts: 0",
        "expect:\n  exit: -1",
        "expect:\n  stderr_contains: KeyError: 'a'",
        "setup:\n  - echo done: yes",
        "setup:\n  - {argv: [ls], cwd: ../up}",
        "environment:\n  A B: c",
        "sandbox:\n\timage: a",
        "sandbox:\n  image: a\n  dockerfile: b",
        "sandbox:\n  image: ../containers",
        "build: a\nbuild: b",
        "- a list",
        &oversized,
    ];
    let messages = mistakes.map(|text| Config::parse(text, FILE_NAME).unwrap_err().to_string());
    insta::assert_snapshot!(messages.join("\n\n"));
}

#[test]
fn the_starter_is_a_valid_configuration() {
    let (image, tests) = (Some("node:22".into()), Some("npm run 'test: all'".into()));
    let text = starter(&Starter {
        detected: Some("javascript (npm)".into()),
        image,
        tests,
        snippet: None,
        services: services_in("services: {db: {image: redis}}"),
    });
    assert_eq!(parsed(&text).tests.unwrap().0, [Step::new("npm run 'test: all'")]);
    assert_eq!(parsed(&starter(&Starter::default())), parsed("sandbox: {setup_network: allowlist}"));
    insta::assert_snapshot!(text);
}
