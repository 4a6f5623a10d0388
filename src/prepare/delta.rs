//! What turns the files of one tree into those of another.

use std::collections::BTreeSet;
use std::path::Path;

use crate::config::{Step, quote};
use crate::git::{FileMode, FileVersion};
use crate::workspace::{Mark, Marks};

/// Its paths go into one shell line, of which Linux takes 128 KiB.
const MAX_LINE_BYTES: usize = 64 << 10;

#[derive(Debug, Default, PartialEq, Eq)]
pub struct Delta {
    /// New and changed files.
    pub sent: Vec<String>,
    pub sent_bytes: u64,
    gone: Vec<String>,
    /// Those of `sent` that had another mode, such as a link's.
    retyped: Vec<String>,
}

impl Delta {
    /// `None` where sending files cannot do it, as when a link has become a folder and they would be written through it.
    pub fn between(from: &Marks, to: &Marks) -> Option<Self> {
        let sent: Vec<String> =
            to.iter().filter(|(path, mark)| from.get(*path) != Some(mark)).map(|(path, _)| path.clone()).collect();
        let gone: Vec<String> = from.keys().filter(|path| !to.contains_key(*path)).cloned().collect();
        let lies_under = |path: &String, files: &Marks| folders_of(path).any(|folder| files.contains_key(folder));
        let changes_kind =
            sent.iter().any(|path| lies_under(path, from)) || gone.iter().any(|path| lies_under(path, to));
        let paths = || sent.iter().chain(&gone);
        let can_be_named = paths().all(|path| !path.contains(char::REPLACEMENT_CHARACTER))
            && paths().map(|path| word(path).len() + 1).sum::<usize>() <= MAX_LINE_BYTES;
        let sent_bytes = sent.iter().map(|path| to[path].size).sum();
        let is_retyped = |path: &&String| from.get(*path).is_some_and(|Mark { mode, .. }| *mode != to[*path].mode);
        let retyped = sent.iter().filter(is_retyped).cloned().collect();
        (can_be_named && !changes_kind).then_some(Self { sent, sent_bytes, gone, retyped })
    }

    /// All of it as shell code, with the content of each `sent` file. `None` if one is a link or no text.
    ///
    /// A changed file is not compiled, since what is compiled of it knows that it is stale.
    pub fn script(&self, files: Vec<FileVersion>, precompile: Option<&str>) -> Option<String> {
        let removal = Self { gone: self.gone.clone(), ..Self::default() }.steps(precompile.unwrap_or(":"));
        let mut lines: Vec<String> = removal.into_iter().map(|step| format!("({})", step.line)).collect();
        lines.extend(self.retyped.iter().map(|path| format!("rm {}", word(path))));
        let folders: BTreeSet<&str> = self.sent.iter().filter_map(|path| folders_of(path).next()).collect();
        lines.extend(folders.into_iter().map(word).map(|folder| format!("[ -d {folder} ] || mkdir -p {folder}")));
        for (path, FileVersion { mode, content }) in self.sent.iter().zip(files) {
            let text = String::from_utf8(content).ok().filter(|text| !text.contains('\0') && mode != FileMode::Link)?;
            lines.push(format!("printf %s {} >{}", quote(&text), word(path)));
            lines.extend((mode == FileMode::Executable).then(|| format!("chmod +x {}", word(path))));
        }
        Some(lines.join("\n"))
    }

    /// What follows the upload. `precompile` is the language's command, which also removes what a file has left.
    pub fn steps(&self, precompile: &str) -> Vec<Step> {
        let words = |paths: &mut dyn Iterator<Item = &str>| paths.map(word).collect::<Vec<_>>().join(" ");
        let (gone, sent) = (self.gone.iter().map(String::as_str), self.sent.iter().map(String::as_str));
        let folders: BTreeSet<&str> = self.gone.iter().filter_map(|path| folders_of(path).next()).collect();
        let steps = [
            ("rm -f", words(&mut gone.clone()), "", "remove the files that this tree lacks"),
            (precompile, words(&mut sent.chain(gone)), "", "compile the files that differ"),
            // An empty folder would still be a package to Python.
            (
                "rmdir -p",
                words(&mut folders.into_iter()),
                " 2>/dev/null || :",
                "remove the folders that this tree lacks",
            ),
        ];
        let needed = steps.into_iter().filter(|(_, paths, ..)| !paths.is_empty());
        needed
            .map(|(command, paths, end, purpose)| Step::new(format!("{command} {paths}{end}")).purpose(purpose))
            .collect()
    }
}

/// No name passes for an option.
fn word(path: &str) -> String {
    quote(&format!("./{path}"))
}

/// Innermost first.
fn folders_of(path: &str) -> impl Iterator<Item = &str> {
    Path::new(path).ancestors().skip(1).filter_map(Path::to_str).filter(|folder| !folder.is_empty())
}

#[cfg(test)]
mod tests {
    use super::*;

    fn between(from: &[(&str, &str)], to: &[(&str, &str)]) -> Option<Delta> {
        let mark = |id: &str| Mark { mode: FileMode::Plain as u32, id: id.into(), size: 10 };
        let marks = |files: &[(&str, &str)]| files.iter().map(|&(path, id)| (path.into(), mark(id))).collect();
        Delta::between(&marks(from), &marks(to))
    }

    #[test]
    fn only_what_differs_is_sent_removed_and_compiled() {
        let from = [("same", "1"), ("edited", "1"), ("a/b/-rf *", "1")];
        let delta = between(&from, &[("same", "1"), ("edited", "2"), ("new", "1")]).unwrap();
        assert_eq!(delta.sent_bytes, 20);
        let lines: Vec<String> = delta.steps("cc").into_iter().map(|step| step.line).collect();
        assert_eq!(
            lines,
            ["rm -f './a/b/-rf *'", "cc ./edited ./new './a/b/-rf *'", "rmdir -p ./a/b 2>/dev/null || :"]
        );
        assert_eq!(between(&from, &from).unwrap().steps("cc"), []);
    }

    #[test]
    fn a_file_that_becomes_a_folder_or_has_no_name_in_text_needs_the_whole_tree() {
        let (file, folder) = ([("a", "1")], [("a/b/c", "1")]);
        assert_eq!((between(&file, &folder), between(&folder, &file)), (None, None));
        assert_eq!(between(&[("caf\u{fffd}", "1")], &file), None);
        assert_eq!(between(&[(&"long".repeat(20_000), "1")], &file), None);
    }
}
