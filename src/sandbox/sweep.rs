//! Removes what this run, and runs that died, left on the engine. A live run's things are never touched.

use std::collections::{HashMap, HashSet};

use bollard::query_parameters::{
    ListContainersOptionsBuilder, ListImagesOptionsBuilder, ListNetworksOptionsBuilder, ListVolumesOptionsBuilder,
    RemoveImageOptions,
};
use futures_util::future::join_all;
use rustix::process::{Pid, test_kill_process};

use super::engine::{CREATED_LABEL, OWNER_LABEL, STORE_LABEL, TRANSIENT_LABEL, failed_to};
use super::gateway::remove_network;
use super::{Engine, SandboxError};

/// When a process that we cannot see is taken for dead: longer than any run's time limits allow.
const UNSEEN_OWNER_SECONDS: i64 = 3 * 86_400;

#[derive(Debug, Default, PartialEq, Eq)]
pub struct Cleared {
    pub containers: usize,
    pub networks: usize,
    pub volumes: usize,
    pub images: usize,
    /// What the cache gave up. The leftovers of killed runs were never measured.
    pub bytes: u64,
    /// Another run is using the cache, so its layers were kept.
    pub cache_in_use: bool,
}

/// Names the set of processes among which a process id means something.
pub(super) fn process_space() -> String {
    let namespace = std::fs::read_link("/proc/self/ns/pid").unwrap_or_default();
    format!("{}/{}", rustix::system::uname().nodename().to_string_lossy(), namespace.display()).replace(' ', "_")
}

fn owner_is_gone(labels: &HashMap<String, String>) -> bool {
    let mut owner = labels.get(OWNER_LABEL).map_or("", String::as_str).split(' ');
    match (owner.next(), owner.next().and_then(|pid| Pid::from_raw(pid.parse::<u32>().ok()?.try_into().ok()?))) {
        (Some(space), Some(pid)) if space == process_space() => test_kill_process(pid) == Err(rustix::io::Errno::SRCH),
        _ => {
            let created = labels.get(CREATED_LABEL).and_then(|seconds| seconds.parse::<i64>().ok());
            created.is_some_and(|created| jiff::Timestamp::now().as_second() - created > UNSEEN_OWNER_SECONDS)
        }
    }
}

fn is_of_this_process(labels: &HashMap<String, String>) -> bool {
    labels
        .get(OWNER_LABEL)
        .is_some_and(|owner| owner.starts_with(&format!("{} {} ", process_space(), std::process::id())))
}

impl Engine {
    /// Ends this run's use of the engine.
    pub async fn release(&self) -> Result<Cleared, SandboxError> {
        self.sweep(false).await
    }

    /// Also empties the cache.
    pub async fn clean(&self) -> Result<Cleared, SandboxError> {
        self.sweep(true).await
    }

    async fn sweep(&self, empty: bool) -> Result<Cleared, SandboxError> {
        let is_spent =
            |labels: &HashMap<String, String>| labels.get(OWNER_LABEL) == Some(&self.owner) || owner_is_gone(labels);
        let filter = |label: String| HashMap::from([("label", vec![label])]);
        let _nothing_in_flight = self.creating.write().await;

        // No cache holds containers or networks, so those of any dead run can go.
        let options = ListContainersOptionsBuilder::new().all(true).filters(&filter(OWNER_LABEL.into())).build();
        let containers = self.docker.list_containers(Some(options)).await.map_err(failed_to("list containers"))?;
        let ours = |names: &[String]| names.iter().any(|name| name.starts_with("/reproforge-"));
        let spent = containers.iter().filter(|container| container.labels.as_ref().is_some_and(is_spent));
        let spent = spent.filter(|container| container.names.as_deref().is_some_and(ours));
        let containers =
            join_all(spent.filter_map(|container| container.id.as_deref()).map(|id| self.remove_container(id))).await;

        let options = ListNetworksOptionsBuilder::new().filters(&filter(OWNER_LABEL.into())).build();
        let networks = self.docker.list_networks(Some(options)).await.map_err(failed_to("list networks"))?;
        let spent = networks.iter().filter(|network| network.labels.as_ref().is_some_and(is_spent));
        let networks =
            join_all(spent.filter_map(|network| network.id.as_deref()).map(|id| remove_network(self, id))).await;

        // What a killed run of the Action left is in no cache, so any run removes it.
        let is_ours = |labels: &HashMap<String, String>| match labels.get(STORE_LABEL) == Some(&self.cache.id) {
            true => is_spent(labels) || (empty && self.cache.is_transient && is_of_this_process(labels)),
            false => labels.contains_key(TRANSIENT_LABEL) && owner_is_gone(labels),
        };
        let stored = filter(STORE_LABEL.into());
        let volumes = self.docker.list_volumes(Some(ListVolumesOptionsBuilder::new().filters(&stored).build()));
        let images = self.docker.list_images(Some(ListImagesOptionsBuilder::new().filters(&stored).build()));
        let (volumes, images) = tokio::try_join!(volumes, images).map_err(failed_to("list volumes and images"))?;
        let volumes: Vec<_> = volumes.volumes.into_iter().flatten().filter(|volume| is_ours(&volume.labels)).collect();
        let images: Vec<_> = images.into_iter().filter(|image| is_ours(&image.labels)).collect();

        // Read last: an owner that is gone by now has written all its entries.
        let freed = self.cache.shrink(empty)?;
        let (bytes, cache_in_use) = (freed.unwrap_or(0), freed.is_none());
        let layers = self.cache.layers()?;
        let mut kept: HashSet<&str> =
            layers.iter().flat_map(|layer| layer.volumes()).map(|volume| &*volume.name).collect();
        kept.extend(layers.iter().map(|layer| layer.image.as_str()));

        let unkept = volumes.iter().filter(|volume| !kept.contains(volume.name.as_str()));
        let volumes = join_all(unkept.map(|volume| self.remove_volume(&volume.name))).await;
        let mut removed_images = 0;
        // They are listed newest first, so a child goes before its parent.
        for image in images.iter().filter(|image| !kept.contains(image.id.as_str())) {
            let options = RemoveImageOptions { noprune: true, ..Default::default() };
            removed_images += usize::from(self.docker.remove_image(&image.id, Some(options), None).await.is_ok());
        }
        let count = |removed: Vec<bool>| removed.into_iter().filter(|&done| done).count();
        Ok(Cleared {
            containers: count(containers),
            networks: count(networks),
            volumes: count(volumes),
            images: removed_images,
            bytes,
            cache_in_use,
        })
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn an_owner_is_gone_when_its_process_is_or_when_it_is_unseen_for_days() {
        let gone = |owner: String, age: i64| {
            let created = (jiff::Timestamp::now().as_second() - age).to_string();
            owner_is_gone(&HashMap::from([(OWNER_LABEL.into(), owner), (CREATED_LABEL.into(), created)]))
        };
        let mut ended = std::process::Command::new("true").spawn().unwrap();
        ended.wait().unwrap();
        assert!(gone(format!("{} {} x", process_space(), ended.id()), 0));
        assert!(!gone(format!("{} {} x", process_space(), std::process::id()), 9_999_999));
        assert!(!gone(format!("elsewhere {} x", ended.id()), 3600));
        assert!(gone(format!("elsewhere {} x", ended.id()), 9_999_999));
    }
}
