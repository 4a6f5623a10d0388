//! Which server is meant, and how its repositories and issues are addressed.

use std::fmt;
use std::str::FromStr;

use secrecy::SecretString;
use serde::Deserialize;
use url::Url;

#[derive(Debug, thiserror::Error)]
pub enum AddressError {
    #[error("{0:?} names no issue. Write https://github.com/OWNER/REPO/issues/NUMBER or OWNER/REPO#NUMBER.")]
    Issue(String),
    #[error("{0:?} names no repository. Write OWNER/REPO.")]
    Repository(String),
    #[error("{0} is not a web address. Write it as https://github.example.com, with no user or password.")]
    Server(&'static str),
}

/// `owner/name`, in characters that need no escaping in a URL or a shell.
#[derive(Debug, Clone, Deserialize)]
#[serde(try_from = "String")]
pub struct RepoName(String);

impl FromStr for RepoName {
    type Err = AddressError;

    fn from_str(text: &str) -> Result<Self, AddressError> {
        let valid = |part: &str| {
            !matches!(part, "" | "." | "..") && part.chars().all(|c| c.is_ascii_alphanumeric() || "-_.".contains(c))
        };
        match text.split_once('/') {
            Some((owner, name)) if valid(owner) && valid(name) => Ok(Self(text.into())),
            _ => Err(AddressError::Repository(text.into())),
        }
    }
}

impl RepoName {
    /// Reads `owner/name`, or the address of one of its pages or its clone, which also names its server.
    pub fn locate(text: &str) -> Result<(Self, Option<Url>), AddressError> {
        let name = |text: &str| text.trim_end_matches('/').trim_end_matches(".git").parse::<Self>().ok();
        let by_url = |url: Url| match url.path_segments()?.collect::<Vec<_>>()[..] {
            [owner, repo, ..] => Some((name(&format!("{owner}/{repo}"))?, Some(url.join("/").ok()?))),
            _ => None,
        };
        let (text, is_server) = (text.trim(), |start: &str| start.contains(['.', ':']));
        name(text)
            .map(|name| (name, None))
            // A mistyped path, such as `src/my/project`, names no server.
            .or_else(|| by_url(web_address(text).filter(|_| text.split('/').next().is_some_and(is_server))?))
            .ok_or_else(|| AddressError::Repository(without_credentials(text)))
    }
}

impl TryFrom<String> for RepoName {
    type Error = AddressError;

    fn try_from(text: String) -> Result<Self, AddressError> {
        text.parse()
    }
}

impl PartialEq for RepoName {
    fn eq(&self, other: &Self) -> bool {
        self.0.eq_ignore_ascii_case(&other.0)
    }
}

impl fmt::Display for RepoName {
    fn fmt(&self, f: &mut fmt::Formatter) -> fmt::Result {
        f.write_str(&self.0)
    }
}

#[derive(Debug, Clone, PartialEq)]
pub struct IssueRef {
    pub repo: RepoName,
    pub number: u64,
}

impl IssueRef {
    /// Reads a URL, `owner/repo#N` or, given a repository `here`, `N` or `#N`. A URL also names its server.
    pub fn parse(text: &str, here: Option<&RepoName>) -> Result<(Self, Option<Url>), AddressError> {
        let text = text.trim();
        let issue = |repo: RepoName, number: &str| Some(Self { repo, number: number.parse().ok().filter(|n| *n > 0)? });
        let by_url = |url: Url| match url.path_segments()?.collect::<Vec<_>>()[..] {
            [owner, name, "issues" | "pull", number, ..] => {
                Some((issue(format!("{owner}/{name}").parse().ok()?, number)?, Some(url.join("/").ok()?)))
            }
            _ => None,
        };
        let by_name = || match text.split_once('#').unwrap_or(("", text)) {
            ("", number) => issue(here?.clone(), number),
            (repo, number) => issue(repo.parse().ok()?, number),
        };
        by_name()
            .map(|issue| (issue, None))
            .or_else(|| by_url(web_address(text)?))
            .ok_or_else(|| AddressError::Issue(without_credentials(text)))
    }
}

impl fmt::Display for IssueRef {
    fn fmt(&self, f: &mut fmt::Formatter) -> fmt::Result {
        write!(f, "{}#{}", self.repo, self.number)
    }
}

/// github.com or a GitHub Enterprise server, with the token that belongs to it.
#[derive(Debug, Clone)]
pub struct Server {
    web: Url,
    pub(super) api: Url,
    pub token: Option<SecretString>,
}

impl Server {
    /// The server that the token is for: `GITHUB_SERVER_URL`, else `GH_HOST`, else github.com.
    pub fn configured(
        variable: impl Fn(&str) -> Option<String>,
        token: Option<SecretString>,
    ) -> Result<Self, AddressError> {
        let address = |name| {
            let value = variable(name).filter(|value| !value.is_empty());
            value.map(|value| web_address(&value).ok_or(AddressError::Server(name))).transpose()
        };
        let web = match address("GITHUB_SERVER_URL")? {
            Some(web) => web,
            None => address("GH_HOST")?.or_else(|| web_address("github.com")).ok_or(AddressError::Server("GH_HOST"))?,
        };
        Ok(Self { api: address("GITHUB_API_URL")?.unwrap_or_else(|| api_of(&web)), web, token })
    }

    pub fn serves(&self, web: &Url) -> bool {
        web.origin() == self.web.origin()
    }

    /// The server at `web`. Unless that is this one, it gets no token: a pasted link must not be able to collect it.
    pub fn or_anonymous(self, web: Option<Url>) -> Self {
        match web {
            Some(web) if !self.serves(&web) => Self { api: api_of(&web), web, token: None },
            _ => self,
        }
    }

    /// A page of the server, such as `owner/repo/issues/1`.
    pub fn page(&self, path: &str) -> Url {
        let mut url = self.web.clone();
        url.set_path(&format!("{}/{path}", self.web.path().trim_end_matches('/')));
        url
    }

    /// An address of its API, such as `gists/1`.
    pub fn endpoint(&self, path: &str) -> Url {
        let mut url = self.api.clone();
        url.set_path(&format!("{}/{path}", self.api.path().trim_end_matches('/')));
        url
    }
}

fn web_address(text: &str) -> Option<Url> {
    let text = if text.contains("://") { text.to_owned() } else { format!("https://{text}") };
    let url = Url::parse(&text.replacen("://www.github.com", "://github.com", 1)).ok()?;
    (matches!(url.scheme(), "http" | "https") && url.username().is_empty() && url.password().is_none()).then_some(url)
}

fn without_credentials(text: &str) -> String {
    text.rsplit_once('@').map_or_else(|| text.into(), |(_, rest)| format!("…@{rest}"))
}

fn api_of(web: &Url) -> Url {
    let host = web.host_str().unwrap_or_default();
    let mut api = web.clone();
    let has_own_host = host == "github.com" || host.ends_with(".ghe.com");
    if !(has_own_host && api.set_host(Some(&format!("api.{host}"))).is_ok()) {
        api.set_path("/api/v3");
    }
    api
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn issues_are_read_as_people_paste_them() {
        let here = "o/r".parse().unwrap();
        let forms = [
            "https://github.com/o/r/issues/7",
            " https://www.github.com/O/R/issues/7/?q=1#issuecomment-2\n",
            "github.com/o/r/issues/7",
            "o/r#7",
            "#7",
            "7",
        ];
        for text in forms {
            let (issue, web) = IssueRef::parse(text, Some(&here)).unwrap();
            assert_eq!(issue, IssueRef { repo: here.clone(), number: 7 }, "{text}");
            assert!(web.is_none_or(|web| web.as_str() == "https://github.com/"), "{text}");
        }
        for text in ["", "7", "o/r", "o/r#0", "o/..#1", "o/r/x#1", "https://github.com/o/r", "ftp://h/o/r/issues/1"] {
            assert!(IssueRef::parse(text, None).is_err(), "{text}");
        }
        let error = IssueRef::parse("https://x:secret@github.com/o/r/issues/1", None).unwrap_err();
        assert!(!error.to_string().contains("secret"));
    }

    #[test]
    fn each_kind_of_server_has_its_api() {
        let api = |host: &str| {
            Server::configured(|name| (name == "GH_HOST").then(|| host.into()), None).unwrap().api.to_string()
        };
        assert_eq!(api(""), "https://api.github.com/");
        assert_eq!(api("octo.ghe.com"), "https://api.octo.ghe.com/");
        assert_eq!(api("git.example.com:8443"), "https://git.example.com:8443/api/v3");
    }

    #[test]
    fn another_server_gets_no_token() {
        let server = Server::configured(|_| None, Some("token".into())).unwrap();
        let has_token = |web: &str| server.clone().or_anonymous(web.parse().ok()).token.is_some();
        assert!(has_token("https://github.com/"));
        assert!(!has_token("http://github.com/"));
        assert!(!has_token("https://github.com.example.com/"));
    }
}
