//! Pipes and process groups on Unix.

use std::future::poll_fn;
use std::io::{self, IoSlice};
use std::os::fd::OwnedFd;
use std::os::unix::process::ExitStatusExt;
use std::process::{Command, ExitStatus};
use std::task::{Context, Poll};
use std::time::{Duration, Instant};

use rustix::io::{ioctl_fionbio, ioctl_fionread};
use rustix::process::{
    Pid, Signal, WaitId, WaitIdOptions, WaitOptions, kill_process, kill_process_group, test_kill_process_group, waitid,
    waitpid,
};

use super::lifeline::{Lifeline, WATCHDOG_DELAY};
use crate::base::descriptors::NotInherited;
use crate::base::locks::Mutex;
use crate::runtime::{Direction, Watched, after, timeout};

/// How often to look for a process's exit where the system has no descriptor for it, at first and at last.
const FIRST_EXIT_CHECK: Duration = Duration::from_millis(1);
const LONGEST_EXIT_CHECK: Duration = Duration::from_millis(200);

pub(super) type Pipe = Watched<OwnedFd>;

pub(super) fn spawn(command: Command) -> io::Result<(Child, Pipes, Pipe)> {
    /// A new pipe is briefly inheritable there, and a program that got a server's stdin would keep it open.
    #[cfg(target_vendor = "apple")]
    static TURN: crate::base::process::PerProcess<Mutex<()>> = crate::base::process::PerProcess::new();
    #[cfg(target_vendor = "apple")]
    let _turn = TURN.get().lock();

    let ours = |end: OwnedFd| -> io::Result<Pipe> {
        ioctl_fionbio(&end, true)?;
        Watched::new(end)
    };
    let ((stdin, input), (output, stdout), (errors, stderr)) = (io::pipe()?, io::pipe()?, io::pipe()?);
    let (input, output, errors) = (ours(input.into())?, ours(output.into())?, ours(errors.into())?);
    let input_reader = NotInherited::new(stdin.try_clone()?.into());
    let pid = super::spawn::spawn(command, [stdin.into(), stdout.into(), stderr.into()])?;
    let child = Child {
        pid,
        lifeline: Lifeline::new(pid),
        watchdog_due: Some(after(WATCHDOG_DELAY)),
        exit: watch_exit(pid),
        status: None,
    };
    Ok((child, Pipes { input: Mutex::new(Some(input)), input_reader, output }, errors))
}

#[cfg(target_os = "linux")]
fn watch_exit(pid: Pid) -> Option<Watched<OwnedFd>> {
    Watched::new(rustix::process::pidfd_open(pid, rustix::process::PidfdFlags::empty()).ok()?).ok()
}

#[cfg(not(target_os = "linux"))]
fn watch_exit(_: Pid) -> Option<Watched<OwnedFd>> {
    None
}

pub(super) fn exit_code(status: ExitStatus) -> Option<i32> {
    status.code().or(status.signal().map(|signal| -signal))
}

/// Reads into the buffer's spare capacity.
pub(super) fn try_read(pipe: &OwnedFd, buffer: &mut Vec<u8>) -> io::Result<usize> {
    Ok(rustix::io::read(pipe, rustix::buffer::spare_capacity(buffer))?)
}

pub(super) struct Child {
    /// Also its group's.
    pid: Pid,
    lifeline: Lifeline,
    watchdog_due: Option<Instant>,
    /// Readable once it has exited.
    exit: Option<Watched<OwnedFd>>,
    /// Set once it has been reaped.
    status: Option<Option<ExitStatus>>,
}

impl Child {
    /// `None` if the status was lost, as when the host ignores SIGCHLD.
    pub async fn wait(&mut self) -> Option<ExitStatus> {
        let mut pause = FIRST_EXIT_CHECK;
        loop {
            if let Some(status) = self.try_wait() {
                return status;
            }
            if self.watchdog_due.take_if(|due| *due <= Instant::now()).is_some() {
                self.lifeline.hand_to_watchdog();
            }
            let until_due =
                self.watchdog_due.map_or(Duration::MAX, |due| due.saturating_duration_since(Instant::now()));
            let limit = if self.exit.is_some() { until_due } else { pause.min(until_due) };
            let exited = poll_fn(|cx| self.exit.as_ref().map_or(Poll::Pending, |exit| exit.poll_report(cx)));
            if timeout(limit, exited).await.is_some() {
                // Once is all that it reports.
                self.exit = None;
            }
            pause = (pause * 2).min(LONGEST_EXIT_CHECK);
        }
    }

    fn try_wait(&mut self) -> Option<Option<ExitStatus>> {
        if self.status.is_none() {
            self.status = match waitpid(Some(self.pid), WaitOptions::NOHANG) {
                Ok(None) => None,
                Ok(Some((_, status))) => Some(Some(ExitStatus::from_raw(status.as_raw()))),
                Err(_) => Some(None),
            };
        }
        self.status
    }

    /// Tells whether it has been stopped for using the terminal, which a group in the background may not.
    pub fn stop_check(&self) -> impl Fn() -> bool + use<> {
        let (pid, options) = (self.pid, WaitIdOptions::STOPPED | WaitIdOptions::NOHANG | WaitIdOptions::NOWAIT);
        move || {
            let signal = waitid(WaitId::Pid(pid), options).ok().flatten().and_then(|status| status.stopping_signal());
            matches!(signal, Some(libc::SIGTTIN | libc::SIGTTOU))
        }
    }

    /// Returns whether anything was left to ask.
    pub fn terminate_group(&mut self) -> bool {
        // A stopped process would not hear it otherwise.
        let is_asked = [Signal::TERM, Signal::CONT].iter().all(|signal| kill_process_group(self.pid, *signal).is_ok());
        is_asked || self.try_wait().is_none()
    }

    pub fn group_is_alive(&self) -> bool {
        test_kill_process_group(self.pid).is_ok()
    }

    pub fn kill_group(&mut self) {
        let _ = kill_process_group(self.pid, Signal::KILL);
        // In case it has moved to another group.
        if self.try_wait().is_none() {
            let _ = kill_process(self.pid, Signal::KILL);
        }
    }
}

pub(super) struct Pipes {
    input: Mutex<Option<Pipe>>,
    /// Our copy of the server's end. With it open a write never raises SIGPIPE, and we can see what was not read.
    input_reader: NotInherited<OwnedFd>,
    pub output: Pipe,
}

impl Pipes {
    pub fn try_write(&self, slices: &[IoSlice]) -> io::Result<usize> {
        Ok(rustix::io::writev(&**self.input.lock().as_ref().ok_or(io::ErrorKind::BrokenPipe)?, slices)?)
    }

    pub fn poll_write(&self, cx: &mut Context<'_>, slices: &[IoSlice]) -> Poll<io::Result<usize>> {
        let input = self.input.lock();
        let input = input.as_ref().ok_or(io::ErrorKind::BrokenPipe)?;
        input.poll_io(cx, Direction::Write, |input| Ok(rustix::io::writev(input, slices)?))
    }

    pub fn close_input(&self) {
        self.input.lock().take();
    }

    pub fn unread_input(&self) -> usize {
        ioctl_fionread(&*self.input_reader).unwrap_or(0) as usize
    }

    /// Reads our own unread input back, so that nobody else ever can, and returns its length.
    pub fn take_back_input(&self) -> usize {
        let mut unread = vec![0; self.unread_input()];
        if unread.is_empty() || ioctl_fionbio(&*self.input_reader, true).is_err() {
            return 0;
        }
        let count = rustix::io::read(&*self.input_reader, &mut unread[..]).unwrap_or(0);
        // Anything less means that another reader is at work, and then it is not known who got what.
        if count == unread.len() { count } else { 0 }
    }
}
