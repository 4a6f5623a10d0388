//! Servers that run beside one job. They and the job share a network that holds only localhost.

use std::collections::HashMap;
use std::time::Duration;

use bollard::container::{AttachContainerResults, LogOutput};
use bollard::models::{ContainerCreateBody, Mount};
use bollard::query_parameters::AttachContainerOptionsBuilder;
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
            let options = AttachContainerOptionsBuilder::new().stdin(true).stdout(true).stderr(true).stream(true);
            let attached = engine.docker.attach_container(&id, Some(options.build())).await;
            let mut attached = attached.map_err(failed_to("attach to a service"))?;
            engine.docker.start_container(&id, None).await.map_err(|error| failed(companion, &cause(error)))?;
            let sent = async {
                attached.input.write_all(script(companion).as_bytes()).await?;
                attached.input.flush().await
            };
            sent.await.map_err(|error| failed(companion, &error.to_string()))?;
            all.0.push((id, attached));
        }
        try_join_all(all.0.iter_mut().zip(&job.services).map(|((_, attached), one)| until_ready(one, attached)))
            .await?;
        Ok(all)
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
        let mut log = Vec::new();
        while let Some(Ok(chunk)) = attached.output.next().await.filter(|_| log.len() < MOST_LOG_BYTES) {
            match chunk {
                LogOutput::StdOut { .. } => return Ok(()),
                other => log.extend(other.into_bytes()),
            }
        }
        Err(failed(companion, &format!("it ended, saying: {}", String::from_utf8_lossy(&log))))
    };
    let late = || failed(companion, &format!("it was not ready after {} seconds", READY_LIMIT.as_secs()));
    timeout(READY_LIMIT, heard).await.unwrap_or_else(|_| Err(late()))
}

fn container(Companion { service, image, .. }: &Companion, job: &Job, hosts: Option<&Mount>) -> ContainerCreateBody {
    let walls = Job { limits: job.limits, ..Job::default() };
    let mut body = hardened(&image.id, &walls, hosts.into_iter().cloned().collect(), hosts.is_some());
    let own = Some(&image.defaults.user).filter(|user| !["", "0", "root"].contains(&user.as_str()));
    let user = service.user.as_ref().or(own).map_or(USUAL_USER, String::as_str);
    // A database wants to own its folder. For a user that is given by name, the engine copies the image's.
    let id = user.split(':').next().and_then(|id| id.parse::<u32>().ok());
    let data = image.defaults.volumes.iter().map(String::as_str).filter(|_| id.is_some());
    let options = format!("rw,exec,nosuid,nodev,mode=1777,uid={},size={}m", id.unwrap_or(0), job.limits.memory_mb);
    let folders = ["/tmp", "/run", "/run/postgresql", "/run/mysqld"].into_iter().chain(data);
    body.host_config.get_or_insert_default().tmpfs =
        Some(folders.map(|folder| (folder.into(), options.clone())).collect::<HashMap<_, _>>());
    ContainerCreateBody { user: Some(user.into()), working_dir: None, env: Some(vec!["HOME=/tmp".into()]), ..body }
}

/// It prints a line once the service is ready, or its log if it ends first.
fn script(Companion { service, image, .. }: &Companion) -> String {
    let words = |words: &[String]| words.iter().map(|word| format!("{} ", quote(word))).collect::<String>();
    let command = service.command.clone().unwrap_or_else(|| words(&image.defaults.command));
    let line = quote(&format!("{}{command}", words(&image.defaults.entrypoint)));
    let pairs: Vec<String> = service.env.iter().map(|(name, value)| format!("{name}={value}")).collect();
    let shell = format!("env {}sh -c", words(&pairs));
    let listens = format!("cat /proc/net/tcp /proc/net/tcp6 | grep -q ':{:04X} 0*:0000 0A'", service.port.get());
    let ready = quote(service.ready.as_ref().unwrap_or(&listens));
    format!(
        "{{
trap 'exit 1' USR1
({shell} {line}; : >/tmp/.ended) </dev/null >/tmp/.log 2>&1 &
(until {shell} {ready} >/dev/null 2>&1; do
  [ ! -e /tmp/.ended ] || {{ tail -c {MOST_LOG_BYTES} /tmp/.log >&2; kill -USR1 1; exit; }}
  sleep 0.02
done; echo ready) </dev/null &
read -r line
exit
}}
"
    )
}
