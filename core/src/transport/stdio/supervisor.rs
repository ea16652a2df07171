//! The reactor's task for one process: it reads, writes, and sees the process and its group to their end.

use std::process::ExitStatus;
use std::sync::Arc;
use std::task::Waker;
use std::time::Duration;

use tokio::time::{sleep, timeout};

use super::calls::{LOAN, Reader};
use super::platform::{self, Child};
use super::{Flow, Process};
use crate::error::{Error, ErrorKind, Fault, Result};
use crate::transport::Peer;

/// The two graces and the kill fit in the two seconds that all clients have at exit.
const END_OF_INPUT_GRACE: Duration = Duration::from_millis(1300);
const TERMINATE_GRACE: Duration = Duration::from_millis(500);
/// How long exit, the end of stdout and the end of stderr wait for one another.
const LAST_WORDS: Duration = Duration::from_millis(250);
/// How long requests wait for their host to write them.
const LONGEST_GATHERING: Duration = Duration::from_millis(1);
const QUOTED_STDERR_LINES: usize = 8;

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub(crate) enum Ending {
    /// End of input first, with time to save.
    Graceful,
    /// It never connected, so it is not waited for.
    Abrupt,
    Exited,
    OutputClosed,
    EndlessLine,
}

pub(super) fn launch(command: std::process::Command, peer: Arc<Peer>) -> Result<Arc<Process>> {
    let reactor = peer.shared.reactor()?;
    let spawned = {
        #[cfg(target_vendor = "apple")]
        let _turn = peer.shared.spawning.lock();
        let _context = reactor.enter();
        platform::spawn(command)
    };
    let (child, pipes, stderr_pipe) = spawned.map_err(|cause| {
        let advice = "Check that it is a program for this system, and that its interpreter is installed";
        Error::from_os(&format!("start {}", peer.label), &cause, advice)
    })?;
    log::debug!("{}: started", peer.label);
    let chore = peer.chores.begin();
    let process = Arc::new(Process::new(peer, pipes));

    let supervised = process.clone();
    reactor.spawn(async move {
        let process = &*supervised;
        let stderr_ended = tokio::sync::SetOnce::new();
        let pumps = async {
            let stderr = async {
                process.stderr.drain(stderr_pipe, &process.peer).await;
                stderr_ended.set(())
            };
            let _ = tokio::join!(read(process), write(process), stderr);
        };
        tokio::select! {
            biased;
            () = pumps => {}
            () = see_out(process, child, &stderr_ended) => {}
        }
        log::debug!("{}: ended", process.peer.label);
        let _ = process.ended.set(());
        drop((supervised, chore));
    });
    Ok(process)
}

async fn read(process: &Process) {
    loop {
        let Ok(watch) = process.pipes.watch_output() else { return process.end(Ending::OutputClosed) };
        while process.calls.lock().reader == Reader::Reactor {
            match watch.when_readable(|| process.read_available()).await {
                Flow::More => tokio::task::yield_now().await,
                Flow::Drained => {}
                Flow::Ended => return,
            }
        }
        // While the pipe is lent, even being registered for it would wake this thread at every answer.
        drop(watch);
        loop {
            let _ = timeout(LOAN, process.wake_reader.notified()).await;
            let mut calls = process.calls.lock();
            match calls.reader {
                Reader::Caller => {}
                Reader::Nobody { lent_lately: true } => calls.reader = Reader::Nobody { lent_lately: false },
                Reader::Nobody { lent_lately: false } | Reader::Reactor => {
                    calls.reader = Reader::Reactor;
                    break;
                }
            }
        }
    }
}

/// Never returns.
async fn write(process: &Process) {
    let flush = || process.outbox.lock().flush(|slices| process.pipes.try_write(slices));
    loop {
        let gathered = async {
            process.gathering.notified().await;
            sleep(LONGEST_GATHERING).await;
        };
        tokio::select! {
            () = process.wake_writer.notified() => {}
            () = gathered => {}
        }
        if flush().is_err() && process.pipes.write_when_possible(flush).await.is_err() {
            process.end(Ending::OutputClosed);
        }
    }
}

async fn see_out(process: &Process, mut child: Child, stderr_ended: &tokio::sync::SetOnce<()>) {
    tokio::select! {
        _ = child.wait() => process.end(Ending::Exited),
        _ = process.ending.wait() => {}
    }
    let ending = process.ending.get().copied().unwrap_or(Ending::Exited);
    let mut status = None;
    if matches!(ending, Ending::Exited | Ending::OutputClosed) {
        status = timeout(LAST_WORDS, child.wait()).await.ok();
        let _ = timeout(LAST_WORDS, stderr_ended.wait()).await;
        // It may have answered just before it exited, and only the end of output completes a line with no newline.
        // That end never comes while a child of its own survives.
        (0..64).find(|_| process.read_available() == Flow::Ended);
    }
    if ending == Ending::Graceful {
        // Gives a last cancellation the chance to go out.
        let _ = process.outbox.lock().flush(|slices| process.pipes.try_write(slices));
        process.pipes.close_input();
        fail_calls(process, ending, status, 0);
        let _ = timeout(END_OF_INPUT_GRACE, child.wait()).await;
    } else {
        process.pipes.close_input();
        fail_calls(process, ending, status, process.pipes.take_back_input());
    }

    if child.terminate_group() {
        let group_gone = async {
            child.wait().await;
            while child.group_is_alive() {
                sleep(Duration::from_millis(5)).await;
            }
        };
        if timeout(TERMINATE_GRACE, group_gone).await.is_err() {
            child.kill_group();
        }
    }
    let _ = timeout(Duration::from_secs(5), child.wait()).await;
}

/// `status` is `None` if the process is still running, and `Some(None)` if the host reaped it first.
fn fail_calls(process: &Process, ending: Ending, status: Option<Option<ExitStatus>>, left_in_pipe: usize) {
    let peer = &*process.peer;
    let code = status.flatten().and_then(platform::exit_code);
    let what = match (status, code) {
        (_, Some(signal @ ..0)) if cfg!(unix) => format!("was ended by signal {}", -signal),
        (_, Some(code)) => format!("exited with status {code}"),
        (Some(_), None) => "exited".into(),
        (None, _) if ending == Ending::OutputClosed => "closed its output".into(),
        (None, _) => "was stopped".into(),
    };
    let mut death = match ending {
        Ending::EndlessLine => peer.too_large(),
        _ => Error::new(ErrorKind::Connection, format!("{} {what} before it answered", peer.label)),
    };
    death.0.exit_status = code;
    let death = process.with_stderr(death).with_fault(Fault::Exited);
    let mut calls = process.calls.lock();
    let wakers = calls.fail_all(death, &process.outbox.lock().abandon(left_in_pipe));
    drop(calls);
    wakers.into_iter().for_each(Waker::wake);
}

impl Process {
    /// Adds what the server last wrote to stderr, which usually says what is wrong.
    pub fn with_stderr(&self, mut error: Error) -> Error {
        let Some(tail) = self.stderr.tail(&self.peer).filter(|_| error.0.stderr.is_none()) else { return error };
        let lines: Vec<_> = tail.lines().map(str::trim).filter(|line| !line.is_empty()).collect();
        let last = lines[lines.len().saturating_sub(QUOTED_STDERR_LINES)..].join(" | ");
        let shown: String = last.chars().skip(last.chars().count().saturating_sub(800)).collect();
        error = error.adding(&format!("Its stderr ends: {shown}"));
        error.0.stderr = Some(tail);
        error
    }
}
