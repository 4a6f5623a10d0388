use std::net::{TcpListener, TcpStream};
use std::process::{Child, Command, Stdio};
use std::time::Duration;

use crate::support::{PYTHON, Project, assert_status, in_repository, output_of};

/// Debian's docker-registry on loopback, with one image in it.
pub struct Registry {
    server: Child,
    pub address: String,
    repository: String,
}

impl Registry {
    /// `more` goes into its configuration.
    pub fn with(project: &Project, more: &str) -> Self {
        let address = TcpListener::bind("127.0.0.1:0").unwrap().local_addr().unwrap();
        let (config, store) = (project.outside("registry.yml"), project.outside("registry"));
        let settings =
            format!("version: 0.1\nhttp: {{addr: '{address}'}}\nstorage: {{filesystem: {{rootdirectory: {store:?}}}}}");
        std::fs::write(&config, format!("{settings}\n{more}")).unwrap();
        let unpacked = Some(in_repository("target/test-tools/docker-registry")).filter(|path| path.exists());
        let mut command = Command::new(unpacked.unwrap_or("docker-registry".into()));
        let server = command.arg("serve").arg(config).stdout(Stdio::null()).stderr(Stdio::null()).spawn();
        let server = server.expect("tests/prepare.d/registry.sh provides docker-registry");
        let registry = Self { server, address: address.to_string(), repository: format!("{address}/shop") };
        let is_up =
            |_| TcpStream::connect(address).inspect_err(|_| std::thread::sleep(Duration::from_millis(100))).is_ok();
        assert!((0..300).any(is_up), "the registry did not start");
        registry
    }

    /// Leaves the image in the registry alone, and returns its digest as the registry stores it.
    fn push(&self, project: &Project, tag: &str) -> String {
        let (name, context) = (format!("{}:{tag}", self.repository), project.outside("context"));
        std::fs::create_dir(&context).unwrap();
        // The label gives it an id of its own, so that the image of the other tests gains no digest.
        std::fs::write(context.join("Dockerfile"), format!("FROM {PYTHON}\nLABEL pushed={name}")).unwrap();
        output_of(Command::new("docker").args(["build", "-q", "-t", &name]).arg(context));
        output_of(Command::new("docker").args(["push", &name]));
        output_of(Command::new("docker").args(["rmi", &name]));
        let link = format!("registry/docker/registry/v2/repositories/shop/_manifests/tags/{tag}/current/link");
        format!("{}@{}", self.repository, std::fs::read_to_string(project.outside(&link)).unwrap())
    }
}

impl Drop for Registry {
    fn drop(&mut self) {
        let _ = (self.server.kill(), self.server.wait());
        let _ = Command::new("docker").args(["rmi", &format!("{}:1.2.0", self.repository)]).output();
    }
}

#[test]
#[ignore = "needs Docker: run tests/run.sh"]
fn the_digest_of_a_pulled_image_is_recorded_and_a_tag_that_is_not_there_fails_loudly() {
    let project = Project::new(&[(".reproforge.yml", "sandbox: {dockerfile: Dockerfile}")]);
    let registry = Registry::with(&project, "");
    let digest = registry.push(&project, "1.2.0");

    let report = project.local(&format!("{}:1.2.0", registry.repository), &["--command", "false", "--attempts", "1"]);
    assert_status(&report, "reproduced");
    assert_eq!(report["image"]["digest"], digest);
    assert_eq!(project.read(".reproforge/image-digest.txt").trim(), digest);
    assert!(project.read(".reproforge/environment.json").contains(&digest));

    project.write("Dockerfile", &format!("ARG VERSION\nFROM {}:$VERSION\nENTRYPOINT false\n", registry.repository));
    let baked = |version: &str| {
        project.write("issue.md", &format!("# It crashes\n\nVersion: {version}\n\nIt crashes with a KeyError.\n"));
        project.run(&["local", ".", "--json", "--issue", "issue.md", "--attempts", "1"]).json()
    };
    assert_eq!(baked("1.2.0")["dockerfile"]["bases"][0], digest);
    assert_status(&baked("1.3.0"), "setup-failure");
    assert!(project.read(".reproforge/build.log").contains("shop:1.3.0 not found"));
    project.run(&["clean"]);
}
