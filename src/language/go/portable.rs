//! A Go project in a kit.

use super::program::BINARY;
use super::{detect, setup};
use crate::language::portable::words;
use crate::language::{Files, Portable, PortableRequest, REPRODUCER_DIR};

pub fn plan(files: &dyn Files, request: &PortableRequest) -> Portable {
    let mut lines = vec![r#"export GOBIN="$kit/bin""#.to_owned()];
    if !request.setup.configured {
        let modules = detect::modules(files);
        lines.push("[ -f go.mod ] || [ -f go.work ] || { go mod init local/project && go mod tidy; } || return".into());
        lines.push("[ -f vendor/modules.txt ] || go mod download || echo 'Going on without some modules.'".into());
        let is_own =
            |package: &str| modules.iter().any(|module| package.starts_with(detect::unversioned(&module.path)));
        let reported =
            request.setup.installs.packages.iter().filter(|package| setup::is_plain(package) && !is_own(package));
        let reported = words(reported.map(String::as_str));
        lines.extend((!reported.is_empty()).then(|| format!("go get {reported} || echo 'Going on without them.'")));
        if !request.setup.configured_build {
            let patterns = if modules.is_empty() { "./...".into() } else { detect::patterns(&modules) };
            lines.push(format!("go install {patterns} || echo 'Some packages do not compile.'"));
        }
    }
    Portable {
        setup: lines,
        moved: Some((BINARY.into(), format!("{REPRODUCER_DIR}/snippet"))),
        end_mark: "^end$",
        hang_mark: "^hang$",
        ..Portable::default()
    }
}
