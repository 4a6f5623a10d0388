//! The image that the proxy runs in. It is never pulled unless the operator names one.

use std::collections::BTreeSet;
use std::fs::{self, File};
use std::io::{self, Seek};
use std::path::{Path, PathBuf};
use std::process::Command;

use bollard::query_parameters::CreateImageOptions;
use futures_util::TryStreamExt;
use tokio_util::io::ReaderStream;

use super::engine::{failed_to, unique_name};
use super::{Cache, Engine, Layer, NamedBy, SandboxError, cached_layer};

const IMAGE_VARIABLE: &str = "REPROFORGE_PROXY_IMAGE";
/// Where the Action's image has the binary.
const ENTRY_POINT: &str = "/usr/local/bin/reproforge";
/// Stays this program even when its file is replaced.
const EXECUTABLE: &str = "/proc/self/exe";
/// Before version 2.34, glibc loads these by itself to look up a name.
const RESOLVER_LIBRARIES: [&str; 3] = ["libnss_dns.so.2", "libnss_files.so.2", "libresolv.so.2"];

/// Returns the image's id.
pub(super) async fn proxy_image(engine: &Engine) -> Result<String, SandboxError> {
    if let Some(name) = std::env::var(IMAGE_VARIABLE).ok().filter(|name| !name.trim().is_empty()) {
        let name: crate::config::ImageName = name.trim().parse().map_err(SandboxError::NoProxy)?;
        let unusable = |error: SandboxError| SandboxError::NoProxy(error.to_string().trim_end_matches('.').into());
        return Ok(engine.image(&name.0, NamedBy::Operator, &|_| {}).await.map_err(unusable)?.id);
    }
    if !cfg!(target_os = "linux") {
        return Err(SandboxError::NoProxy("only a Linux executable can be made into its image".into()));
    }
    match own_image(engine).await {
        Some(id) => Ok(id),
        None => image_of_executable(engine).await,
    }
}

/// The image of the container that we run in, if that is the Action's and is on this engine.
async fn own_image(engine: &Engine) -> Option<String> {
    let container = engine.docker.inspect_container(&actions_container()?, None).await.ok()?;
    let image = container.image?;
    let entry_point = engine.docker.inspect_image(&image).await.ok()?.config?.entrypoint?;
    (entry_point == [ENTRY_POINT]).then_some(image)
}

async fn image_of_executable(engine: &Engine) -> Result<String, SandboxError> {
    let unreadable = |error: io::Error| SandboxError::NoProxy(format!("its image could not be made: {error}"));
    let about = fs::metadata(EXECUTABLE).map_err(unreadable)?;
    let key = Cache::key(&("proxy", about.len(), about.modified().ok()));
    let _turn = engine.cache.take_turn(&key).await?;
    if let Some(layer) = cached_layer(engine, &key).await? {
        return Ok(layer.image);
    }
    let packed = tokio::task::spawn_blocking(pack_executable).await.map_err(io::Error::from);
    let (archive, search_path) = packed.flatten().map_err(unreadable)?;
    let labels: Vec<String> = engine.labels().iter().map(|(name, value)| format!("{name}={value:?}")).collect();
    let options = CreateImageOptions {
        from_src: Some("-".into()),
        repo: Some("reproforge-cache".into()),
        tag: Some(unique_name()),
        changes: vec![
            format!("ENTRYPOINT [{ENTRY_POINT:?}]"),
            format!("ENV LD_LIBRARY_PATH={search_path:?}"),
            format!("LABEL {}", labels.join(" ")),
        ],
        ..Default::default()
    };
    let name = format!("reproforge-cache:{}", options.tag.as_deref().unwrap_or_default());
    let body = bollard::body_try_stream(ReaderStream::with_capacity(tokio::fs::File::from_std(archive), 1 << 16));
    let import = |docker: bollard::Docker| async move {
        docker.create_image(Some(options), Some(body), None).try_collect::<Vec<_>>().await
    };
    engine.create("make the proxy's image", import).await?;
    let made = engine.docker.inspect_image(&name).await.map_err(failed_to("make the proxy's image"))?;
    let layer = Layer::of_image(&made.id.unwrap_or_default());
    engine.cache.keep_layer(&key, &layer)?;
    Ok(layer.image)
}

/// The id of the container that we run in, if our executable is where the Action's image has it.
pub(super) fn actions_container() -> Option<String> {
    std::env::current_exe().ok().filter(|path| path == Path::new(ENTRY_POINT))?;
    own_container(&fs::read_to_string("/proc/self/mountinfo").ok()?).map(Into::into)
}

/// Docker mounts a container's `/etc/hostname` from a folder that has the container's id for its name.
fn own_container(mounts: &str) -> Option<&str> {
    let mut source = mounts.lines().map(|line| line.split(' ').skip(3).take(2).collect::<Vec<_>>());
    let source = source.rfind(|fields| fields.get(1) == Some(&"/etc/hostname"))?[0];
    source.rsplit('/').nth(1).filter(|id| id.len() == 64 && id.bytes().all(|byte| byte.is_ascii_hexdigit()))
}

/// A tar of this executable and the libraries that it loads, and the search path that finds them.
fn pack_executable() -> io::Result<(File, String)> {
    // glibc's loader then lists them, as for `ldd`. A static executable prints its version, which names no file.
    let listing = Command::new(EXECUTABLE).arg("--version").env("LD_TRACE_LOADED_OBJECTS", "1").output()?.stdout;
    let mut libraries = libraries_in(&String::from_utf8_lossy(&listing));
    let folders: BTreeSet<PathBuf> = libraries.iter().filter_map(|path| Some(path.parent()?.into())).collect();
    let resolvers = folders.iter().flat_map(|folder| RESOLVER_LIBRARIES.map(|name| folder.join(name)));
    libraries.extend(resolvers.filter(|path| path.exists()));

    let mut archive = tar::Builder::new(tempfile::tempfile()?);
    let files = libraries.iter().map(|path| (path.as_path(), path.as_path()));
    for (source, target) in files.chain([(Path::new(EXECUTABLE), Path::new(ENTRY_POINT))]) {
        let (file, mut header) = (File::open(source)?, tar::Header::new_gnu());
        header.set_size(file.metadata()?.len());
        header.set_mode(0o755);
        header.set_uid(0);
        header.set_gid(0);
        archive.append_data(&mut header, target.strip_prefix("/").unwrap_or(target), file)?;
    }
    let mut archive = archive.into_inner()?;
    archive.rewind()?;
    Ok((archive, std::env::join_paths(folders).map_err(io::Error::other)?.to_string_lossy().into()))
}

fn libraries_in(listing: &str) -> BTreeSet<PathBuf> {
    let paths = listing.lines().filter_map(|line| Some(line.rsplit_once(" (0x")?.0.split(" => ").map(str::trim)));
    // An archive cannot hold `..`, which a run path such as `$ORIGIN/../lib` leaves in.
    let plain = |path: &Path| match path.iter().any(|part| part == "..") {
        true => Some(path.parent()?.canonicalize().ok()?.join(path.file_name()?)),
        false => Some(path.to_owned()),
    };
    paths.flatten().map(Path::new).filter(|path| path.is_absolute()).filter_map(plain).collect()
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn the_loaders_listing_gives_the_libraries_and_the_loader() {
        let listing =
            "\tlinux-vdso.so.1 (0x7ffd)\n\tlibz.so.1 => /my libs/libz.so.1 (0x7f01)\n\t/lib64/ld.so.2 (0x7f02)\n";
        assert_eq!(libraries_in(listing), ["/lib64/ld.so.2", "/my libs/libz.so.1"].map(PathBuf::from).into());
        assert!(libraries_in("reproforge 0.1.0\n").is_empty());
    }

    #[test]
    fn a_container_finds_its_id_among_its_mounts() {
        let id = "0123456789abcdef".repeat(4);
        let mounts =
            format!("1 0 0:1 / / rw\n2 1 8:1 /var/lib/docker/containers/{id}/hostname /etc/hostname rw - ext4\n");
        assert_eq!(own_container(&mounts), Some(id.as_str()));
        assert_eq!(own_container("1 0 0:1 / / rw\n2 1 8:1 /run/pod/hostname /etc/hostname rw\n"), None);
    }
}
