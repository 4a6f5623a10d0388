//! The built image's `ENTRYPOINT`, as the reproducer of a run that has no other.

use super::reproducer::Reproducer;
use crate::config::{Step, quote};
use crate::language::{Files, WORKSPACE, any_has};
use crate::prepare::Bake;
use crate::report::ReproducerOrigin;
use crate::sandbox::ImageDefaults;
use crate::verdict::{Claim, Failure, Origin};

/// With no script, these read the closed stdin and exit with 0, which would pass for an absent bug.
const PROMPTS: [&str; 5] = ["sh", "bash", "ash", "zsh", "irb"];

/// Whether the `ENTRYPOINT` goes before these. The project's tests give way to one that the Dockerfile itself sets.
pub fn may_replace(bake: &Bake, planned: Option<&Reproducer>) -> bool {
    planned.is_none_or(|other| other.origin == ReproducerOrigin::ProjectTests && bake.file.sets_entrypoint)
}

/// With a note if it runs outside the checkout.
pub fn entrypoint(bake: &Bake, image: &ImageDefaults, claim: Claim) -> Option<(Reproducer, Option<String>)> {
    let words = [image.entrypoint.as_slice(), &image.command].concat();
    let last = words.iter().rfind(|word| !word.starts_with('-'))?.rsplit('/').next().unwrap_or_default();
    let is_wrapper =
        !bake.file.sets_entrypoint && (last.contains("entrypoint") || last.contains("init") || last == "tini");
    if image.entrypoint.is_empty() || PROMPTS.contains(&last) || any_has(|one| one.prompts, last) || is_wrapper {
        return None;
    }
    // The workspace stands in for a plain copy of the project, so that follow-ups can change its files.
    let copy = bake.file.plain_copy.as_deref().filter(|copy| *copy != "/");
    let moved = |text: &str| copy.map_or(text.to_owned(), |copy| in_workspace(text, copy));
    let line = match words.as_slice() {
        [shell, flag, line] if shell == "/bin/sh" && flag == "-c" => moved(line),
        _ => words.iter().map(|word| quote(&moved(word))).collect::<Vec<_>>().join(" "),
    };
    let folder = Some(moved(&image.folder)).filter(|folder| !["", "/", WORKSPACE].contains(&folder.as_str()));
    let note = folder.as_ref().filter(|folder| !folder.starts_with(WORKSPACE)).map(|folder| {
        format!(
            "The ENTRYPOINT ran in {folder}, on the image's own files. A fix check or a bisection changes only the \
             checkout in {WORKSPACE}, and does not build the image again."
        )
    });
    let line = folder.map_or(line.clone(), |folder| format!("cd {} && {line}", quote(&folder)));
    let place = format!("the ENTRYPOINT of {}", bake.path);
    Some((Reproducer::shell(ReproducerOrigin::Entrypoint, &place, vec![Step::new(line)], claim), note))
}

fn in_workspace(text: &str, copy: &str) -> String {
    let word = |word: &str| match word.strip_prefix(copy) {
        Some(rest) if rest.is_empty() || rest.starts_with('/') => format!("{WORKSPACE}{rest}"),
        _ => word.to_owned(),
    };
    text.split(' ').map(word).collect::<Vec<_>>().join(" ")
}

/// Counts the frames in the image's own copy of the project, which lies in its working `folder`, as the project's.
pub fn locate_in_copy(failures: &mut [Failure], folder: &str, files: &dyn Files) {
    let folder = format!("{}/", folder.trim_end_matches('/'));
    for frame in failures.iter_mut().flat_map(|failure| &mut failure.frames) {
        if let Some(path) =
            frame.file.trim_start_matches("file://").strip_prefix(&folder).filter(|path| files.has(path))
        {
            (frame.file, frame.origin) = (path.to_owned(), Origin::Project);
        }
    }
}

#[cfg(test)]
mod tests {
    use super::*;
    use crate::investigate::Body;

    fn line(dockerfile: &str, entrypoint: &[&str], command: &[&str], folder: &str) -> Option<String> {
        let owned = |words: &[&str]| words.iter().map(|&word| word.into()).collect();
        let image = ImageDefaults {
            entrypoint: owned(entrypoint),
            command: owned(command),
            folder: folder.into(),
            ..ImageDefaults::default()
        };
        let (reproducer, _) =
            super::entrypoint(&Bake::new("Dockerfile", dockerfile, None), &image, Claim::CommandFails)?;
        let Body::Shell(steps) = reproducer.body else { return None };
        Some(steps[0].line.clone())
    }

    #[test]
    fn it_runs_on_the_checkout_unless_the_build_changed_its_copy() {
        let (plain, changed) = ("FROM a\nCOPY . /app\nENTRYPOINT x", "FROM a\nCOPY . /app\nRUN make\nENTRYPOINT x");
        assert_eq!(
            line(plain, &["node", "/app/a.js"], &["a b", "/apple"], "/app").unwrap(),
            "node /workspace/a.js 'a b' /apple"
        );
        assert_eq!(line(changed, &["node", "/app/a.js"], &[], "/app").unwrap(), "cd /app && node /app/a.js");
        assert_eq!(line(changed, &["/bin/sh", "-c", "make && ./a"], &[], "").unwrap(), "make && ./a");
    }

    #[test]
    fn a_prompt_or_a_base_images_wrapper_is_no_reproducer() {
        assert_eq!(line("FROM node", &["docker-entrypoint.sh"], &["node"], ""), None);
        assert_eq!(line("FROM a", &["/sbin/tini", "--"], &[], ""), None);
        assert_eq!(line("FROM a\nENTRYPOINT x", &["/bin/bash", "-l"], &[], ""), None);
        assert_eq!(line("FROM a", &[], &["make"], ""), None);
        assert_eq!(line("FROM a\nENTRYPOINT x", &["/entrypoint.sh"], &[], "").unwrap(), "/entrypoint.sh");
    }
}
