//! Keeps a reproducer the same, byte for byte, on every tree that it is tried on.

mod names;
mod roles;
#[cfg(test)]
mod tests;

use super::checkout::Checkout;
use super::error::Halt;
use super::lab::Lab;
use super::reproducer::{Body, Reproducer};
use super::setup::Prepared;
use crate::config::quote;
use crate::git::{FileMode, FileVersion};
use crate::language::TextFile;
use crate::workspace::Tree;
pub(super) use names::Named;
pub(super) use roles::{Roles, is_start_up_hook};

/// Inputs travel in each attempt's script.
const MAX_INPUT_BYTES: usize = 512 << 10;
const MAX_INPUTS: usize = 200;

pub(super) struct Frozen {
    /// Its inputs hold the frozen text files. Links, binary files and very large ones need [`Frozen::laid_over`].
    pub reproducer: Reproducer,
    /// The report's own files, and those of the checkout that belong to the reproducer.
    pub paths: Vec<String>,
}

impl Lab<'_> {
    pub fn frozen(&self, prepared: &Prepared, reproducer: &Reproducer) -> Result<Frozen, Halt> {
        Frozen::new(&prepared.checkout.tree, reproducer)
    }
}

impl Frozen {
    fn new(tree: &Tree, reproducer: &Reproducer) -> Result<Self, Halt> {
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

    /// Another checkout with the frozen files as they are in `base`. Its build then sees them, and their frames count
    /// in a fingerprint as they did in `base`.
    pub fn laid_over(&self, base: &Checkout, other: Checkout) -> Result<Checkout, Halt> {
        Ok(other.with_tree(other.tree.with_files_of(&base.tree, &self.paths)?))
    }
}

impl Checkout {
    pub fn with_tree(&self, tree: Tree) -> Self {
        let (key, revision, describe) = (tree.key(), self.revision.clone(), self.describe.clone());
        Self { dirty: self.dirty || key != self.key, tree, key, revision, describe }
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
