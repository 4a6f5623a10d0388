//! The little that must be known of a Dockerfile before the engine builds it.

use std::collections::BTreeMap;

#[derive(Debug, Default, PartialEq, Eq)]
pub struct Dockerfile {
    /// Each `ARG`, and whether it has a default.
    pub arguments: BTreeMap<String, bool>,
    /// Whether it sets one itself. A base image's is more often a wrapper than a reproducer.
    pub sets_entrypoint: bool,
    /// Where the last stage puts the whole project, if no other step is seen to put anything there.
    pub plain_copy: Option<String>,
}

impl Dockerfile {
    pub fn parse(text: &str) -> Self {
        let mut file = Self::default();
        let (mut folder, mut stage, mut stages_with_entrypoint) = ("/".to_owned(), None, Vec::new());
        // The stage's steps that write files, each with the folder that it runs in.
        let mut writers: Vec<String> = Vec::new();
        for line in instructions(text) {
            let (verb, rest) = line.split_once(char::is_whitespace).unwrap_or((&line, ""));
            let words: Vec<String> = serde_json::from_str(rest).ok().or_else(|| shlex::split(rest)).unwrap_or_default();
            let words: Vec<&str> = words.iter().map(String::as_str).filter(|word| !word.starts_with("--")).collect();
            match (verb.to_uppercase().as_str(), words.as_slice()) {
                ("FROM", [base, rest @ ..]) => {
                    writers.clear();
                    stages_with_entrypoint.extend(stage.take().filter(|_| file.sets_entrypoint));
                    file.sets_entrypoint = stages_with_entrypoint.contains(&base.to_lowercase());
                    (stage, folder, file.plain_copy) = (rest.last().map(|name| name.to_lowercase()), "/".into(), None);
                }
                ("ARG", all) => {
                    for word in all {
                        let name = word.split('=').next().unwrap_or_default();
                        *file.arguments.entry(name.into()).or_default() |= word.contains('=');
                    }
                }
                ("ENTRYPOINT", _) => file.sets_entrypoint = true,
                ("WORKDIR", [path]) => folder = joined(&folder, path),
                ("COPY" | "ADD", ["." | "./", path]) if !rest.contains("--from") => {
                    let copy = joined(&folder, path);
                    file.plain_copy = writers.iter().all(|step| !step.contains(&copy)).then_some(copy);
                }
                ("RUN" | "COPY" | "ADD", _) => {
                    writers.push(format!("{folder} {rest}"));
                    file.plain_copy = None;
                }
                _ => {}
            }
        }
        file
    }
}

/// Without comments, and with continued lines joined.
fn instructions(text: &str) -> Vec<String> {
    let lines = text.trim_start_matches('\u{feff}').lines().map(str::trim);
    let lines: Vec<&str> = lines.filter(|line| !line.is_empty() && !line.starts_with('#')).collect();
    lines.join("\n").replace("\\\n", " ").lines().map(Into::into).collect()
}

fn joined(folder: &str, path: &str) -> String {
    let start = if path.starts_with('/') { "" } else { folder };
    let parts: Vec<&str> = start.split('/').chain(path.split('/')).filter(|part| !["", "."].contains(part)).collect();
    format!("/{}", parts.join("/"))
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn arguments_are_found_however_the_file_was_saved() {
        let text = "\u{feff}arg OS=debian\r\n# ARG NOT\r\nFROM a\r\nARG OS\r\n  ARG VERSION \\\r\n# why\r\n  RUNTIME=\"\"\r\nRUN echo \\\r\n ARG NOR\r\n";
        let arguments = [("OS".into(), true), ("RUNTIME".into(), true), ("VERSION".into(), false)].into();
        assert_eq!(Dockerfile::parse(text).arguments, arguments);
    }

    #[test]
    fn only_the_last_stage_and_those_it_starts_from_count() {
        let sets = |text: &str| Dockerfile::parse(text).sets_entrypoint;
        assert!(sets("FROM a AS Base\nENTRYPOINT [\"x\"]\nFROM b\nFROM base"));
        assert!(!sets("FROM a AS base\nENTRYPOINT x\nFROM b"));

        let copy = |text: &str| Dockerfile::parse(text).plain_copy;
        assert_eq!(copy("FROM a\nRUN b\nWORKDIR /srv\nCOPY --chown=1 . app/\nENV A=1"), Some("/srv/app".into()));
        assert_eq!(copy("FROM a\nCOPY . /app\nRUN make"), None);
        assert_eq!(copy("FROM a\nWORKDIR /app\nRUN npm ci\nCOPY . ."), None);
        assert_eq!(copy("FROM a\nCOPY --from=b . /app"), None);
    }
}
