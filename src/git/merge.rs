//! What merging one commit into another would give. Nothing is written to the repository.

use git2::{ErrorCode, Index, Oid, Signature, Time};

use super::{GitError, Repo};

pub enum Merged {
    /// A commit that only this view of the repository has.
    Clean(Repo, String),
    Conflicts(Vec<String>),
}

/// The commit at which two parted, unless history has none or is cut above it.
pub fn fork_of(repo: &Repo, base: &str, other: &str) -> Result<Option<String>, GitError> {
    let repository = repo.lock();
    // A shallow clone hides a commit's parents, but its text still names them.
    let header = String::from_utf8_lossy(repository.find_commit(other.parse()?)?.raw_header_bytes()).into_owned();
    if header.lines().any(|line| line.strip_prefix("parent ") == Some(base)) {
        return Ok(Some(base.into()));
    }
    match repository.merge_base(base.parse()?, other.parse()?) {
        Err(error) if error.code() == ErrorCode::NotFound => Ok(None),
        found => Ok(Some(found?.to_string())),
    }
}

pub fn merge(repo: &Repo, [fork, base, other]: [&str; 3]) -> Result<Merged, GitError> {
    repo.fetch_differences(fork, base)?;
    repo.fetch_differences(fork, other)?;
    let view = repo.apart()?;
    let repository = view.lock();
    repository.odb()?.add_new_mempack_backend(i32::MAX)?;
    // The work tree's index has no say in it, and may be of a kind that libgit2 cannot read.
    repository.set_index(&mut Index::new()?)?;
    let find = |commit: &str| repository.find_commit(commit.parse::<Oid>()?);
    let (base, other) = (find(base)?, find(other)?);
    let mut index = repository.merge_commits(&base, &other, None)?;
    if index.has_conflicts() {
        let entries = index.conflicts()?.flatten().filter_map(|one| one.our.or(one.their).or(one.ancestor));
        return Ok(Merged::Conflicts(entries.map(|entry| String::from_utf8_lossy(&entry.path).into()).collect()));
    }
    let tree = repository.find_tree(index.write_tree_to(&repository)?)?;
    let author = Signature::new("ReproForge", "reproforge@invalid", &Time::new(other.time().seconds(), 0))?;
    let commit = repository.commit(None, &author, &author, "Merge", &tree, &[&base, &other])?;
    Ok(Merged::Clean(view.clone(), commit.to_string()))
}

#[cfg(test)]
mod tests {
    use super::*;
    use crate::git::testing::Scratch;

    #[test]
    fn a_merge_keeps_what_the_base_did_since_the_fork_and_leaves_no_trace() {
        let scratch = Scratch::new();
        let fork = scratch.commit(&[("a", "1\n2\n3\n4\n5\n"), ("b", "1")]);
        let base = scratch.commit(&[("a", "bug\n2\n3\n4\n5\n"), ("b", "2")]);
        scratch.git(&["checkout", "-q", &fork]);
        let side = scratch.commit(&[("a", "1\n2\n3\n4\nend\n")]);
        let clashing = scratch.commit(&[("b", "3")]);
        let (repo, objects) = (scratch.repo(), scratch.git(&["count-objects"]));

        assert_eq!(fork_of(&repo, &base, &side).unwrap(), Some(fork.clone()));
        let Merged::Clean(view, commit) = merge(&repo, [&fork, &base, &side]).unwrap() else { panic!("a conflict") };
        let files = view.files_at(&commit, 10, true).unwrap().files;
        assert_eq!(files[0].2.read().unwrap(), b"bug\n2\n3\n4\nend\n");
        assert_eq!(scratch.git(&["count-objects"]), objects);
        assert!(matches!(merge(&repo, [&fork, &base, &clashing]).unwrap(), Merged::Conflicts(paths) if paths == ["b"]));
    }
}
