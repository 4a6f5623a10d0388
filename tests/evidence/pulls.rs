//! Pulls from a registry on loopback that asks for a login, and stands in for Docker Hub as the operator's mirror.

use std::fs;
use std::process::Command;

use serde_json::{Value, json};

use super::registry::Registry;
use crate::support::{PYTHON, Project, Ran, assert_status, output_of};

/// In base64 it has the two signs in which the URL-safe kind differs.
const PASSWORD: &str = "~~~???>>>";
const USERS: &str = "tester:$2b$04$whR.pXdVwUEjNaGk/ttNauk3Kj8XJiCrvGF6j6wCGgDAujNDLCBhy";

struct Mirror {
    project: Project,
    registry: Registry,
}

impl Mirror {
    /// It has Python 3.11 alone. The full image has a stand-in for `make`.
    fn start(project: Project) -> Self {
        let (users, logins) = (project.outside("users"), project.outside("docker"));
        fs::write(&users, USERS).unwrap();
        let registry = Registry::with(&project, &format!("auth: {{htpasswd: {{realm: test, path: {users:?}}}}}"));
        let login = base64::Engine::encode(&base64::prelude::BASE64_STANDARD, format!("tester:{PASSWORD}"));
        fs::create_dir(&logins).unwrap();
        fs::write(logins.join("config.json"), json!({"auths": {&registry.address: {"auth": login}}}).to_string())
            .unwrap();

        let mirror = Self { project, registry };
        for (tag, line) in [("3.11-slim", "LABEL form=slim"), ("3.11", "RUN ln -s /bin/true /usr/bin/make")] {
            let (name, context) = (mirror.name(tag), mirror.project.outside(tag));
            fs::create_dir(&context).unwrap();
            fs::write(context.join("Dockerfile"), format!("FROM {PYTHON}\nLABEL pushed={name}\n{line}")).unwrap();
            output_of(Command::new("docker").args(["build", "-q", "-t", &name]).arg(context));
            output_of(Command::new("docker").args(["push", &name]).env("DOCKER_CONFIG", &logins));
        }
        mirror.forget_images();
        mirror
    }

    fn name(&self, tag: &str) -> String {
        format!("{}/library/python:{tag}", self.registry.address)
    }

    fn forget_images(&self) {
        self.project.run(&["clean"]);
        let _ = Command::new("docker").arg("rmi").args(["3.11", "3.11-slim"].map(|tag| self.name(tag))).output();
    }

    fn run(&self, arguments: &[&str]) -> Value {
        let mut command = self.project.command();
        command.env("REPROFORGE_IMAGE_MIRROR", &self.registry.address);
        command.env("DOCKER_CONFIG", self.project.outside("docker")).args(arguments);
        Ran::from(command.args(["--json", "--attempts", "1"]).output().unwrap()).json()
    }
}

impl Drop for Mirror {
    fn drop(&mut self) {
        self.forget_images();
    }
}

#[test]
#[ignore = "needs Docker: run tests/run.sh"]
fn the_nearest_image_with_the_needed_tools_is_pulled_with_a_login_that_no_stranger_gets() {
    let mirror = Mirror::start(Project::new(&[("shop.py", ""), (".python-version", "3.13")]));
    let (project, local) = (&mirror.project, |line| mirror.run(&["local", ".", "--command", line]));
    let nearest = |tag| format!(".python-version asks for it; there is no python:{tag}, and this is the nearest");
    let full = format!("{}; the slim image lacks make", nearest("3.13"));

    let slim = local("true");
    assert_eq!([&slim["image"]["name"], &slim["image"]["reason"]], ["python:3.11-slim", &nearest("3.13-slim")]);
    assert!(slim["image"]["digest"].as_str().unwrap().starts_with("python@sha256:"), "{slim:#}");

    let after_a_step = local("make");
    assert_status(&after_a_step, "not-reproduced");
    assert_eq!([&after_a_step["image"]["name"], &after_a_step["image"]["reason"]], ["python:3.11", &full]);

    project.write(".reproforge.yml", "setup: make");
    project.commit();
    let after_set_up = local("false");
    assert_status(&after_set_up, "reproduced");
    assert_eq!(after_set_up["image"]["reason"], full);
    assert!(!project.read(".reproforge/report.json").contains(&mirror.registry.address));

    // A bundle is a stranger's, until the operator names its image.
    mirror.forget_images();
    let refused = mirror.run(&["replay", ".reproforge"]);
    assert_status(&refused, "infrastructure-failure");
    assert!(refused["problem"]["next_step"].as_str().unwrap().contains("a stranger's image"), "{refused:#}");
    assert_status(&mirror.run(&["replay", ".reproforge", "--image", "python:3.11"]), "reproduced");

    mirror.forget_images();
    project.write(".reproforge.yml", "sandbox: {dockerfile: Dockerfile}");
    project.write("Dockerfile", &format!("FROM {}\n", mirror.name("3.11")));
    assert_status(&local("make"), "not-reproduced");
}
