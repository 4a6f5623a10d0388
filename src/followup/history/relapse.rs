//! A bug can come, go and come again, and a bisection finds any one of those changes. This picks the later commits at
//! which the change that it found is most likely to have been undone.

use std::collections::{BTreeSet, HashSet};

use crate::git::history::Graph;
use crate::git::{Blob, GitError, Repo};
use crate::search::bisect::versions::thinned;

const MOST_FILES: usize = 30;
/// Of each kind.
const MOST_SUSPECTS: usize = 12;

/// Commits after `found` and before the graph's last: the likeliest first, and of those the newest. `stack` has the
/// files in which the failure arises.
pub fn suspects(
    repo: &Repo,
    graph: &Graph,
    found: usize,
    stack: &[&String],
    releases: &HashSet<&String>,
) -> Result<Vec<String>, GitError> {
    let (commits, head) = (&graph.commits, graph.commits.len() - 1);
    let Some(&parent) = graph.parents[found].first().filter(|_| found < head) else { return Ok(Vec::new()) };
    let mut follows = vec![false; commits.len()];
    for at in found + 1..head {
        follows[at] = graph.parents[at].iter().any(|&parent| parent == found || follows[parent]);
    }
    let later: Vec<usize> = (0..head).rev().filter(|&at| follows[at]).collect();

    let blob = |at: usize, path: &str| repo.blob_at(&commits[at], path);
    let touches = |at: usize, path: &str| {
        let id = |at: usize| blob(at, path).as_ref().map(Blob::id);
        graph.parents[at].iter().all(|&parent| id(parent) != id(at))
    };
    let lines = |at: usize, path: &str| -> BTreeSet<String> {
        let content = blob(at, path).and_then(|blob| blob.read().ok()).unwrap_or_default();
        String::from_utf8_lossy(&content).lines().map(|line| line.trim().into()).collect()
    };
    let mut changed = repo.differing_paths(&commits[parent], &commits[found])?;
    changed.truncate(MOST_FILES);

    // A line that it added is there today, and was gone in between.
    let kept = |path: &String| &(&lines(found, path) - &lines(parent, path)) & &lines(head, path);
    let added: Vec<(&String, BTreeSet<String>)> = changed.iter().map(|path| (path, kept(path))).collect();
    let undoes = |at: usize| {
        added.iter().any(|(path, added)| !added.is_empty() && touches(at, path) && !added.is_subset(&lines(at, path)))
    };
    let is_on_stack = changed.iter().any(|path| stack.contains(&path));
    let concerned: Vec<&String> = stack.iter().copied().chain(changed.iter().filter(|_| !is_on_stack)).collect();
    let kinds: [&dyn Fn(usize) -> bool; 3] =
        [&undoes, &|at| concerned.iter().any(|path| touches(at, path)), &|at| releases.contains(&commits[at])];
    let of_kind = |is_one: &&dyn Fn(usize) -> bool| {
        thinned(later.iter().copied().filter(|&at| is_one(at)).collect()).into_iter().take(MOST_SUSPECTS)
    };
    let mut seen = HashSet::new();
    Ok(kinds.iter().flat_map(of_kind).filter(|&at| seen.insert(at)).map(|at| commits[at].clone()).collect())
}

#[cfg(test)]
mod tests {
    use super::*;
    use crate::git::testing::Scratch;

    #[test]
    fn a_commit_that_took_the_guilty_line_out_comes_first_and_one_that_is_beside_the_point_never() {
        let scratch = Scratch::new();
        let changes =
            [("a", "good"), ("a", "bad"), ("docs", "1"), ("a", "good"), ("docs", "2"), ("a", "bad"), ("b", "1")];
        let commits = changes.map(|change| scratch.commit(&[change]));
        let (repo, head) = (scratch.repo(), scratch.commit(&[]));
        let graph = repo.graph(&commits[0], &head).unwrap();
        let found = suspects(&repo, &graph, 1, &[&"a".into(), &"b".into()], &HashSet::from([&commits[4]])).unwrap();
        assert_eq!(found, [3, 6, 5, 4].map(|at| commits[at].clone()));
    }
}
