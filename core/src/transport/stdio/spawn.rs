//! Starts a program in a process group of its own, with three descriptors and no other.
//!
//! The standard library passes on whatever the host has left inheritable, such as a JVM's files and listening sockets.
#![allow(unsafe_code)]

use std::io;
use std::os::fd::OwnedFd;
use std::os::unix::process::CommandExt;
use std::process::Command;

use rustix::process::Pid;

use crate::base::os;

/// `command` must have its program's path and its whole environment. `streams` become its 0, 1 and 2.
pub(super) fn spawn(mut command: Command, streams: [OwnedFd; 3]) -> io::Result<Pid> {
    #[cfg(all(target_os = "linux", target_env = "gnu"))]
    if let Some(glibc) = without_fork::Glibc::find() {
        return glibc.spawn(&command, &streams);
    }
    let ([input, output, errors], limit) = (streams, os::descriptor_limit());
    command.stdin(input).stdout(output).stderr(errors).process_group(0);
    // SAFETY: between fork and exec it only makes system calls.
    unsafe {
        command.pre_exec(move || {
            close_others_on_exec(limit);
            Ok(())
        })
    };
    pid_of(command.spawn()?.id().cast_signed())
}

/// They are not closed at once, since the standard library reports a failed exec through one of them.
fn close_others_on_exec(limit: usize) {
    // SAFETY: it only sets a flag on descriptors, and does nothing to a number that is not one.
    unsafe {
        #[cfg(target_os = "linux")]
        if libc::syscall(libc::SYS_close_range, 3, u32::MAX, libc::CLOSE_RANGE_CLOEXEC) == 0 {
            return;
        }
        (3..limit as libc::c_int).for_each(|descriptor| _ = libc::fcntl(descriptor, libc::F_SETFD, libc::FD_CLOEXEC));
    }
}

fn pid_of(raw: i32) -> io::Result<Pid> {
    Pid::from_raw(raw).ok_or_else(|| io::Error::other("the new process has no id"))
}

/// Forking a large host takes milliseconds, and may fail for lack of memory. Since 2.34 glibc can do without.
#[cfg(all(target_os = "linux", target_env = "gnu"))]
mod without_fork {
    use std::ffi::{CString, OsStr, c_char, c_int};
    use std::mem::{MaybeUninit, transmute};
    use std::os::fd::AsRawFd;
    use std::os::unix::ffi::OsStrExt;

    use libc::posix_spawn_file_actions_t as Actions;

    use super::*;

    type CloseFrom = unsafe extern "C" fn(*mut Actions, c_int) -> c_int;
    type ChangeFolder = unsafe extern "C" fn(*mut Actions, *const c_char) -> c_int;

    /// Looked up as the program runs, so that one build also loads on an older glibc.
    pub struct Glibc {
        close_from: CloseFrom,
        change_folder: ChangeFolder,
    }

    impl Glibc {
        pub fn find() -> Option<Self> {
            // SAFETY: each name is of a function with that signature, and null becomes `None`.
            unsafe {
                let close_from = libc::dlsym(libc::RTLD_DEFAULT, c"posix_spawn_file_actions_addclosefrom_np".as_ptr());
                let change_folder = libc::dlsym(libc::RTLD_DEFAULT, c"posix_spawn_file_actions_addchdir_np".as_ptr());
                Some(Self {
                    close_from: transmute::<*mut libc::c_void, Option<CloseFrom>>(close_from)?,
                    change_folder: transmute::<*mut libc::c_void, Option<ChangeFolder>>(change_folder)?,
                })
            }
        }

        pub fn spawn(&self, command: &Command, streams: &[OwnedFd; 3]) -> io::Result<Pid> {
            let text =
                |parts: &[&OsStr]| CString::new(parts.join(OsStr::new("=")).as_bytes()).map_err(io::Error::other);
            let words = std::iter::once(command.get_program()).chain(command.get_args());
            let words = words.map(|word| text(&[word])).collect::<io::Result<Vec<_>>>()?;
            let variables = command.get_envs().filter_map(|(name, value)| Some(text(&[name, value?])));
            let variables = variables.collect::<io::Result<Vec<_>>>()?;
            let folder = command.get_current_dir().map(|folder| text(&[folder.as_os_str()])).transpose()?;
            let pointers = |all: &[CString]| -> Vec<*mut c_char> {
                all.iter().map(|each| each.as_ptr().cast_mut()).chain([std::ptr::null_mut()]).collect()
            };
            // In a host that has closed its own 0, 1 or 2, one stream could be put in the place of another.
            let low = streams
                .iter()
                .map(|stream| (stream.as_raw_fd() < 3).then(|| rustix::io::fcntl_dupfd_cloexec(stream, 3)));
            let moved = low.map(Option::transpose).collect::<Result<Vec<_>, _>>()?;

            let check = |code: c_int| if code == 0 { Ok(()) } else { Err(io::Error::from_raw_os_error(code)) };
            let (mut actions, mut attributes, mut signals, mut pid) =
                (MaybeUninit::uninit(), MaybeUninit::uninit(), MaybeUninit::uninit(), 0);
            let (actions, attributes, signals) = (actions.as_mut_ptr(), attributes.as_mut_ptr(), signals.as_mut_ptr());
            // SAFETY: each structure is set up before its use and freed after it, and glibc cannot fail to set one up.
            // The strings and descriptors outlive the call.
            unsafe {
                libc::posix_spawn_file_actions_init(actions);
                libc::posix_spawnattr_init(attributes);
                let mut run = || {
                    for (number, (stream, moved)) in (0..).zip(streams.iter().zip(&moved)) {
                        let stream = moved.as_ref().unwrap_or(stream).as_raw_fd();
                        check(libc::posix_spawn_file_actions_adddup2(actions, stream, number))?;
                    }
                    check((self.close_from)(actions, 3))?;
                    folder.iter().try_for_each(|folder| check((self.change_folder)(actions, folder.as_ptr())))?;
                    // Whatever signals the host blocks, and though it may ignore SIGPIPE.
                    libc::sigemptyset(signals);
                    check(libc::posix_spawnattr_setsigmask(attributes, signals))?;
                    libc::sigaddset(signals, libc::SIGPIPE);
                    check(libc::posix_spawnattr_setsigdefault(attributes, signals))?;
                    let flags =
                        libc::POSIX_SPAWN_SETPGROUP | libc::POSIX_SPAWN_SETSIGMASK | libc::POSIX_SPAWN_SETSIGDEF;
                    check(libc::posix_spawnattr_setflags(attributes, flags as libc::c_short))?;
                    let (program, words, variables) = (words[0].as_ptr(), pointers(&words), pointers(&variables));
                    check(libc::posix_spawn(
                        &raw mut pid,
                        program,
                        actions,
                        attributes,
                        words.as_ptr(),
                        variables.as_ptr(),
                    ))
                };
                let outcome = run();
                libc::posix_spawn_file_actions_destroy(actions);
                libc::posix_spawnattr_destroy(attributes);
                outcome?;
            }
            pid_of(pid)
        }
    }
}
