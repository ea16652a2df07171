//! A TCP stream whose reads and writes wait on behalf of whichever job is using it.

use std::io::{self, Read, Write};
use std::net::TcpStream;
use std::sync::Arc;
use std::time::{Duration, Instant};

use rustix::event::{PollFd, PollFlags, Timespec};

use crate::error::Error;
use crate::runtime::{Job, Mutex, after};

/// How often to look for a stop where shutting the socket down cannot be relied on to end a wait.
pub(super) const SLICE: Duration = Duration::from_millis(100);
/// `poll` takes no more than about 24 days on some systems.
const LONGEST_WAIT: Duration = if cfg!(windows) { SLICE } else { Duration::from_secs(3600) };
/// No deadline holds once the job has left, and gzip can take input for ever without giving a byte.
const MOST_DRAINED_BYTES: usize = 16 * 1024;

/// What a connection shares with the request that is on it, past the layers of ureq in between.
#[derive(Default)]
pub(super) struct Wire {
    /// With no job, nothing waits.
    pub job: Option<Job>,
    /// Why the job gave up, which ureq could only pass on as text.
    pub failure: Option<Error>,
    /// Whether the whole request has been written.
    pub delivered: bool,
    /// Shared by the layers of a connection, since the outer ones never hear of an inner one's failure.
    pub write_failed: bool,
    /// How much has been read since the job left.
    pub drained_bytes: usize,
    /// Whether the connection had served an earlier request.
    pub reused: bool,
    /// How much room ureq needs for writing the request.
    pub output_bytes: usize,
}

impl Wire {
    /// A write that fails later takes nothing back.
    pub fn finish_writing(&mut self) {
        self.delivered |= !self.write_failed;
    }

    pub fn give_up(&mut self, failure: Error) -> io::Error {
        self.failure = Some(failure);
        io::Error::other("the call gave up")
    }
}

pub(super) struct Socket {
    stream: Arc<TcpStream>,
    wire: Arc<Mutex<Wire>>,
    /// Right after a write there is never anything to read, so waiting first saves a system call.
    just_wrote: bool,
}

impl Socket {
    pub fn new(stream: TcpStream, wire: Arc<Mutex<Wire>>) -> Self {
        Self { stream: Arc::new(stream), wire, just_wrote: false }
    }

    /// An idle connection has nothing to read. Anything else is its end, or a stray answer.
    pub fn is_idle(&self) -> bool {
        self.stream.peek(&mut [0]).is_err_and(|error| error.kind() == io::ErrorKind::WouldBlock)
    }

    /// Repeats `attempt` until it no longer would block.
    fn transfer(
        &self,
        ready_for: PollFlags,
        mut wait_first: bool,
        mut attempt: impl FnMut(&TcpStream) -> io::Result<usize>,
    ) -> io::Result<usize> {
        let mut wire = self.wire.lock();
        let Some(job) = &wire.job else {
            if wire.drained_bytes > MOST_DRAINED_BYTES {
                return Err(io::ErrorKind::ConnectionAborted.into());
            }
            return attempt(&self.stream).inspect(|count| wire.drained_bytes += count);
        };
        job.control.wait_on_socket(Some(&self.stream));
        let outcome = loop {
            // Checked even when data is always there, so that an endless stream still times out.
            let until = match job.check() {
                Ok(until) => until,
                Err(failure) => break Err(failure),
            };
            if wait_first && let Err(cause) = poll(&mut [PollFd::new(&*self.stream, ready_for)], until) {
                break Ok(Err(cause));
            }
            match attempt(&self.stream) {
                Err(error) if matches!(error.kind(), io::ErrorKind::WouldBlock | io::ErrorKind::Interrupted) => {}
                // A stop shuts the socket down, which must not pass for the end of a body.
                done => break job.control.stopped().map_or(Ok(done), |stop| Err(stop.into())),
            }
            wait_first = true;
        };
        job.control.wait_on_socket(None);
        outcome.unwrap_or_else(|failure| Err(wire.give_up(failure)))
    }
}

impl Read for Socket {
    fn read(&mut self, buffer: &mut [u8]) -> io::Result<usize> {
        let wait_first = std::mem::take(&mut self.just_wrote);
        self.transfer(PollFlags::IN, wait_first, |mut stream| stream.read(buffer))
    }
}

impl Write for Socket {
    fn write(&mut self, bytes: &[u8]) -> io::Result<usize> {
        self.just_wrote = true;
        let mut written = 0;
        // Bytes that went out count, even if the job was stopped in the same instant.
        let outcome =
            self.transfer(PollFlags::OUT, false, |mut stream| stream.write(bytes).inspect(|count| written = *count));
        if written > 0 { Ok(written) } else { outcome }
    }

    fn flush(&mut self) -> io::Result<()> {
        Ok(())
    }
}

/// Returns when a socket is ready, at `until`, or on a signal.
pub(super) fn poll(sockets: &mut [PollFd<'_>], until: Instant) -> io::Result<()> {
    let length = until.min(after(LONGEST_WAIT)).saturating_duration_since(Instant::now());
    match rustix::event::poll(sockets, Timespec::try_from(length).ok().as_ref()) {
        Ok(_) | Err(rustix::io::Errno::INTR) => Ok(()),
        Err(errno) => Err(errno.into()),
    }
}
