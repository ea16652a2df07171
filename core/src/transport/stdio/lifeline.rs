//! Ends a server's process group if the host dies without closing it.
//!
//! Linux's parent-death signal would not do: it reaches only the server itself, leaves it no time to save, and fires
//! when the thread that started it ends. Instead one small shell watches a pipe from this process. When that ends, it
//! gives the servers a second, asks them to end, and then kills them.
//!
//! Starting the shell would slow down a program that makes one call and exits. So at first, and where there is no
//! shell, a tripwire guards the group: a pipe whose closing makes Linux kill it at once.

use std::fs::File;
use std::io::{self, PipeReader, PipeWriter, Write};
use std::process::Command;
use std::time::Duration;

use rustix::io::retry_on_intr;
use rustix::process::{Pid, WaitOptions, waitpgid, waitpid};

use super::spawn::spawn;
use crate::base::descriptors::NotInherited;
use crate::base::locks::Mutex;
use crate::base::process::PerProcess;
use crate::runtime::{sleep, spawn as spawn_task};

/// How long a server runs before the watchdog takes it over.
pub(super) const WATCHDOG_DELAY: Duration = Duration::from_millis(if cfg!(target_os = "linux") { 50 } else { 0 });
/// Each line is the whole list of groups. It runs in the background, so that the host has no child that it did not ask for.
const SCRIPT: &str = "exec 3<&0; { while read -r line; do groups=$line; done; [ -n \"$groups\" ] || exit; \
    sleep 1; kill -TERM $groups; sleep 1; kill -KILL $groups; } <&3 &";

static GUARDED: PerProcess<Mutex<Guarded>> = PerProcess::new();

#[derive(Default)]
struct Guarded {
    groups: Vec<Pid>,
    /// It runs for as long as there are any.
    watchdog: Option<Watchdog>,
}

/// Guards one group until it is dropped.
pub(super) struct Lifeline {
    group: Pid,
    _tripwire: Option<Tripwire>,
}

impl Lifeline {
    pub fn new(group: Pid) -> Self {
        Self { group, _tripwire: Tripwire::new(group).ok() }
    }

    pub fn hand_to_watchdog(&mut self) {
        let mut guarded = GUARDED.get().lock();
        if guarded.watchdog.is_none() {
            guarded.watchdog = Watchdog::start().ok();
        }
        let Guarded { groups, watchdog: Some(watchdog) } = &mut *guarded else { return };
        groups.push(self.group);
        if watchdog.watch(groups).is_ok() {
            self._tripwire = None;
        }
    }
}

impl Drop for Lifeline {
    fn drop(&mut self) {
        let Guarded { groups, watchdog } = &mut *GUARDED.get().lock();
        groups.retain(|group| *group != self.group);
        // One that has not been told would take the end of its input for the host's death.
        if let Some(watchdog) = watchdog.take_if(|watchdog| watchdog.watch(groups).is_ok() && groups.is_empty()) {
            watchdog.end();
        }
    }
}

struct Watchdog {
    group: Pid,
    input: NotInherited<PipeWriter>,
    /// With it open, a write never raises SIGPIPE.
    _reader: NotInherited<PipeReader>,
}

impl Watchdog {
    fn start() -> io::Result<Self> {
        let ((reader, input), null) = (io::pipe()?, File::options().write(true).open("/dev/null")?);
        rustix::io::ioctl_fionbio(&input, true)?;
        let (reader, input) = (NotInherited::new(reader), NotInherited::new(input));
        let mut command = Command::new("/bin/sh");
        command.args(["-c", SCRIPT, "mcpdual-watchdog"]).current_dir("/");
        command.env_clear().env("PATH", "/usr/bin:/bin:/run/current-system/sw/bin");
        let group = spawn(command, [reader.try_clone()?.into(), null.try_clone()?.into(), null.into()])?;
        let _ = retry_on_intr(|| waitpid(Some(group), WaitOptions::empty()));
        Ok(Self { group, input, _reader: reader })
    }

    fn watch(&self, groups: &[Pid]) -> io::Result<()> {
        let line: String = groups.iter().map(|group| format!(" -{}", group.as_raw_pid())).collect();
        (&*self.input).write_all(format!("{line}\n").as_bytes())
    }

    /// A host that is a container's first process has adopted it, and must reap it.
    fn end(self) {
        let group = self.group;
        drop(self);
        let _ = spawn_task(async move {
            while matches!(waitpgid(group, WaitOptions::NOHANG), Ok(None)) {
                sleep(Duration::from_millis(10)).await;
            }
        });
    }
}

/// Both ends are ours. Whichever the system closes first, the other sends its signal.
struct Tripwire([NotInherited<std::os::fd::OwnedFd>; 2]);

impl Tripwire {
    fn new(group: Pid) -> io::Result<Self> {
        let (reader, writer) = io::pipe()?;
        let tripwire = Self([reader.into(), writer.into()].map(NotInherited::new));
        tripwire.0.iter().try_for_each(|end| crate::base::os::kill_group_on_hangup(end, group))?;
        Ok(tripwire)
    }
}

impl Drop for Tripwire {
    fn drop(&mut self) {
        self.0.iter().for_each(|end| _ = rustix::fs::fcntl_setfl(&**end, rustix::fs::OFlags::empty()));
    }
}
