//! The official Rust SDK. `bench-rmcp current|multi` chooses tokio's scheduler.

use std::collections::BTreeMap;
use std::num::NonZeroUsize;
use std::sync::Mutex;
use std::{env, fs};

use bench_driver::{Async, Checked, Job, Operation, Result, Server, TOOL};
use rmcp::model::{
    CallToolRequestParams, ProgressNotificationParam, ProtocolVersion, ServerNotification, ServerPeerInfo,
    SubscriptionFilter,
};
use rmcp::service::{ClientLifecycleMode, ClientServiceExt, NotificationContext, RunningService, serve_directly};
use rmcp::transport::streamable_http_client::StreamableHttpClientTransportConfig;
use rmcp::transport::{StreamableHttpClientTransport, TokioChildProcess};
use rmcp::{ClientHandler, RoleClient};
use serde_json::Value;
use tokio::runtime::Builder;
use tokio::sync::Semaphore;

const MAX_IN_FLIGHT: usize = 1024;
const MAX_MESSAGE: usize = 128 << 20;

/// Gains a permit for each progress report.
struct Progress(Semaphore);

impl ClientHandler for Progress {
    async fn on_progress(&self, _: ProgressNotificationParam, _: NotificationContext<RoleClient>) {
        self.0.add_permits(1);
    }
}

/// What each modern URL answered to its first client, so that later ones connect with no request, as mcpdual's do.
static DISCOVERED: Mutex<BTreeMap<String, ServerPeerInfo>> = Mutex::new(BTreeMap::new());

struct Rmcp(RunningService<RoleClient, Progress>);

/// rmcp's default HTTP client keeps no connections. This one does, and all clients of a URL share it.
fn http_client(url: &str, ca_file: Option<&str>) -> Result<reqwest::Client> {
    static CLIENTS: Mutex<BTreeMap<String, reqwest::Client>> = Mutex::new(BTreeMap::new());
    let mut clients = CLIENTS.lock().map_err(|_| "poisoned")?;
    if !clients.contains_key(url) {
        let roots = reqwest::Certificate::from_pem_bundle(&ca_file.map(fs::read).transpose()?.unwrap_or_default())?;
        clients.insert(url.to_owned(), reqwest::Client::builder().no_proxy().tls_certs_only(roots).build()?);
    }
    Ok(clients[url].clone())
}

impl Async for Rmcp {
    async fn connect(job: &Job) -> Result<Self> {
        let handler = Progress(Semaphore::new(0));
        let lifecycle = if job.modern {
            ClientLifecycleMode::Discover { preferred_versions: vec![ProtocolVersion::V_2026_07_28] }
        } else {
            ClientLifecycleMode::Initialize
        };
        let client = match &job.server {
            Server::Command { program, argument } => {
                let mut command = tokio::process::Command::new(program);
                command.arg(argument);
                let (child, _) = TokioChildProcess::builder(command).max_line_length(MAX_MESSAGE).spawn()?;
                handler.serve_with_lifecycle(child, lifecycle).await?
            }
            Server::Url { url, ca_file, .. } => {
                let mut config = StreamableHttpClientTransportConfig::with_uri(url.as_str())
                    .max_concurrent_requests(MAX_IN_FLIGHT)
                    .max_json_response_size(MAX_MESSAGE)
                    .max_sse_event_size(MAX_MESSAGE);
                config.channel_buffer_capacity = MAX_IN_FLIGHT;
                let http = http_client(url, ca_file.as_deref())?;
                let transport = StreamableHttpClientTransport::with_client(http, config);
                let known = DISCOVERED.lock().map_err(|_| "poisoned")?.get(url).cloned();
                if known.is_some() {
                    return Ok(Self(serve_directly(handler, transport, known)));
                }
                let client = handler.serve_with_lifecycle(transport, lifecycle).await?;
                if let Some(info) = client.peer_info().filter(|_| job.modern) {
                    DISCOVERED.lock().map_err(|_| "poisoned")?.insert(url.clone(), (*info).clone());
                }
                client
            }
        };
        Ok(Self(client))
    }

    async fn perform(&self, job: &Job) -> Result<Checked> {
        let call = || self.0.call_tool(CallToolRequestParams::new(TOOL).with_arguments(job.arguments.clone()));
        match job.operation {
            Operation::Text => job.check_text(&call().await?.content[0].as_text().ok_or("no text")?.text),
            Operation::Image => job.check_text(&call().await?.content[0].as_image().ok_or("no image")?.data),
            Operation::Rows => job.check_rows(&call().await?.structured_content.ok_or("no structured content")?),
            Operation::Progress => {
                call().await?;
                // Handlers run as tasks of their own, so some may still be waiting.
                let reports = self.0.service().0.acquire_many(job.expected.try_into()?).await?;
                let count = reports.num_permits();
                reports.forget();
                job.check_count(count + self.0.service().0.available_permits())
            }
            Operation::Tools => job.check_tools(self.0.list_all_tools().await?.iter().map(|tool| {
                let properties = tool.input_schema.get("properties").unwrap_or(&Value::Null);
                (&*tool.name, tool.description.as_deref().unwrap_or_default(), properties)
            })),
            Operation::Listen => {
                let mut filter = SubscriptionFilter::default();
                filter.resource_subscriptions = Some(job.uris.clone());
                let capacity = NonZeroUsize::MIN.saturating_add(job.uris.len());
                let mut subscription = self.0.listen_with_capacity(filter, capacity).await?;
                let mut length = 0;
                while let Some(ServerNotification::ResourceUpdatedNotification(update)) = subscription.next().await? {
                    length += update.params.uri.len();
                }
                job.check_count(length)
            }
        }
    }

    async fn close(self) -> Result<()> {
        self.0.cancel().await?;
        Ok(())
    }
}

fn main() -> Result<()> {
    #[allow(deprecated, reason = "ring builds quickly, and nothing here is secret")]
    rustls::crypto::ring::default_provider().install_default().map_err(|_| "a TLS provider is already set")?;
    let mut runtime = match env::args().nth(1).as_deref() {
        Some("current") => Builder::new_current_thread(),
        Some("multi") => Builder::new_multi_thread(),
        _ => return Err("usage: bench-rmcp current|multi".into()),
    };
    bench_driver::serve_async::<Rmcp>(&runtime.enable_all().build()?)
}
