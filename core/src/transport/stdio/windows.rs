//! Pipes and job objects on Windows.
//!
//! Anonymous pipes cannot be waited on without a thread each. So each stream is a named pipe, of which our end belongs
//! to the shared thread, and the server's end is an ordinary blocking handle.

use std::fs::{File, OpenOptions};
use std::hash::{BuildHasher, RandomState};
use std::io::{self, IoSlice, Read, Write};
use std::os::windows::fs::OpenOptionsExt;
use std::process::{Command, ExitStatus};
use std::sync::Arc;
use std::sync::atomic::{AtomicBool, AtomicUsize, Ordering};
use std::task::{Context, Poll};
use std::time::Duration;

use mio::windows::NamedPipe;
use process_wrap::tokio::{ChildWrapper, CommandWrap, CreationFlags, JobObject, KillOnDrop};
use windows_sys::Win32::Storage::FileSystem::{
    FILE_GENERIC_READ, FILE_GENERIC_WRITE, FILE_READ_ATTRIBUTES, FILE_WRITE_ATTRIBUTES,
};
use windows_sys::Win32::System::Threading::CREATE_NO_WINDOW;

use crate::base::locks::Mutex;
use crate::base::os;
use crate::runtime::{Direction, Watched, sleep};

/// Reads complete through the shared thread, so a server's last lines can arrive after the news of its exit.
const LAST_OUTPUT: Duration = Duration::from_millis(50);

pub(super) type Pipe = Watched<NamedPipe>;

/// A batch file such as `npx.cmd` is run by the standard library, which quotes its arguments or refuses them.
pub(super) fn spawn(mut command: Command) -> io::Result<(Child, Pipes, Pipe)> {
    let (input, stdin) = pipe(Direction::Write)?;
    let (output, stdout) = pipe(Direction::Read)?;
    let (errors, stderr) = pipe(Direction::Read)?;
    command.stdin(stdin).stdout(stdout).stderr(stderr);
    // A hidden console of its own keeps the host's Ctrl-C away from it. The job dies with the host, however that ends.
    let job = CommandWrap::from(tokio::process::Command::from(command))
        .wrap(CreationFlags(CREATE_NO_WINDOW))
        .wrap(KillOnDrop)
        .wrap(JobObject)
        .spawn()?;
    let child = Child { job, has_exited: false, is_killed: false };
    Ok((child, Pipes { input: Mutex::new(Some(input)), tally: Arc::default(), output }, errors))
}

/// Our end and the server's. There is one instance, so if anyone else connects first, this fails.
fn pipe(direction: Direction) -> io::Result<(Pipe, File)> {
    let name = format!(r"\\.\pipe\mcpdual-{}-{:016x}", std::process::id(), RandomState::new().hash_one(0));
    let ours = os::new_named_pipe(&name, direction == Direction::Read)?;
    // Runtimes such as Node's ask for and set the mode of their pipes.
    let access = match direction {
        Direction::Write => FILE_GENERIC_READ | FILE_WRITE_ATTRIBUTES,
        Direction::Read => FILE_GENERIC_WRITE | FILE_READ_ATTRIBUTES,
    };
    let theirs = OpenOptions::new().access_mode(access).open(&name)?;
    Ok((Watched::new(ours)?, theirs))
}

/// Reads into the buffer's spare capacity.
pub(super) fn try_read(mut pipe: &NamedPipe, buffer: &mut Vec<u8>) -> io::Result<usize> {
    let mut chunk = [0; 16 * 1024];
    let room = chunk.len().min(buffer.capacity() - buffer.len());
    let count = pipe.read(&mut chunk[..room])?;
    buffer.extend_from_slice(&chunk[..count]);
    Ok(count)
}

pub(super) fn exit_code(status: ExitStatus) -> Option<i32> {
    status.code()
}

pub(super) struct Child {
    job: Box<dyn ChildWrapper>,
    has_exited: bool,
    is_killed: bool,
}

impl Child {
    pub async fn wait(&mut self) -> Option<ExitStatus> {
        let status = self.job.inner_mut().wait().await.ok();
        if !self.has_exited {
            sleep(LAST_OUTPUT).await;
            self.has_exited = true;
        }
        status
    }

    /// Windows stops no process for using a console.
    pub fn stop_check(&self) -> impl Fn() -> bool + use<> {
        || false
    }

    /// Windows has no polite signal for another console's processes, so this kills, and leaves nothing to ask.
    pub fn terminate_group(&mut self) -> bool {
        self.kill_group();
        false
    }

    pub fn group_is_alive(&self) -> bool {
        !self.is_killed
    }

    pub fn kill_group(&mut self) {
        self.is_killed = true;
        let _ = self.job.start_kill();
    }
}

pub(super) struct Pipes {
    input: Mutex<Option<Pipe>>,
    tally: Arc<Tally>,
    pub output: Pipe,
}

/// How many bytes of input were written, and how many of them the server is known to have read.
#[derive(Default)]
struct Tally {
    written: AtomicUsize,
    read: AtomicUsize,
    is_flushing: AtomicBool,
}

impl Pipes {
    pub fn try_write(&self, slices: &[IoSlice]) -> io::Result<usize> {
        self.write(self.input.lock().as_ref().ok_or(io::ErrorKind::BrokenPipe)?, slices)
    }

    pub fn poll_write(&self, cx: &mut Context<'_>, slices: &[IoSlice]) -> Poll<io::Result<usize>> {
        let input = self.input.lock();
        input
            .as_ref()
            .ok_or(io::ErrorKind::BrokenPipe)?
            .poll_io(cx, Direction::Write, |input| self.write(input, slices))
    }

    fn write(&self, mut input: &NamedPipe, slices: &[IoSlice]) -> io::Result<usize> {
        let count = input.write_vectored(slices)?;
        self.tally.written.fetch_add(count, Ordering::SeqCst);
        Ok(count)
    }

    pub fn close_input(&self) {
        self.input.lock().take();
    }

    /// An upper bound, which falls when asked again. Peeking at the server's end would block while the server waits
    /// there, but a flush of our end returns once all has been read, or the server has gone.
    pub fn unread_input(&self) -> usize {
        let (read, written) = (self.tally.read.load(Ordering::SeqCst), self.tally.written.load(Ordering::SeqCst));
        let is_due = read != written && !self.tally.is_flushing.swap(true, Ordering::SeqCst);
        if is_due && self.flush_in_background(written).is_err() {
            self.tally.flushed(written);
        }
        written.wrapping_sub(read)
    }

    fn flush_in_background(&self, written: usize) -> io::Result<()> {
        let pipe = os::duplicate(self.input.lock().as_ref().ok_or(io::ErrorKind::BrokenPipe)?)?;
        let tally = self.tally.clone();
        let flush = move || {
            let _ = pipe.sync_all();
            tally.flushed(written);
        };
        std::thread::Builder::new().name("mcpdual-flush".into()).spawn(flush).map(drop)
    }

    /// Nothing can be read back, so whatever was written may have been seen.
    pub fn take_back_input(&self) -> usize {
        0
    }
}

impl Tally {
    fn flushed(&self, count: usize) {
        self.read.store(count, Ordering::SeqCst);
        self.is_flushing.store(false, Ordering::SeqCst);
    }
}
