//! Waits on this machine for the browser to come back from a login.

use std::future::poll_fn;
use std::io::{Read, Write};
use std::net::{IpAddr, Ipv4Addr, TcpListener};
use std::sync::Arc;
use std::time::Duration;

use mio::net::TcpStream;
use tokio::sync::{Semaphore, SetOnce};
use url::{Host, Url};

use super::consent::parameter;
use crate::base::error::{Error, Result};
use crate::base::target::is_loopback;
use crate::runtime::{Direction, Task, Watched, sleep, spawn, timeout};

/// How long a person has to log in.
pub(super) const PATIENCE: Duration = Duration::from_secs(10 * 60);
const MOST_REQUEST_BYTES: usize = 64 * 1024;
const MOST_VISITORS: usize = 32;
const VISIT_LIMIT: Duration = Duration::from_secs(10);

/// A port that we have bound, but do not answer on yet.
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

    pub fn listen(self, state: String) -> Result<Listener> {
        let listener =
            self.0.set_nonblocking(true).and_then(|()| Watched::new(mio::net::TcpListener::from_std(self.0)));
        let listener = listener.map_err(|cause| Error::resources("a listener for the login's redirect", cause))?;
        let redirect = Arc::new(SetOnce::new());
        let found = redirect.clone();
        let task = spawn(async move {
            if let Some(target) = timeout(PATIENCE, serve(listener, state)).await {
                let _ = found.set(Some(target));
            }
        })?;
        Ok(Listener { redirect, task })
    }
}

/// Gives up its port when it is dropped.
pub(super) struct Listener {
    /// `None` once nobody listens any more.
    pub redirect: Arc<SetOnce<Option<String>>>,
    task: Arc<Task>,
}

impl Drop for Listener {
    fn drop(&mut self) {
        self.task.abort();
        let _ = self.redirect.set(None);
    }
}

/// Browsers open connections that they never use, so visitors are served side by side.
async fn serve(listener: Watched<mio::net::TcpListener>, state: String) -> String {
    let (seats, found) = (Arc::new(Semaphore::new(MOST_VISITORS)), Arc::new(SetOnce::new()));
    let accepting = async {
        loop {
            let seat = seats.clone().acquire_owned().await;
            let accepted = poll_fn(|cx| listener.poll_io(cx, Direction::Read, |listener| listener.accept())).await;
            let Ok(stream) = accepted.and_then(|(stream, _)| Watched::new(stream)) else {
                sleep(Duration::from_millis(100)).await;
                continue;
            };
            let (state, found) = (state.clone(), found.clone());
            let _ = spawn(async move {
                if let Some(Some(target)) = timeout(VISIT_LIMIT, greet(stream, state)).await {
                    let _ = found.set(target);
                }
                drop(seat);
            });
        }
    };
    tokio::select! {
        target = found.wait() => String::clone(target),
        never = accepting => never,
    }
}

/// Answers one request, and returns its path and query if they have the login's `state`. No other request ends the
/// wait.
async fn greet(stream: Watched<TcpStream>, state: String) -> Option<String> {
    let (mut request, mut length) = (vec![0; MOST_REQUEST_BYTES], 0);
    let target = loop {
        let read = poll_fn(|cx| stream.poll_io(cx, Direction::Read, |mut stream| stream.read(&mut request[length..])));
        length += read.await.ok().filter(|count| *count > 0)?;
        let mut lines = [httparse::EMPTY_HEADER; 128];
        let mut parsed = httparse::Request::new(&mut lines);
        if parsed.parse(&request[..length]).ok()?.is_complete() {
            break parsed.path?.to_owned();
        }
    };
    let is_ours = parameter(&target, "state") == Some(state);
    let (status, text) = match (is_ours, parameter(&target, "code")) {
        (true, Some(_)) => ("200 OK", "You can close this page and return to the application."),
        (true, None) => ("200 OK", "The login did not succeed. The application says why."),
        (false, _) => ("404 Not Found", "This is not the login that the application is waiting for."),
    };
    let head = "Content-Type: text/plain; charset=utf-8\r\nCache-Control: no-store\r\nConnection: close";
    let response = format!("HTTP/1.1 {status}\r\n{head}\r\nContent-Length: {}\r\n\r\n{text}", text.len());
    // The response fits in any socket's buffer, so this does not block.
    let _ = (&*stream).write_all(response.as_bytes());
    is_ours.then_some(target)
}
