//! The shared thread's task for one process: it sees the process and its group to their end.

use std::process::ExitStatus;
use std::sync::Arc;
use std::time::Duration;

use tokio::sync::SetOnce;

use super::launcher::Context;
use super::platform::{self, Child};
use super::{Ending, Process};
use crate::base::error::{Error, ErrorKind, Fault, Result};
use crate::base::names::ENV;
use crate::runtime::{sleep, spawn, start_shared_thread, timeout};

/// The two graces and the kill fit in the two seconds that all clients have at exit.
const END_OF_INPUT_GRACE: Duration = Duration::from_millis(1300);
const TERMINATE_GRACE: Duration = Duration::from_millis(500);
/// How long exit, the end of stdout and the end of stderr wait for one another.
const LAST_WORDS: Duration = Duration::from_millis(250);
/// How often to look whether a server that has calls is stopped, at first and at last.
const FIRST_STOP_CHECK: Duration = Duration::from_millis(100);
const LONGEST_STOP_CHECK: Duration = Duration::from_secs(2);

pub(super) fn launch(command: std::process::Command, context: &Arc<Context>) -> Result<Arc<Process>> {
    let label = &context.reporter.label;
    start_shared_thread()?;
    let (child, pipes, stderr_pipe) = platform::spawn(command).map_err(|cause| {
        let advice = "Check that it is a program for this system, and that its interpreter is installed";
        Error::from_os(&format!("start {label}"), &cause, advice)
    })?;
    log::debug!("{label}: started");
    let (cleanup, process) = (context.hooks.cleanups.begin(), Process::start(context.clone(), pipes)?);

    let supervised = process.clone();
    spawn(async move {
        let (process, stderr_ended) = (&*supervised, SetOnce::new());
        let reading_stderr = async {
            process.stderr.drain(stderr_pipe, &process.context.reporter).await;
            let _ = stderr_ended.set(());
            std::future::pending().await
        };
        tokio::select! {
            biased;
            () = reading_stderr => {}
            () = see_out(process, child, &stderr_ended) => {}
        }
        log::debug!("{}: ended", process.context.reporter.label);
        process.finish();
        drop((supervised, cleanup));
    })?;
    Ok(process)
}

async fn see_out(process: &Process, mut child: Child, stderr_ended: &SetOnce<()>) {
    let is_stopped = child.stop_check();
    tokio::select! {
        biased;
        _ = process.ending.wait() => {}
        _ = child.wait() => process.end(Ending::Exited),
        () = until_stopped(process, is_stopped) => process.end(Ending::WantsTerminal),
    }
    let ending = process.ending.get().copied().unwrap_or(Ending::Exited);
    let mut status = None;
    if matches!(ending, Ending::Exited | Ending::OutputClosed) {
        status = timeout(LAST_WORDS, child.wait()).await;
        timeout(LAST_WORDS, stderr_ended.wait()).await;
        process.read_last_output();
    }
    if ending == Ending::Graceful {
        // Gives a last cancellation the chance to go out.
        process.flush();
        process.pipes.close_input();
        fail_calls(process, ending, status, 0);
        timeout(END_OF_INPUT_GRACE, child.wait()).await;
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
        if timeout(TERMINATE_GRACE, group_gone).await.is_none() {
            child.kill_group();
        }
    }
    timeout(Duration::from_secs(5), child.wait()).await;
}

/// The system reports a stop only by a signal, which is the host's. So it is looked for, while calls are waiting.
async fn until_stopped(process: &Process, is_stopped: impl Fn() -> bool) {
    let mut pause = FIRST_STOP_CHECK;
    loop {
        sleep(pause).await;
        if is_stopped() {
            return;
        }
        pause = (pause * 2).min(LONGEST_STOP_CHECK);
        if process.until_called().await {
            pause = FIRST_STOP_CHECK;
        }
    }
}

/// `status` is `None` if the process is still running, and `Some(None)` if the host reaped it first.
fn fail_calls(process: &Process, ending: Ending, status: Option<Option<ExitStatus>>, left_in_pipe: usize) {
    let (reporter, code) = (&process.context.reporter, status.flatten().and_then(platform::exit_code));
    let what = match (status, code) {
        (_, Some(signal @ ..0)) if cfg!(unix) => format!("was ended by signal {}", -signal),
        (_, Some(code)) => format!("exited with status {code}"),
        (Some(_), None) => "exited".into(),
        (None, _) if ending == Ending::OutputClosed => "closed its output".into(),
        (None, _) => "was stopped".into(),
    };
    let lost = |text: String| Error::new(ErrorKind::Connection, format!("{} {text}", reporter.label));
    let mut death = match ending {
        Ending::EndlessLine => reporter.too_large(process.context.max_message_bytes).with_fault(Fault::Exited),
        // It has no fault to recover from, since another process would stop in the same way.
        Ending::WantsTerminal => lost("was stopped for using the terminal, as a prompt for a password does".into())
            .adding(&format!(
                "A server cannot ask there: give it its credentials another way, such as an ssh agent or {ENV}"
            )),
        _ => lost(format!("{what} before it answered")).with_fault(Fault::Exited),
    };
    death.0.exit_status = code;
    process.fail_calls(process.with_stderr(death), left_in_pipe);
}
