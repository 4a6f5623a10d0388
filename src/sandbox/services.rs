//! Servers that run beside one job. They and the job share a network that holds only localhost.

use std::time::Duration;

use bollard::container::AttachContainerResults;
use bollard::models::{ContainerCreateBody, Mount};
use futures_util::StreamExt;
use futures_util::future::{join_all, try_join_all};
use tokio::io::AsyncWriteExt;
use tokio::time::timeout;

use super::container::hardened;
use super::engine::{cause, failed_to};
use super::{Engine, Image, Job, SandboxError};
use crate::config::{Service, quote};

const READY_LIMIT: Duration = Duration::from_secs(120);
/// Started as root, the official images would want capabilities to become this user.
const USUAL_USER: &str = "999:999";
const MOST_LOG_BYTES: usize = 600;
const READY: &str = "ready";

/// A service whose image the engine has.
#[derive(Debug, Clone)]
pub struct Companion {
    pub name: String,
    pub service: Service,
    pub image: Image,
}

/// Each ends with its input, so none outlives this process.
#[derive(Default)]
pub(super) struct Companions(Vec<(String, AttachContainerResults)>);

impl Companions {
    /// `hosts` is our own hosts file, if there is one. What an error leaves behind goes with the run's sweep.
    pub async fn start(engine: &Engine, job: &Job, hosts: Option<&Mount>) -> Result<Self, SandboxError> {
        let mut all = Self::default();
        for companion in &job.services {
            let id = engine.new_container(all.admit(container(companion, job, hosts))).await?;
            let mut attached = engine.attach(&id).await.map_err(failed_to("attach to a service"))?;
            engine.docker.start_container(&id, None).await.map_err(|error| failed(companion, &cause(error)))?;
            let sent = async {
                attached.input.write_all(script(companion).as_bytes()).await?;
                attached.input.flush().await
            };
            sent.await.map_err(|error| failed(companion, &error.to_string()))?;
            all.0.push((id, attached));
        }
        Ok(all)
    }

    pub async fn until_ready(&mut self, job: &Job) -> Result<(), SandboxError> {
        let each = self.0.iter_mut().zip(&job.services).map(|((_, attached), one)| until_ready(one, attached));
        try_join_all(each).await.map(drop)
    }

    /// Puts a container into their network.
    pub fn admit(&self, mut body: ContainerCreateBody) -> ContainerCreateBody {
        if let Some((first, _)) = self.0.first() {
            body.host_config.get_or_insert_default().network_mode = Some(format!("container:{first}"));
            (body.hostname, body.network_disabled) = (None, None);
        }
        body
    }

    pub async fn stop(self, engine: &Engine) {
        join_all(self.0.iter().map(|(id, _)| engine.remove_container(id))).await;
    }
}

fn failed(companion: &Companion, cause: &str) -> SandboxError {
    SandboxError::Service { name: companion.name.clone(), cause: cause.trim().into() }
}

async fn until_ready(companion: &Companion, attached: &mut AttachContainerResults) -> Result<(), SandboxError> {
    let heard = async {
        let mut said = Vec::new();
        while !said.contains(&0)
            && said.len() <= MOST_LOG_BYTES
            && let Some(Ok(chunk)) = attached.output.next().await
        {
            said.extend(chunk.into_bytes());
        }
        match String::from_utf8_lossy(&said).split('\0').next().unwrap_or_default() {
            READY => Ok(()),
            log => Err(failed(companion, &format!("it ended, saying: {}", log.trim()))),
        }
    };
    let late = || failed(companion, &format!("it was not ready after {} seconds", READY_LIMIT.as_secs()));
    timeout(READY_LIMIT, heard).await.unwrap_or_else(|_| Err(late()))
}

impl Companion {
    fn user(&self) -> &str {
        let own = Some(&self.image.defaults.user).filter(|user| !["", "0", "root"].contains(&user.as_str()));
        self.service.user.as_ref().or(own).map_or(USUAL_USER, String::as_str)
    }

    /// The folders that it may write to, each with the options of its mount.
    fn folders(&self, memory_mb: u64) -> impl Iterator<Item = (String, String)> {
        // A database wants to own its folder. For a user that is given by name, the engine copies the image's.
        let id = self.user().split(':').next().and_then(|id| id.parse::<u32>().ok());
        let data = self.image.defaults.volumes.iter().map(String::as_str).filter(move |_| id.is_some());
        let options = format!("rw,exec,nosuid,nodev,mode=1777,uid={},size={memory_mb}m", id.unwrap_or(0));
        let folders = ["/tmp", "/run", "/run/postgresql", "/run/mysqld"].into_iter().chain(data);
        folders.map(move |folder| (folder.into(), options.clone()))
    }

    /// The shell lines that start it, and that succeed once it is ready.
    fn lines(&self) -> [String; 2] {
        let Self { service, image, .. } = self;
        let words = |words: &[String]| words.iter().map(|word| format!("{} ", quote(word))).collect::<String>();
        let command = service.command.clone().unwrap_or_else(|| words(&image.defaults.command));
        let pairs: Vec<String> = service.env.iter().map(|(name, value)| format!("{name}={value}")).collect();
        let listens = format!("cat /proc/net/tcp /proc/net/tcp6 | grep -q ':{:04X} 0*:0000 0A'", service.port.get());
        [format!("{}{command}", words(&image.defaults.entrypoint)), service.ready.clone().unwrap_or(listens)]
            .map(|line| format!("env {}sh -c {}", words(&pairs), quote(&line)))
    }

    /// For a kit's script: its name, the line that tells that it is ready, and the arguments of `docker run`.
    pub fn for_script(&self, memory_mb: u64) -> Vec<String> {
        let ([start, ready], port) = (self.lines(), self.service.port);
        let options = [format!("--user={}", self.user()), format!("--publish=127.0.0.1:{port}:{port}")];
        let mounts = self.folders(memory_mb).map(|(folder, options)| format!("--tmpfs={folder}:{options}"));
        let command = [self.service.image.0.clone(), "-c".into(), start];
        [self.name.clone(), ready].into_iter().chain(options).chain(mounts).chain(command).collect()
    }
}

fn container(companion: &Companion, job: &Job, hosts: Option<&Mount>) -> ContainerCreateBody {
    let walls = Job { limits: job.limits, ..Job::default() };
    let mut body = hardened(&companion.image.id, &walls, hosts.into_iter().cloned().collect(), hosts.is_some());
    body.host_config.get_or_insert_default().tmpfs = Some(companion.folders(job.limits.memory_mb).collect());
    let user = Some(companion.user().into());
    ContainerCreateBody { user, working_dir: None, env: Some(vec!["HOME=/tmp".into()]), ..body }
}

/// It prints a word once the service is ready, or its log if it ends first, and then a zero byte. Either way the
/// container stays, since the next service joins its network.
fn script(companion: &Companion) -> String {
    let [start, ready] = companion.lines();
    format!(
        "{{
({start}; : >/tmp/.ended) </dev/null >/tmp/.log 2>&1 &
(until {ready} >/dev/null 2>&1; do
  [ ! -e /tmp/.ended ] || {{ echo; tail -c {MOST_LOG_BYTES} /tmp/.log; printf '\\0'; exit; }}
  sleep 0.02
done; printf '{READY}\\0') </dev/null &
read -r line
exit
}}
"
    )
}
