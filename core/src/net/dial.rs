//! Opens a TCP connection to the first of a host's addresses that answers.

use std::future::poll_fn;
use std::io;
use std::net::SocketAddr;
use std::task::{Context, Poll};
use std::time::Duration;

use socket2::{Domain, TcpKeepalive, Type};

use super::stream::Socket;
use crate::base::error::Result;
use crate::runtime::{Direction, Job, after};

/// How long one address has before the next is tried beside it (RFC 8305).
const HEAD_START: Duration = Duration::from_millis(250);
/// Lets a quiet stream notice that its peer has vanished.
const KEEPALIVE: Duration = Duration::from_secs(60);

/// The outer error is the job's, and the inner one the network's.
pub(super) async fn dial(job: &Job, addresses: &[SocketAddr], port: u16) -> Result<io::Result<Socket>> {
    let mut untried = addresses.iter().copied().peekable();
    let mut attempts = Vec::new();
    let mut failure = io::Error::from(io::ErrorKind::AddrNotAvailable);
    loop {
        if let Some(mut address) = untried.next() {
            address.set_port(port);
            match begin(address) {
                Ok(socket) => attempts.push(socket),
                Err(cause) => {
                    failure = cause;
                    continue;
                }
            }
        }
        if attempts.is_empty() {
            return Ok(Err(failure));
        }
        let next_start = untried.peek().map(|_| after(HEAD_START));
        match job.wait_until(next_start, poll_fn(|cx| poll_first(cx, &mut attempts))).await? {
            Some(Ok(socket)) => return Ok(Ok(socket)),
            Some(Err(cause)) => failure = cause,
            None => {}
        }
    }
}

/// Takes the first attempt that has succeeded or failed.
fn poll_first(cx: &mut Context<'_>, attempts: &mut Vec<Socket>) -> Poll<io::Result<Socket>> {
    for index in 0..attempts.len() {
        if let Poll::Ready(outcome) = attempts[index].io.poll_io(cx, Direction::Write, check_connected) {
            let socket = attempts.remove(index);
            return Poll::Ready(outcome.map(|()| socket));
        }
    }
    Poll::Pending
}

fn check_connected(stream: &mio::net::TcpStream) -> io::Result<()> {
    // On Windows, only an attempt that goes through `try_io` has the loop watch the socket again.
    stream.try_io(|| match stream.peer_addr() {
        Ok(_) => Ok(()),
        Err(_) => Err(stream.take_error()?.unwrap_or_else(|| io::ErrorKind::WouldBlock.into())),
    })
}

fn begin(address: SocketAddr) -> io::Result<Socket> {
    let socket = socket2::Socket::new(Domain::for_address(address), Type::STREAM, None)?;
    socket.set_nonblocking(true)?;
    socket.set_tcp_nodelay(true)?;
    socket.set_tcp_keepalive(&TcpKeepalive::new().with_time(KEEPALIVE))?;
    match socket.connect(&address.into()) {
        Err(cause) if !is_in_progress(&cause) => Err(cause),
        _ => Socket::new(socket.into()),
    }
}

fn is_in_progress(error: &io::Error) -> bool {
    error.kind() == io::ErrorKind::WouldBlock
        || error.raw_os_error() == Some(rustix::io::Errno::INPROGRESS.raw_os_error())
}
