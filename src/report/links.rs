//! The addresses that a page links to. A remote or a path may be a stranger's, so each is parsed and put together anew.

use url::Url;

use super::Report;

/// The address, if it is that of a web page.
pub fn web(address: &str) -> Option<String> {
    Url::parse(address).ok().filter(is_web).map(Into::into)
}

fn is_web(url: &Url) -> bool {
    ["http", "https"].contains(&url.scheme()) && url.username().is_empty() && url.password().is_none()
}

/// The pages of a repository, laid out as on GitHub.
pub struct Pages(Option<Url>);

impl Pages {
    pub fn of(report: &Report) -> Self {
        Self::at(report.project.remote.as_deref())
    }

    pub fn at(remote: Option<&str>) -> Self {
        let url = remote.and_then(|remote| Url::parse(remote.trim_end_matches('/').trim_end_matches(".git")).ok());
        Self(url.filter(is_web))
    }

    pub fn commit(&self, id: &str) -> Option<String> {
        self.below(["commit", id])
    }

    pub fn pull_request(&self, number: u64) -> Option<String> {
        self.below(["pull", &number.to_string()])
    }

    pub fn release(&self, tag: &str) -> Option<String> {
        self.below(["releases", "tag"].into_iter().chain(tag.split('/')))
    }

    /// `path` is from the root of the repository.
    pub fn line(&self, commit: &str, path: &str, line: Option<u32>) -> Option<String> {
        let file = self.below(["blob", commit].into_iter().chain(path.split('/')))?;
        Some(line.map_or(file.clone(), |line| format!("{file}#L{line}")))
    }

    fn below<'a>(&self, parts: impl IntoIterator<Item = &'a str>) -> Option<String> {
        let mut url = self.0.clone()?;
        url.set_query(None);
        url.set_fragment(None);
        url.path_segments_mut().ok()?.pop_if_empty().extend(parts);
        Some(url.into())
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn a_link_leads_to_the_repository_or_nowhere() {
        let line = |remote, path| Pages::at(Some(remote)).line("abc", path, Some(3));
        let wanted = "https://example.com/o/r/blob/abc/a%20b/%23%22%3F.py#L3";
        assert_eq!(line("https://example.com/o/r.git/", "../../a b/#\"?.py").as_deref(), Some(wanted));
        for remote in ["javascript:alert(1)//", "data:text/html,a", "file:///o/r", "https://me:key@example.com/o/r", ""]
        {
            assert_eq!((line(remote, "a"), web(remote)), (None, None), "{remote}");
        }
    }
}
