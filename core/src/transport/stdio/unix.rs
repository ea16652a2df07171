//! Pipes and process groups on Unix.

use std::io::{self, IoSlice};
use std::os::fd::{AsFd, BorrowedFd, OwnedFd};
use std::os::unix::process::{CommandExt, ExitStatusExt};
use std::process::{Command, ExitStatus, Stdio};
use std::sync::Arc;
use std::time::Instant;

use rustix::event::{PollFd, PollFlags, Timespec};
use rustix::io::{Errno, ioctl_fionbio, ioctl_fionread};
use rustix::process::{Pid, Signal, kill_process_group, test_kill_process_group};
use tokio::io::Interest;
use tokio::io::unix::AsyncFd;
use tokio::process::ChildStderr;

use super::Flow;
use crate::os;
use crate::runtime::Mutex;

/// Must be called inside the reactor's context.
pub(super) fn spawn(mut command: Command) -> io::Result<(Child, Pipes, ChildStderr)> {
    let ((input_reader, input), (output, output_writer)) = (io::pipe()?, io::pipe()?);
    ioctl_fionbio(&input, true)?;
    ioctl_fionbio(&output, true)?;
    command.stdin(input_reader.try_clone()?).stdout(output_writer).stderr(Stdio::piped()).process_group(0);
    let mut process = tokio::process::Command::from(command).kill_on_drop(true).spawn()?;
    let group = process.id().and_then(|id| Pid::from_raw(id.try_into().ok()?));
    let (Some(group), Some(stderr)) = (group, process.stderr.take()) else {
        return Err(io::Error::other("the new process has no id or no stderr"));
    };
    let input = Mutex::new(Some(Arc::new(input.into())));
    Ok((Child { process, group }, Pipes { input, input_reader: input_reader.into(), output: output.into() }, stderr))
}

pub(super) fn exit_code(status: ExitStatus) -> Option<i32> {
    status.code().or(status.signal().map(|signal| -signal))
}

pub(super) struct Child {
    process: tokio::process::Child,
    group: Pid,
}

impl Child {
    /// `None` if the status was lost, as when the host ignores SIGCHLD.
    pub async fn wait(&mut self) -> Option<ExitStatus> {
        self.process.wait().await.ok()
    }

    /// Returns whether anything was left to ask.
    pub fn terminate_group(&mut self) -> bool {
        kill_process_group(self.group, Signal::TERM).is_ok() || matches!(self.process.try_wait(), Ok(None))
    }

    pub fn group_is_alive(&self) -> bool {
        test_kill_process_group(self.group).is_ok()
    }

    pub fn kill_group(&mut self) {
        let _ = kill_process_group(self.group, Signal::KILL);
        // In case it has moved to another group.
        let _ = self.process.start_kill();
    }
}

pub(super) struct Pipes {
    input: Mutex<Option<Arc<OwnedFd>>>,
    /// Our copy of the server's end. With it open a write never raises SIGPIPE, and we can see what was not read.
    input_reader: OwnedFd,
    output: OwnedFd,
}

impl Pipes {
    /// Whether a blocking caller can wait for output by itself.
    pub const CAN_LEND: bool = true;

    pub fn try_write(&self, slices: &[IoSlice]) -> io::Result<usize> {
        Ok(rustix::io::writev(self.input.lock().as_ref().ok_or(io::ErrorKind::BrokenPipe)?, slices)?)
    }

    /// Runs `flush` whenever there is room, until it succeeds.
    pub async fn write_when_possible(&self, flush: impl Fn() -> io::Result<()>) -> io::Result<()> {
        let input = self.input.lock().clone().ok_or(io::ErrorKind::BrokenPipe)?;
        let watch = os::watch(input.as_fd(), Interest::WRITABLE)?;
        watch.async_io(Interest::WRITABLE, |_| flush()).await
    }

    pub fn close_input(&self) {
        self.input.lock().take();
    }

    pub fn unread_input(&self) -> usize {
        ioctl_fionread(&self.input_reader).unwrap_or(0) as usize
    }

    /// Reads our own unread input back, so that nobody else ever can, and returns its length.
    pub fn take_back_input(&self) -> usize {
        let mut unread = vec![0; self.unread_input()];
        if unread.is_empty() || ioctl_fionbio(&self.input_reader, true).is_err() {
            return 0;
        }
        let count = rustix::io::read(&self.input_reader, &mut unread[..]).unwrap_or(0);
        // Anything less means that another reader is at work, and then it is not known who got what.
        if count == unread.len() { count } else { 0 }
    }

    /// Reads into the buffer's spare capacity.
    pub fn try_read(&self, buffer: &mut Vec<u8>) -> Flow {
        match rustix::io::read(&self.output, rustix::buffer::spare_capacity(buffer)) {
            Ok(0) => Flow::Ended,
            Ok(_) if buffer.len() == buffer.capacity() => Flow::More,
            Ok(_) | Err(Errno::AGAIN) => Flow::Drained,
            Err(Errno::INTR) => Flow::More,
            Err(_) => Flow::Ended,
        }
    }

    /// Blocks, and returns whether there is something to read.
    pub fn wait_for_output(&self, until: Instant) -> bool {
        let Some(length) = until.checked_duration_since(Instant::now()) else { return false };
        let mut output = [PollFd::new(&self.output, PollFlags::IN)];
        rustix::event::poll(&mut output, Timespec::try_from(length).ok().as_ref()).is_ok_and(|ready| ready > 0)
    }

    pub fn watch_output(&self) -> io::Result<Watch<'_>> {
        os::watch(self.output.as_fd(), Interest::READABLE).map(Watch)
    }
}

/// The output's registration with the reactor.
pub(super) struct Watch<'a>(AsyncFd<BorrowedFd<'a>>);

impl Watch<'_> {
    pub async fn when_readable(&self, read: impl FnOnce() -> Flow) -> Flow {
        let Ok(mut readiness) = self.0.readable().await else { return Flow::Ended };
        let flow = read();
        if flow == Flow::Drained {
            readiness.clear_ready();
        }
        flow
    }
}
