//! The one way in which a tree's files reach the engine.
//!
//! Docker 24 to 29.5.0 unpacks a compressed upload with a program from inside the container, as the host's root
//! (CVE-2026-41567). It tells compression from the first bytes, which in a tar are a file's name. And a running
//! container can race an upload (CVE-2026-41568, CVE-2026-42306).

use std::fs::File;
use std::io::{self, Cursor, Read};
use std::path::Path;

use bollard::models::ContainerCreateBody;
use bollard::query_parameters::UploadToContainerOptionsBuilder;
use bytes::Bytes;
use flate2::read::GzDecoder;
use futures_util::Stream;

use super::engine::failed_to;
use super::{Engine, SandboxError};
use crate::language::WORKSPACE;

const CHUNK_BYTES: u64 = 1 << 18;

/// Creates a container with a `.tar.gz` unpacked in its workspace. It takes no id, so that nothing can be
/// uploaded to a container that has started.
#[expect(clippy::disallowed_methods, reason = "this is the one upload")]
pub(super) async fn new_container_holding(
    engine: &Engine,
    body: ContainerCreateBody,
    archive: &Path,
) -> Result<String, SandboxError> {
    let files = bollard::body_try_stream(plain_tar(archive)?);
    let id = engine.new_container(body).await?;
    let options = UploadToContainerOptionsBuilder::new().path(WORKSPACE).build();
    if let Err(error) = engine.docker.upload_to_container(&id, Some(options), files).await {
        engine.remove_container(&id).await;
        return Err(failed_to("take the workspace")(error));
    }
    Ok(id)
}

/// The content of a `.tar.gz`, behind an entry for `./`, so that no stranger chooses the first bytes.
pub(super) fn plain_tar(archive: &Path) -> io::Result<impl Stream<Item = io::Result<Bytes>> + use<>> {
    let content = Cursor::new(first_entry()).chain(GzDecoder::new(File::open(archive)?));
    Ok(futures_util::stream::try_unfold(content, |mut content| async {
        let read_chunk = move || {
            let mut chunk = Vec::new();
            let length = content.by_ref().take(CHUNK_BYTES).read_to_end(&mut chunk)?;
            Ok((length > 0).then(|| (chunk.into(), content)))
        };
        tokio::task::spawn_blocking(read_chunk).await?
    }))
}

fn first_entry() -> [u8; 512] {
    let mut header = tar::Header::new_gnu();
    header.as_old_mut().name[..2].copy_from_slice(b"./");
    header.set_entry_type(tar::EntryType::Directory);
    header.set_mode(0o755);
    header.set_uid(0);
    header.set_gid(0);
    header.set_size(0);
    header.set_cksum();
    *header.as_bytes()
}

#[cfg(test)]
mod tests {
    use futures_util::TryStreamExt;

    use super::*;
    use crate::workspace::Tree;

    async fn sent(archive: &Path) -> io::Result<Vec<u8>> {
        Ok(plain_tar(archive)?.try_collect::<Vec<_>>().await?.concat())
    }

    #[tokio::test]
    async fn what_is_sent_is_a_plain_tar_that_begins_with_our_entry() {
        let (project, store) = (tempfile::tempdir().unwrap(), tempfile::tempdir().unwrap());
        let (archive, long) = (store.path().join("tree.tar.gz"), vec![b'x'; 600_000]);
        // The name begins as a bzip2 stream does.
        std::fs::write(project.path().join("BZh9.txt"), &long).unwrap();
        Tree::of_folder(project.path(), None).unwrap().pack(&archive, store.path()).unwrap();

        let bytes = sent(&archive).await.unwrap();
        assert_eq!(&bytes[..10], b"./\0\0\0\0\0\0\0\0");
        let mut tar = tar::Archive::new(bytes.as_slice());
        let listed = tar.entries().unwrap().map(Result::unwrap).map(|entry| (entry.path_bytes().into(), entry.size()));
        assert_eq!(listed.collect::<Vec<(Vec<u8>, _)>>(), [(b"./".into(), 0), (b"BZh9.txt".into(), 600_000)]);

        let stored = std::fs::read(&archive).unwrap();
        std::fs::write(&archive, &stored[..stored.len() / 2]).unwrap();
        assert!(sent(&archive).await.is_err(), "half a workspace must not pass for a whole one");
    }
}
