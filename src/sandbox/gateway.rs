//! An `allowlist` job's own internal network, and the proxy that is its only way out.
//!
//! No two jobs share either, so attempts cannot see each other, and each decision belongs to one of them.

use std::collections::HashMap;
use std::net::{IpAddr, Ipv4Addr};
use std::time::Duration;

use base64::Engine as _;
use base64::engine::general_purpose::STANDARD;
use bollard::container::{AttachContainerResults, LogOutput};
use bollard::models::{
    ContainerCreateBody, EndpointIpamConfig, EndpointSettings, HostConfig, Ipam, IpamConfig, NetworkConnectRequest,
    NetworkCreateRequest,
};
use futures_util::StreamExt;
use rustls::pki_types::CertificateDer;
use rustls::pki_types::pem::PemObject;
use tokio::io::AsyncWriteExt;
use tokio::time::timeout;

use super::container::hardened;
use super::engine::{cause, failed_to, unique_name};
use super::proxy_image::proxy_image;
use super::{Engine, Gate, Job, Limits, SandboxError, Traffic};
use crate::config::Network;
use crate::proxy::{self, Decision, Message, Orders, PROTOCOL, Ruling};

/// Names the network by which the proxy gets out, in place of `bridge`.
const OUTSIDE_VARIABLE: &str = "REPROFORGE_PROXY_NETWORK";
/// Without it, the host keeps an address on an internal network.
const NO_HOST_ADDRESS: &str = "com.docker.network.bridge.inhibit_ipv4";
/// The first API that knows that option: Docker 20.10.
const MIN_API: (usize, usize) = (1, 41);
/// Eight addresses from the range that is set aside for tests. Docker's own pools hold only some thirty networks.
const SUBNETS: (Ipv4Addr, u32) = (Ipv4Addr::new(198, 18, 0, 0), 1 << 14);
const SUBNET_TRIES: usize = 6;
const ANSWER_TIMEOUT: Duration = Duration::from_secs(60);
/// Of each job, for passed and for failed requests, so that a flood of one kind cannot hide the other.
const MAX_DECISIONS: usize = 10_000;
const MAX_LINE_BYTES: usize = 4096;

/// How a job gets out: by a gateway under `allowlist`, else by its network mode alone.
pub(super) struct WayOut(Option<Gateway>);

struct Gateway {
    network: String,
    address: Ipv4Addr,
    image: String,
    containers: Vec<String>,
    proxy: AttachContainerResults,
    /// Keeps the container alive whose network a build borrows.
    anchor: Option<AttachContainerResults>,
    unread: Vec<u8>,
    complaints: String,
    decisions: Vec<Decision>,
    counts: [usize; 2],
    traffic: Traffic,
}

/// What an error leaves behind is labelled, and goes with the run's sweep.
pub(super) async fn passage(engine: &Engine, job: &Job) -> Result<WayOut, SandboxError> {
    if job.network != Network::Allowlist {
        return Ok(WayOut(None));
    }
    check_can_isolate(engine).await?;
    let (image, (network, first)) = tokio::try_join!(proxy_image(engine), internal_network(engine))?;
    let in_subnet = |offset: u32| Ipv4Addr::from_bits(first.to_bits() + offset);
    let address = in_subnet(6);

    let outside = std::env::var(OUTSIDE_VARIABLE).ok().filter(|name| !name.trim().is_empty());
    let mut body = proxy_container(&image);
    let host = body.host_config.get_or_insert_default();
    host.network_mode = Some(outside.map_or("bridge".into(), |name| name.trim().into()));
    host.extra_hosts = Some(vec!["host.docker.internal:host-gateway".into()]);
    // With a foot in both networks, it would otherwise route between them.
    host.sysctls = Some(HashMap::from([("net.ipv4.ip_forward".into(), "0".into())]));
    let container = engine.new_container(body).await?;
    let ipam = EndpointIpamConfig { ipv4_address: Some(address.to_string()), ..Default::default() };
    let endpoint_config = Some(EndpointSettings { ipam_config: Some(ipam), ..Default::default() });
    let request = NetworkConnectRequest { container: container.clone(), endpoint_config };
    engine.docker.connect_network(&network, request).await.map_err(failed_to("connect the proxy"))?;

    let mut gateway = Gateway {
        proxy: start_attached(engine, &container).await?,
        network,
        address,
        image,
        containers: vec![container],
        anchor: None,
        unread: Vec::new(),
        complaints: String::new(),
        decisions: Vec::new(),
        counts: [0; 2],
        traffic: job.gate.traffic.clone(),
    };
    let orders = orders(&job.gate, address, (1..6).map(|offset| in_subnet(offset).into()).collect());
    match gateway.ask(&serde_json::to_string(&orders).expect("orders are plain data")).await {
        Some(Message::Ready { protocol: PROTOCOL }) => Ok(WayOut(Some(gateway))),
        Some(_) => Err(SandboxError::NoProxy("its image holds another version of ReproForge".into())),
        None => Err(SandboxError::NoProxy(gateway.last_words())),
    }
}

async fn check_can_isolate(engine: &Engine) -> Result<(), SandboxError> {
    let about = engine.docker.version().await.map_err(failed_to("tell its version"))?;
    let is_docker = about.components.iter().flatten().any(|component| component.name == "Engine");
    let api = engine.docker.client_version();
    match is_docker && (api.major_version, api.minor_version) >= MIN_API {
        true => Ok(()),
        false => Err(SandboxError::NotIsolated("it is not Docker 20.10 or later".into())),
    }
}

/// Returns its id and its first address.
async fn internal_network(engine: &Engine) -> Result<(String, Ipv4Addr), SandboxError> {
    let mut tries = 1..SUBNET_TRIES;
    let (id, first) = loop {
        let first = Ipv4Addr::from_bits(SUBNETS.0.to_bits() + 8 * fastrand::u32(..SUBNETS.1));
        let subnet = IpamConfig { subnet: Some(format!("{first}/29")), ..Default::default() };
        let request = NetworkCreateRequest {
            name: format!("reproforge-{}", unique_name()),
            driver: Some("bridge".into()),
            internal: Some(true),
            enable_ipv6: Some(false),
            ipam: Some(Ipam { config: Some(vec![subnet]), ..Default::default() }),
            options: Some(HashMap::from([(NO_HOST_ADDRESS.into(), "true".into())])),
            labels: Some(engine.labels()),
            ..Default::default()
        };
        match engine.create("create a network", |docker| async move { docker.create_network(request).await }).await {
            Ok(created) => break (created.id, first),
            Err(error) if error.to_string().contains("overlaps") && tries.next().is_some() => {}
            Err(error) => return Err(SandboxError::NotIsolated(error.to_string().trim_end_matches('.').into())),
        }
    };
    let made = engine.docker.inspect_network(&id, None).await.map_err(failed_to("inspect a network"))?;
    let hides_host = made.options.is_some_and(|options| options.contains_key(NO_HOST_ADDRESS));
    match made.internal == Some(true) && made.enable_ipv6 != Some(true) && hides_host {
        true => Ok((id, first)),
        false => Err(SandboxError::NotIsolated("it did not make the network as it was asked to".into())),
    }
}

async fn start_attached(engine: &Engine, id: &str) -> Result<AttachContainerResults, SandboxError> {
    let attached = engine.attach(id).await.map_err(failed_to("attach to the proxy"))?;
    engine.docker.start_container(id, None).await.map_err(|error| SandboxError::NoProxy(cause(error)))?;
    Ok(attached)
}

pub(super) async fn remove_network(engine: &Engine, id: &str) -> bool {
    let removed = engine.docker.remove_network(id).await;
    removed.inspect_err(|error| tracing::debug!(id, %error, "network not removed")).is_ok()
}

/// Hardened as any other container, but with the image's own entry point and as nobody.
fn proxy_container(image: &str) -> ContainerCreateBody {
    let limits = Limits { memory_mb: 256, pids: 32, ..Limits::default() };
    let mut body = hardened(image, &Job { limits, ..Job::default() }, Vec::new(), false);
    body.host_config.get_or_insert_default().tmpfs = None;
    ContainerCreateBody {
        entrypoint: None,
        cmd: Some(vec![proxy::COMMAND.into()]),
        user: Some("65534:65534".into()),
        hostname: Some(proxy::NAME.into()),
        working_dir: Some("/".into()),
        ..body
    }
}

fn orders(gate: &Gate, address: Ipv4Addr, clients: Vec<IpAddr>) -> Orders {
    let mut roots = Vec::new();
    if gate.relay.as_ref().is_some_and(proxy::Relay::is_encrypted) {
        roots = rustls_native_certs::load_native_certs().certs;
        roots.extend(gate.certificates.iter().flat_map(|pem| CertificateDer::pem_slice_iter(pem.as_bytes())).flatten());
    }
    Orders {
        listen: (address, proxy::PORT).into(),
        clients,
        phase: gate.phase.into(),
        rules: gate.rules.clone(),
        relay: gate.relay.clone(),
        roots: roots.iter().map(|root| STANDARD.encode(root)).collect(),
    }
}

impl WayOut {
    /// Puts a container behind the proxy.
    pub fn admit(&self, mut body: ContainerCreateBody) -> ContainerCreateBody {
        if let Some(gateway) = &self.0 {
            body.host_config = Some(HostConfig {
                network_mode: Some(gateway.network.clone()),
                extra_hosts: Some(vec![format!("{}:{}", proxy::NAME, gateway.address)]),
                // Its own loopback. Engines before 26 would else ask the host's resolver, even on an internal network.
                dns: Some(vec!["127.0.0.1".into()]),
                dns_search: Some(vec![".".into()]),
                ..body.host_config.unwrap_or_default()
            });
        }
        body
    }

    /// The network mode for a build. A build cannot be given a resolver, so it joins an idle container that was.
    pub async fn for_build(&mut self, engine: &Engine) -> Result<Option<String>, SandboxError> {
        let Some(body) = self.0.as_ref().map(|gateway| proxy_container(&gateway.image)) else { return Ok(None) };
        let id = engine.new_container(self.admit(body)).await?;
        let anchor = start_attached(engine, &id).await?;
        if let Some(gateway) = &mut self.0 {
            gateway.containers.push(id.clone());
            gateway.anchor = Some(anchor);
        }
        Ok(Some(format!("container:{id}")))
    }

    /// The result of `work` counts only if the proxy outlived it: what failed for want of the proxy is no evidence.
    pub async fn watch<T>(&mut self, work: impl Future<Output = Result<T, SandboxError>>) -> Result<T, SandboxError> {
        let Some(gateway) = &mut self.0 else { return work.await };
        let outcome = tokio::select! {
            outcome = work => Some(outcome),
            _ = gateway.listen() => None,
        };
        match outcome {
            Some(outcome) if matches!(gateway.ask("").await, Some(Message::Done)) => outcome,
            _ => Err(SandboxError::Proxy(gateway.last_words())),
        }
    }

    /// What the proxy has decided so far.
    pub fn take_decisions(&mut self) -> Vec<Decision> {
        self.0.as_mut().map(|gateway| std::mem::take(&mut gateway.decisions)).unwrap_or_default()
    }

    /// Call it once the job's container is gone.
    pub async fn close(self, engine: &Engine) {
        let Some(gateway) = self.0 else { return };
        futures_util::future::join_all(gateway.containers.iter().map(|id| engine.remove_container(id))).await;
        remove_network(engine, &gateway.network).await;
    }
}

impl Gateway {
    async fn ask(&mut self, line: &str) -> Option<Message> {
        let answer = async {
            // A proxy that is gone may still have said why.
            let _ = self.proxy.input.write_all(format!("{line}\n").as_bytes()).await;
            let _ = self.proxy.input.flush().await;
            self.listen().await
        };
        timeout(ANSWER_TIMEOUT, answer).await.ok()?
    }

    /// Notes decisions until another message comes, or the proxy ends. Cancelling it loses nothing.
    async fn listen(&mut self) -> Option<Message> {
        loop {
            while let Some(end) = self.unread.iter().position(|&byte| byte == b'\n') {
                let line: Vec<u8> = self.unread.drain(..=end).collect();
                match serde_json::from_slice(&line).ok()? {
                    Message::Decided(decision) => self.note(decision),
                    other => return Some(other),
                }
            }
            if self.unread.len().max(self.complaints.len()) > MAX_LINE_BYTES {
                return None;
            }
            match self.proxy.output.next().await?.ok()? {
                LogOutput::StdErr { message } => self.complaints += &String::from_utf8_lossy(&message),
                chunk => self.unread.extend(chunk.into_bytes()),
            }
        }
    }

    fn note(&mut self, decision: Decision) {
        tracing::debug!(?decision, "the proxy decided");
        let passed = matches!(decision.ruling, Ruling::Allowed | Ruling::Relayed { .. });
        let (count, mut heard) = (&mut self.counts[usize::from(passed)], self.traffic.lock());
        *count += 1;
        if *count > MAX_DECISIONS {
            heard.left_out += 1;
            return;
        }
        heard.decisions.push(decision.clone());
        self.decisions.push(decision);
    }

    fn last_words(&self) -> String {
        let first = self.complaints.lines().find(|line| !line.trim().is_empty());
        first.map_or("it gave no reason".into(), |line| line.chars().take(300).collect())
    }
}
