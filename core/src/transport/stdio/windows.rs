//! Pipes and job objects on Windows.
//!
//! Anonymous pipes cannot be waited on without a thread each. So each stream is a named pipe, of which our end belongs
//! to the reactor, and the server's end is an ordinary blocking handle.

use std::fs::{File, OpenOptions};
use std::hash::{BuildHasher, RandomState};
use std::io::{self, IoSlice};
use std::os::windows::fs::OpenOptionsExt;
use std::os::windows::io::AsHandle;
use std::pin::pin;
use std::process::{Command, ExitStatus};
use std::sync::Arc;
use std::sync::atomic::{AtomicBool, AtomicUsize, Ordering};
use std::task::{Context, Poll, Waker};
use std::time::{Duration, Instant};

use process_wrap::tokio::{ChildWrapper, CommandWrap, CreationFlags, JobObject, KillOnDrop};
use tokio::net::windows::named_pipe::{NamedPipeServer, ServerOptions};
use tokio::sync::SetOnce;
use windows_sys::Win32::Storage::FileSystem::{
    FILE_GENERIC_READ, FILE_GENERIC_WRITE, FILE_READ_ATTRIBUTES, FILE_WRITE_ATTRIBUTES,
};
use windows_sys::Win32::System::Threading::CREATE_NO_WINDOW;

use super::Flow;
use crate::runtime::Mutex;

/// Reads complete through the reactor, so a server's last lines can arrive after the news of its exit.
const LAST_OUTPUT: Duration = Duration::from_millis(200);

/// Must be called inside the reactor's context.
///
/// A batch file such as `npx.cmd` is run by the standard library, which quotes its arguments or refuses them.
pub(super) fn spawn(mut command: Command) -> io::Result<(Child, Pipes, NamedPipeServer)> {
    let (input, stdin) = pipe(Direction::ToServer)?;
    let (output, stdout) = pipe(Direction::FromServer)?;
    let (errors, stderr) = pipe(Direction::FromServer)?;
    command.stdin(stdin).stdout(stdout).stderr(stderr);
    // A hidden console of its own keeps the host's Ctrl-C away from it. The job dies with the host, however that ends.
    let job = CommandWrap::from(tokio::process::Command::from(command))
        .wrap(CreationFlags(CREATE_NO_WINDOW))
        .wrap(KillOnDrop)
        .wrap(JobObject)
        .spawn()?;
    let output_ended = Arc::new(SetOnce::new());
    let child = Child { job, output_ended: output_ended.clone(), is_killed: false };
    let input = Mutex::new(Some(Arc::new(input)));
    Ok((child, Pipes { input, tally: Arc::default(), output, output_ended }, errors))
}

#[derive(Clone, Copy, PartialEq)]
enum Direction {
    ToServer,
    FromServer,
}

/// Our end and the server's. There is one instance, so if anyone else connects first, this fails.
fn pipe(direction: Direction) -> io::Result<(NamedPipeServer, File)> {
    let name = format!(r"\\.\pipe\mcpdual-{}-{:016x}", std::process::id(), RandomState::new().hash_one(0));
    let ours = ServerOptions::new()
        .first_pipe_instance(true)
        .max_instances(1)
        .access_inbound(direction == Direction::FromServer)
        .access_outbound(direction == Direction::ToServer)
        .create(&name)?;
    // Runtimes such as Node's ask for and set the mode of their pipes.
    let access = match direction {
        Direction::ToServer => FILE_GENERIC_READ | FILE_WRITE_ATTRIBUTES,
        Direction::FromServer => FILE_GENERIC_WRITE | FILE_READ_ATTRIBUTES,
    };
    let theirs = OpenOptions::new().access_mode(access).open(&name)?;
    let connected = pin!(ours.connect()).poll(&mut Context::from_waker(Waker::noop()));
    match connected {
        Poll::Ready(outcome) => outcome.map(|()| (ours, theirs)),
        Poll::Pending => Err(io::ErrorKind::NotConnected.into()),
    }
}

pub(super) fn exit_code(status: ExitStatus) -> Option<i32> {
    status.code()
}

pub(super) struct Child {
    job: Box<dyn ChildWrapper>,
    output_ended: Arc<SetOnce<()>>,
    is_killed: bool,
}

impl Child {
    /// Waits for the server itself or, once they have been killed, for all the processes of its job.
    pub async fn wait(&mut self) -> Option<ExitStatus> {
        if self.is_killed {
            return self.job.wait().await.ok();
        }
        let status = self.job.inner_mut().wait().await.ok();
        if tokio::time::timeout(LAST_OUTPUT, self.output_ended.wait()).await.is_err() {
            // A process that it started holds the pipe open. Once is enough to wait for that.
            let _ = self.output_ended.set(());
        }
        status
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
    input: Mutex<Option<Arc<NamedPipeServer>>>,
    tally: Arc<Tally>,
    output: NamedPipeServer,
    output_ended: Arc<SetOnce<()>>,
}

/// How many bytes of input were written, and how many of them the server is known to have read.
#[derive(Default)]
struct Tally {
    written: AtomicUsize,
    read: AtomicUsize,
    is_flushing: AtomicBool,
}

impl Pipes {
    /// Whether a blocking caller can wait for output by itself.
    pub const CAN_LEND: bool = false;

    fn input(&self) -> io::Result<Arc<NamedPipeServer>> {
        Ok(self.input.lock().clone().ok_or(io::ErrorKind::BrokenPipe)?)
    }

    pub fn try_write(&self, slices: &[IoSlice]) -> io::Result<usize> {
        let count = self.input()?.try_write_vectored(slices)?;
        self.tally.written.fetch_add(count, Ordering::SeqCst);
        Ok(count)
    }

    /// Runs `flush` whenever there is room, until it succeeds.
    pub async fn write_when_possible(&self, flush: impl Fn() -> io::Result<()>) -> io::Result<()> {
        let input = self.input()?;
        loop {
            input.writable().await?;
            match flush() {
                Err(error) if error.kind() == io::ErrorKind::WouldBlock => {}
                done => return done,
            }
        }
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
        let (pipe, tally) = (File::from(self.input()?.as_handle().try_clone_to_owned()?), self.tally.clone());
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

    /// Reads into the buffer's spare capacity.
    pub fn try_read(&self, buffer: &mut Vec<u8>) -> Flow {
        match self.output.try_read_buf(buffer) {
            Ok(1..) => Flow::More,
            Err(error) if error.kind() == io::ErrorKind::WouldBlock => Flow::Drained,
            Ok(0) | Err(_) => {
                let _ = self.output_ended.set(());
                Flow::Ended
            }
        }
    }

    /// Always false, since the pipe is never lent.
    pub fn wait_for_output(&self, _until: Instant) -> bool {
        false
    }

    pub fn watch_output(&self) -> io::Result<Watch<'_>> {
        Ok(Watch(&self.output))
    }
}

impl Tally {
    fn flushed(&self, count: usize) {
        self.read.store(count, Ordering::SeqCst);
        self.is_flushing.store(false, Ordering::SeqCst);
    }
}

/// The output, as the reactor waits on it.
pub(super) struct Watch<'a>(&'a NamedPipeServer);

impl Watch<'_> {
    pub async fn when_readable(&self, read: impl FnOnce() -> Flow) -> Flow {
        if self.0.readable().await.is_ok() { read() } else { Flow::Ended }
    }
}
