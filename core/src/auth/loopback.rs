//! Waits on this machine for the browser to come back from a login.

use std::net::{IpAddr, Ipv4Addr, TcpListener};
use std::sync::Arc;
use std::time::Duration;

use tokio::io::{AsyncBufReadExt, AsyncReadExt, AsyncWriteExt, BufReader};
use tokio::net::TcpStream;
use tokio::sync::SetOnce;
use tokio::task::{JoinHandle, JoinSet};
use tokio::time::error::Elapsed;
use url::{Host, Url};

use super::consent::parameter;
use super::guard::is_loopback;
use crate::error::{Error, Result};
use crate::runtime::Shared;

/// How long a person has to log in.
pub(super) const PATIENCE: Duration = Duration::from_secs(10 * 60);
const MOST_REQUEST_BYTES: u64 = 64 * 1024;
const MOST_VISITORS: usize = 32;
const VISIT_LIMIT: Duration = Duration::from_secs(10);

/// A port that is ours, but not yet served.
pub(super) struct Port(TcpListener);

impl Port {
    /// A free port, and the redirect URI that leads to it.
    pub fn any() -> Result<(Self, String)> {
        let bound =
            TcpListener::bind((Ipv4Addr::LOCALHOST, 0)).and_then(|listener| Ok((listener.local_addr()?, listener)));
        let (address, listener) = bound.map_err(|cause| Error::resources("a port for the login's redirect", cause))?;
        Ok((Self(listener), format!("http://{address}/callback")))
    }

    /// `None` if the URI leads elsewhere or its port is taken, as it is by a web application under development.
    pub fn of(redirect_uri: &str) -> Option<Self> {
        let url = Url::parse(redirect_uri).ok().filter(|url| url.scheme() == "http" && is_loopback(url))?;
        let address: IpAddr = match url.host()? {
            Host::Domain(_) => Ipv4Addr::LOCALHOST.into(),
            Host::Ipv4(address) => address.into(),
            Host::Ipv6(address) => address.into(),
        };
        TcpListener::bind((address, url.port()?)).ok().map(Self)
    }

    pub fn listen(self, shared: &'static Shared, state: String) -> Result<Listener> {
        let reactor = shared.reactor()?;
        let _context = reactor.enter();
        let listener = self.0.set_nonblocking(true).and_then(|()| tokio::net::TcpListener::from_std(self.0));
        let listener = listener.map_err(|cause| Error::resources("a listener for the login's redirect", cause))?;
        let redirect = Arc::new(SetOnce::new());
        let task = reactor.spawn(tokio::time::timeout(PATIENCE, serve(listener, state, redirect.clone())));
        Ok(Listener { redirect, task })
    }
}

/// Gives up its port when it is dropped.
pub(super) struct Listener {
    /// `None` once nobody listens any more.
    pub redirect: Arc<SetOnce<Option<String>>>,
    task: JoinHandle<std::result::Result<(), Elapsed>>,
}

impl Listener {
    pub async fn stop(mut self) {
        self.task.abort();
        let _ = (&mut self.task).await;
    }
}

impl Drop for Listener {
    fn drop(&mut self) {
        self.task.abort();
        let _ = self.redirect.set(None);
    }
}

/// Browsers open connections that they never use, so visitors are served side by side.
async fn serve(listener: tokio::net::TcpListener, state: String, redirect: Arc<SetOnce<Option<String>>>) {
    let mut visitors = JoinSet::new();
    let target = loop {
        tokio::select! {
            Ok((stream, _)) = listener.accept(), if visitors.len() < MOST_VISITORS => {
                visitors.spawn(tokio::time::timeout(VISIT_LIMIT, greet(stream, state.clone())));
            }
            Some(visit) = visitors.join_next() => if let Ok(Ok(Some(target))) = visit { break target },
            else => tokio::time::sleep(Duration::from_millis(100)).await,
        }
    };
    drop(listener);
    let _ = redirect.set(Some(target));
}

/// The request's target, if it has the login's state. Any other visitor cannot end the wait.
async fn greet(mut stream: TcpStream, state: String) -> Option<String> {
    let mut lines = BufReader::new((&mut stream).take(MOST_REQUEST_BYTES)).lines();
    let target = lines.next_line().await.ok()??.split(' ').nth(1)?.to_owned();
    while !lines.next_line().await.ok()??.is_empty() {}
    let is_ours = parameter(&target, "state") == Some(state);
    let (status, text) = match (is_ours, parameter(&target, "code")) {
        (true, Some(_)) => ("200 OK", "You can close this page and return to the application."),
        (true, None) => ("200 OK", "The login did not succeed. The application says why."),
        (false, _) => ("404 Not Found", "This is not the login that the application is waiting for."),
    };
    let head = "Content-Type: text/plain; charset=utf-8\r\nCache-Control: no-store\r\nConnection: close";
    let _ = stream
        .write_all(format!("HTTP/1.1 {status}\r\n{head}\r\nContent-Length: {}\r\n\r\n{text}", text.len()).as_bytes())
        .await;
    is_ours.then_some(target)
}
