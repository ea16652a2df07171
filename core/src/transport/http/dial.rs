//! Resolves a name and opens a TCP connection, both in a way that a job can cancel.

use std::io;
use std::net::{IpAddr, SocketAddr, TcpStream, ToSocketAddrs};
use std::time::{Duration, Instant};

use rustix::event::{PollFd, PollFlags};
use socket2::{Domain, Socket, TcpKeepalive, Type};

use super::socket::{SLICE, poll};
use crate::error::{Error, Result};
use crate::runtime::{Job, Mutex, after, complete};

const ADDRESS_LIFE: Duration = Duration::from_secs(30);
/// How long one address has before the next is tried beside it (RFC 8305).
const HEAD_START: Duration = Duration::from_millis(250);
/// Lets a quiet stream notice that its peer has vanished.
const KEEPALIVE: Duration = Duration::from_secs(60);

/// Remembers one host's addresses: a client only ever dials its server or its proxy.
#[derive(Default)]
pub(super) struct Dialer(Mutex<Option<(Vec<SocketAddr>, Instant)>>);

impl Dialer {
    /// `role` says in an error what the host is.
    pub fn dial(&self, job: &Job, role: &str, host: &str, port: u16) -> Result<TcpStream> {
        let addresses = self.resolve(job, host, port)?;
        race(job, &addresses)?.map_err(|cause| {
            *self.0.lock() = None;
            let advice = format!("Check that the {role} is running, and that the host and port are right");
            Error::from_os(&format!("connect to {host}:{port}"), &cause, &advice)
        })
    }

    /// The addresses of the last look-up, however old.
    #[cfg(feature = "auth")]
    pub fn known(&self) -> Vec<IpAddr> {
        self.0.lock().iter().flat_map(|(addresses, _)| addresses).map(SocketAddr::ip).collect()
    }

    pub fn resolve(&self, job: &Job, host: &str, port: u16) -> Result<Vec<SocketAddr>> {
        if let Ok(address) = host.trim_matches(['[', ']']).parse::<IpAddr>() {
            return Ok(vec![SocketAddr::new(address, port)]);
        }
        if let Some((addresses, _)) = self.0.lock().as_ref().filter(|(_, found)| found.elapsed() < ADDRESS_LIFE) {
            return Ok(addresses.clone());
        }
        let name = host.to_owned();
        let found = complete(job.offload(move || (name, port).to_socket_addrs()))?
            .map_err(|cause| Error::from_os(&format!("resolve {host}"), &cause, "Check the name and the network"))?;
        let addresses = alternate_families(found.collect());
        *self.0.lock() = Some((addresses.clone(), Instant::now()));
        Ok(addresses)
    }
}

/// So that a family which is broken on this network delays the other only once.
fn alternate_families(addresses: Vec<SocketAddr>) -> Vec<SocketAddr> {
    let preferred = addresses.first().map(SocketAddr::is_ipv6);
    let (first, second): (Vec<_>, Vec<_>) =
        addresses.into_iter().partition(|address| Some(address.is_ipv6()) == preferred);
    let pairs = (0..first.len().max(second.len())).flat_map(|index| [first.get(index), second.get(index)]);
    pairs.flatten().copied().collect()
}

/// The outer error is the job's, and the inner one the network's.
fn race(job: &Job, addresses: &[SocketAddr]) -> Result<io::Result<TcpStream>> {
    let mut untried = addresses.iter().peekable();
    let mut attempts: Vec<TcpStream> = Vec::new();
    let mut failure = io::Error::from(io::ErrorKind::AddrNotAvailable);
    let mut next_start = Instant::now();
    loop {
        let until = job.check()?.min(after(SLICE));
        if let Some(address) = untried.next_if(|_| attempts.is_empty() || next_start <= Instant::now()) {
            match begin(*address) {
                Ok(stream) => attempts.push(stream),
                Err(cause) => failure = cause,
            }
            next_start = after(HEAD_START);
            continue;
        }
        if attempts.is_empty() {
            return Ok(Err(failure));
        }
        let mut waiting: Vec<_> = attempts.iter().map(|stream| PollFd::new(stream, PollFlags::OUT)).collect();
        if let Err(cause) = poll(&mut waiting, until) {
            return Ok(Err(cause));
        }
        if let Some(settled) = waiting.iter().position(|attempt| !attempt.revents().is_empty()) {
            let stream = attempts.remove(settled);
            match stream.take_error() {
                Ok(None) => return Ok(Ok(stream)),
                Ok(Some(cause)) | Err(cause) => failure = cause,
            }
        }
    }
}

fn begin(address: SocketAddr) -> io::Result<TcpStream> {
    let socket = Socket::new(Domain::for_address(address), Type::STREAM, None)?;
    socket.set_nonblocking(true)?;
    socket.set_tcp_nodelay(true)?;
    socket.set_tcp_keepalive(&TcpKeepalive::new().with_time(KEEPALIVE))?;
    match socket.connect(&address.into()) {
        Err(cause) if !is_in_progress(&cause) => Err(cause),
        _ => Ok(socket.into()),
    }
}

fn is_in_progress(error: &io::Error) -> bool {
    error.kind() == io::ErrorKind::WouldBlock
        || error.raw_os_error() == Some(rustix::io::Errno::INPROGRESS.raw_os_error())
}
