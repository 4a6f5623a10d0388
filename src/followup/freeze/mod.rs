//! Keeps a reproducer the same, byte for byte, on every tree that it is tried on.

mod names;
mod roles;
#[cfg(test)]
mod tests;

use crate::config::quote;
use crate::git::{FileMode, FileVersion};
use crate::investigate::{Body, Reproducer};
use crate::language::TextFile;
use crate::request::Halt;
use crate::workspace::Tree;
pub use names::Named;
pub use roles::Roles;

/// Inputs travel in each attempt's script.
const MAX_INPUT_BYTES: usize = 512 << 10;
const MAX_INPUTS: usize = 200;

pub struct Frozen {
    /// Its inputs hold the frozen text files. Links, binary files and very large ones must be laid over the tree.
    pub reproducer: Reproducer,
    /// The report's own files, and those of the checkout that belong to the reproducer.
    pub paths: Vec<String>,
}

impl Frozen {
    pub fn new(tree: &Tree, reproducer: &Reproducer) -> Result<Self, Halt> {
        let named = Named::by(reproducer, &Roles::new(tree));
        let mut reproducer = reproducer.clone();
        let mut paths: Vec<String> = reproducer.inputs.iter().map(|input| input.path.clone()).collect();
        let mut room = MAX_INPUT_BYTES;
        for path in named.frozen {
            let Some(FileVersion { mode, content }) = tree.version(&path)? else { continue };
            let fits = mode != FileMode::Link && content.len() <= room && reproducer.inputs.len() < MAX_INPUTS;
            if let Some(text) = String::from_utf8(content).ok().filter(|text| fits && !text.contains('\0')) {
                room -= text.len();
                reproducer.inputs.push(TextFile { path: path.clone(), text });
                if mode == FileMode::Executable {
                    keep_executable(&mut reproducer.body, &path);
                }
            }
            paths.push(path);
        }
        paths.sort();
        Ok(Self { reproducer, paths })
    }
}

/// An input has no mode of its own, so a script that a tree lacks would not start there.
fn keep_executable(body: &mut Body, path: &str) {
    let Body::Shell(steps) = body else { return };
    let prefix = format!("chmod +x {}; ", quote(&format!("./{path}")));
    let starts_it = |command: &Vec<String>| {
        let program = command.iter().find(|word| !word.contains('='));
        program.is_some_and(|word| word.contains('/') && path.ends_with(word.trim_start_matches("./")))
    };
    for step in steps {
        if !step.line.contains(&prefix) && names::commands(&step.line).iter().any(starts_it) {
            step.line.insert_str(0, &prefix);
        }
    }
}
