//! The little that must be known of a Dockerfile before the engine builds it.

use std::collections::BTreeMap;

use parse_dockerfile::{AddInstruction, Command, CopyInstruction, Instruction, Source, parse_iter};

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
    /// Reads up to the first fault, which is for the engine to report.
    pub fn parse(text: &str) -> Self {
        let mut file = Self::default();
        let (mut folder, mut stage, mut stages_with_entrypoint) = ("/".to_owned(), None, Vec::new());
        // The stage's steps that write files, each with the folder that it runs in.
        let mut writers: Vec<String> = Vec::new();
        for instruction in parse_iter(text).into_iter().flatten().map_while(Result::ok) {
            match instruction {
                Instruction::From(from) => {
                    writers.clear();
                    stages_with_entrypoint.extend(stage.take().filter(|_| file.sets_entrypoint));
                    file.sets_entrypoint = stages_with_entrypoint.contains(&from.image.value.to_lowercase());
                    stage = from.as_.map(|(_, name)| name.value.to_lowercase());
                    (folder, file.plain_copy) = ("/".into(), None);
                }
                Instruction::Arg(arg) => {
                    for word in shlex::split(&arg.arguments.value).unwrap_or_default() {
                        let name = word.split('=').next().unwrap_or_default();
                        *file.arguments.entry(name.into()).or_default() |= word.contains('=');
                    }
                }
                Instruction::Entrypoint(_) => file.sets_entrypoint = true,
                Instruction::Workdir(workdir) => folder = joined(&folder, &workdir.arguments.value),
                Instruction::Copy(CopyInstruction { options, src, dest, .. })
                | Instruction::Add(AddInstruction { options, src, dest, .. }) => {
                    let is_whole =
                        matches!(&src[..], [Source::Path(only)] if matches!(unquoted(&only.value), "." | "./"));
                    if is_whole && options.iter().all(|option| option.name.value != "from") {
                        let copy = joined(&folder, &dest.value);
                        file.plain_copy = writers.iter().all(|step| !step.contains(&copy)).then_some(copy);
                    } else {
                        writers.push(format!("{folder} {}", dest.value));
                        file.plain_copy = None;
                    }
                }
                Instruction::Run(run) => {
                    let line: String = match run.arguments {
                        Command::Shell(line) => line.value.into(),
                        Command::Exec(words) => words.value.iter().map(|word| format!("{} ", word.value)).collect(),
                        _ => text.into(),
                    };
                    let documents: String = run.here_docs.iter().map(|document| &*document.value).collect();
                    writers.push(format!("{folder} {line} {documents}"));
                    file.plain_copy = None;
                }
                _ => {}
            }
        }
        file
    }
}

fn unquoted(path: &str) -> &str {
    path.trim_matches(['"', '\''])
}

fn joined(folder: &str, path: &str) -> String {
    let path = unquoted(path);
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
        assert_eq!(copy("FROM a\nRUN [\"mkdir\", \"/app\"]\nCOPY . /app"), None);
        assert_eq!(copy("FROM a\r\nWORKDIR \"/my app\"\r\nCOPY [\".\", \".\"]\r\n"), Some("/my app".into()));
    }

    #[test]
    fn only_instructions_count_and_a_fault_ends_the_reading() {
        let names = |text: &str| Dockerfile::parse(text).arguments.into_keys().collect::<Vec<_>>();
        assert_eq!(names("FROM a\nRUN <<END\nARG NOT\nEND\nARG OS"), ["OS"]);
        assert_eq!(names("# escape=`\nFROM a\nARG OS `\n VERSION"), ["OS", "VERSION"]);
        assert_eq!(names("FROM a\nARG OS\nNONSENSE\nARG VERSION"), ["OS"]);
    }
}
