//! Tags, ancestry and ranges of commits.

use std::collections::HashMap;

use git2::{Oid, Sort};

use super::{GitError, Repo};
use crate::search::bisect::versions::Tag;

/// The commits from an old one to a new one, which is the last. Parents come before their children.
pub struct Graph {
    pub commits: Vec<String>,
    pub parents: Vec<Vec<usize>>,
    pub old: usize,
}

impl Repo {
    pub fn is_shallow(&self) -> bool {
        self.lock().is_shallow()
    }

    /// The commits below which a shallow clone is cut, as git lists them.
    pub fn shallow_ends(&self) -> String {
        std::fs::read_to_string(self.lock().commondir().join("shallow")).unwrap_or_default()
    }

    pub fn tags(&self) -> Result<Vec<Tag>, GitError> {
        let repository = self.lock();
        let tag = |reference: git2::Reference| {
            let name = String::from_utf8_lossy(reference.shorthand_bytes()).into_owned();
            Some(Tag { name, commit: reference.peel_to_commit().ok()?.id().to_string() })
        };
        Ok(repository.references_glob("refs/tags/*")?.flatten().filter_map(tag).collect())
    }

    /// The first line of a commit's message.
    pub fn subject(&self, commit: &str) -> Result<String, GitError> {
        let repository = self.lock();
        let commit = repository.find_commit(commit.parse()?)?;
        Ok(String::from_utf8_lossy(commit.summary_bytes().unwrap_or_default()).into_owned())
    }

    /// The project's files that differ between two commits.
    pub fn differing_paths(&self, old: &str, new: &str) -> Result<Vec<String>, GitError> {
        let repository = self.lock();
        let (old, new) = (self.root_of(&repository, old)?, self.root_of(&repository, new)?);
        let diff = repository.diff_tree_to_tree(Some(&old), Some(&new), None)?;
        let paths = diff.deltas().filter_map(|delta| delta.new_file().path()?.strip_prefix(&self.prefix).ok());
        Ok(paths.map(|path| path.to_string_lossy().into()).collect())
    }

    /// A commit is its own ancestor.
    pub fn is_ancestor(&self, ancestor: &str, of: &str) -> Result<bool, GitError> {
        Ok(ancestor == of || self.lock().graph_descendant_of(of.parse()?, ancestor.parse()?)?)
    }

    /// The commits before this one, children first: all of them, or the line of first parents.
    pub fn ancestors(&self, commit: &str, first_parents: bool) -> Result<Vec<String>, GitError> {
        let repository = self.lock();
        let mut walk = repository.revwalk()?;
        walk.set_sorting(Sort::TOPOLOGICAL | Sort::TIME)?;
        walk.push(commit.parse()?)?;
        if first_parents {
            walk.simplify_first_parent()?;
        }
        walk.skip(1).map(|id| Ok(id?.to_string())).collect()
    }

    /// `old..new`, with `old` and the earlier commits at which branches of that range forked. Those stand as the
    /// parents of `old`, which keeps their ancestry without the history in between.
    pub fn graph(&self, old: &str, new: &str) -> Result<Graph, GitError> {
        let (repository, old): (_, Oid) = (self.lock(), old.parse()?);
        let mut walk = repository.revwalk()?;
        walk.set_sorting(Sort::TOPOLOGICAL | Sort::REVERSE)?;
        walk.push(new.parse()?)?;
        walk.hide(old)?;
        let range = walk.collect::<Result<Vec<Oid>, _>>()?;
        let mut parents: HashMap<Oid, Vec<Oid>> = HashMap::new();
        for &id in &range {
            parents.insert(id, repository.find_commit(id)?.parent_ids().collect());
        }
        let mut forks: Vec<Oid> =
            parents.values().flatten().copied().filter(|id| *id != old && !parents.contains_key(id)).collect();
        forks.sort();
        forks.dedup();
        parents.insert(old, forks.clone());

        let ids = [forks, vec![old], range].concat();
        let index: HashMap<Oid, usize> = ids.iter().copied().zip(0..).collect();
        let parents_of = |id| parents.get(id).into_iter().flatten().map(|parent| index[parent]).collect();
        Ok(Graph {
            commits: ids.iter().map(Oid::to_string).collect(),
            parents: ids.iter().map(parents_of).collect(),
            old: index[&old],
        })
    }
}

#[cfg(test)]
mod tests {
    use super::*;
    use crate::git::testing::Scratch;

    #[test]
    fn a_range_holds_the_commit_at_which_an_earlier_branch_forked() {
        let scratch = Scratch::new();
        let first = scratch.commit(&[]);
        let fork = scratch.commit(&[("a", "1")]);
        let old = scratch.commit(&[("a", "2")]);
        scratch.git(&["tag", "-a", "-m", "A release", "lib/v1.0"]);
        scratch.git(&["checkout", "-q", "-b", "side", &fork]);
        let side = scratch.commit(&[("b", "1")]);
        scratch.git(&["checkout", "-q", "main"]);
        scratch.git(&["merge", "-q", "-m", "Join\n\nMore words.", "side"]);
        let repo = scratch.repo();
        let merge = repo.resolve("HEAD").unwrap();

        let graph = repo.graph(&old, &merge).unwrap();
        assert_eq!(graph.commits, [&*fork, &old, &side, &merge]);
        assert_eq!((graph.old, graph.parents), (1, vec![vec![], vec![0], vec![0], vec![1, 2]]));
        assert_eq!(repo.ancestors(&merge, true).unwrap(), [&*old, &fork, &first]);
        assert!(repo.is_ancestor(&side, &merge).unwrap() && !repo.is_ancestor(&side, &old).unwrap());
        assert_eq!(repo.tags().unwrap(), [Tag { name: "lib/v1.0".into(), commit: old }]);
        assert_eq!(repo.subject(&merge).unwrap(), "Join");
    }
}
