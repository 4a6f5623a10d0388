//! An image's name, as Docker reads it.

const HUB: &str = "docker.io";

#[derive(Debug, PartialEq, Eq)]
pub(super) struct Reference<'a> {
    pub registry: &'a str,
    /// With the `library/` that an official image's name leaves out.
    path: String,
    /// The name without its tag or digest.
    pub written: &'a str,
    /// `:tag`, `@digest`, both or nothing.
    pub version: &'a str,
}

impl<'a> Reference<'a> {
    pub fn of(name: &'a str) -> Self {
        let before_digest = name.split('@').next().unwrap_or(name);
        let last_part = before_digest.rfind('/').unwrap_or(0);
        let end = before_digest[last_part..].find(':').map_or(before_digest.len(), |at| last_part + at);
        let (written, version) = name.split_at(end);
        let is_host =
            |first: &str| first.contains(['.', ':']) || first == "localhost" || first.contains(char::is_uppercase);
        let (registry, path) = written.split_once('/').filter(|(first, _)| is_host(first)).unwrap_or((HUB, written));
        let registry = if registry == "index.docker.io" { HUB } else { registry };
        let path = if registry == HUB && !path.contains('/') { format!("library/{path}") } else { path.into() };
        Self { registry, path, written, version }
    }

    pub fn is_same_repository(&self, other: &Reference) -> bool {
        (self.registry, &self.path) == (other.registry, &other.path)
    }

    /// Its name at a mirror of Docker Hub, if it is Docker Hub's.
    pub fn at_mirror(&self, mirror: &str) -> Option<String> {
        (self.registry == HUB).then(|| format!("{mirror}/{}{}", self.path, self.version))
    }

    /// The name under which `docker login` keeps its registry's credentials.
    pub fn login_server(&self) -> &'a str {
        if self.registry == HUB { "https://index.docker.io/v1/" } else { self.registry }
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn only_docker_hubs_images_go_by_way_of_the_mirror() {
        for (name, mirrored) in [
            ("python:3.12-slim", Some("m.test/hub/library/python:3.12-slim")),
            ("docker.io/team/tool@sha256:0a", Some("m.test/hub/team/tool@sha256:0a")),
            ("index.docker.io/node", Some("m.test/hub/library/node")),
            ("ghcr.io/team/tool:1", None),
            ("localhost:5000/tool", None),
        ] {
            assert_eq!(Reference::of(name).at_mirror("m.test/hub").as_deref(), mirrored, "{name}");
        }
        assert_eq!(Reference::of("localhost:5000/tool:1@sha256:0a").version, ":1@sha256:0a");
    }
}
