//! Runs the command on pipes or on a pseudo-terminal, in a home folder of its own.

use std::fs::{self, File};
use std::io::{Read, Write};
use std::os::fd::{AsRawFd, FromRawFd, OwnedFd};
use std::os::unix::process::CommandExt;
use std::path::{Path, PathBuf};
use std::process::{Child, Command, Stdio};
use std::sync::mpsc::{self, Receiver, RecvTimeoutError};
use std::time::Duration;

use mcpdual_fixtures::{Exchange, HttpServer, Kind, StdioServer, is_running};
use serde_json::{Value, json};
use tempfile::TempDir;

const PATIENCE: Duration = Duration::from_secs(60);

/// A server as a command line names it.
pub trait Named {
    /// The words that go before the operands, and those that go after.
    fn words(&self) -> (Vec<String>, Vec<String>);
}

impl Named for HttpServer {
    fn words(&self) -> (Vec<String>, Vec<String>) {
        (vec![self.url()], Vec::new())
    }
}

impl Named for StdioServer {
    fn words(&self) -> (Vec<String>, Vec<String>) {
        (Vec::new(), [vec!["--".into()], self.command()].concat())
    }
}

pub struct Home(TempDir);

impl Home {
    pub fn new() -> Self {
        Self(TempDir::new().unwrap())
    }

    pub fn path(&self) -> &Path {
        self.0.path()
    }

    pub fn write(&self, name: &str, contents: impl AsRef<[u8]>) -> PathBuf {
        let path = self.path().join(name);
        fs::write(&path, contents).unwrap();
        path
    }

    pub fn command(&self, args: &[&str]) -> Command {
        let mut command = Command::new(env!("CARGO_BIN_EXE_mcpdual"));
        command.args(args).current_dir(self.path()).env_clear().stdin(Stdio::null());
        command.env("HOME", self.path()).env("PATH", "/usr/bin:/bin").env("TERM", "xterm").env("BROWSER", "true");
        // SAFETY: `signal` is safe between fork and exec. Under `nohup` or a shell's `&`, these are inherited as ignored.
        unsafe {
            command.pre_exec(|| {
                libc::signal(libc::SIGHUP, libc::SIG_DFL);
                libc::signal(libc::SIGINT, libc::SIG_DFL);
                Ok(())
            });
        }
        command
    }

    /// `args` starts with the subcommand.
    pub fn on(&self, server: &dyn Named, args: &[&str]) -> Command {
        let (before, after) = server.words();
        let mut command = self.command(&args[..1]);
        command.args(before).args(&args[1..]).args(after);
        command
    }

    /// A browser that only writes down its URL, for [`opened`](Self::opened).
    pub fn browser(&self) -> String {
        let script = self.write("browser", "printf %s \"$1\" > opening && mv opening opened\n");
        format!("sh {} %s", script.display())
    }

    pub fn opened(&self) -> String {
        eventually("no browser was opened", || fs::read_to_string(self.path().join("opened")).ok())
    }
}

/// For what gives no event to wait on.
fn eventually<T>(complaint: &str, look: impl Fn() -> Option<T>) -> T {
    for _ in 0..PATIENCE.as_millis() / 20 {
        if let Some(found) = look() {
            return found;
        }
        std::thread::sleep(Duration::from_millis(20));
    }
    panic!("{complaint}");
}

pub fn run(server: &dyn Named, args: &[&str]) -> Finished {
    Home::new().on(server, args).finish()
}

#[derive(Debug)]
pub struct Finished {
    pub code: i32,
    pub stdout: String,
    pub stderr: String,
}

impl Finished {
    #[track_caller]
    pub fn text(self) -> String {
        assert_eq!(self.code, 0, "{self:?}");
        self.stdout
    }

    #[track_caller]
    pub fn json(self) -> Value {
        serde_json::from_str(&self.text()).unwrap()
    }

    /// Checks for one error, which has each of `phrases`.
    #[track_caller]
    pub fn fails(&self, code: i32, phrases: &[&str]) {
        assert_eq!(self.code, code, "{self:?}");
        assert_eq!(self.stderr.lines().filter(|line| line.starts_with("error: ")).count(), 1, "{self:?}");
        assert_has(&self.stderr, phrases);
    }
}

#[track_caller]
pub fn assert_has(text: &str, phrases: &[&str]) {
    phrases.iter().for_each(|phrase| assert!(text.contains(phrase), "no {phrase:?} in:\n{text}"));
}

#[track_caller]
pub fn assert_gone(server: &StdioServer) {
    let started = server.wire().starts();
    assert!(!started.is_empty() && !started.into_iter().any(is_running));
}

/// A modern server that answers `method` with `result`.
pub fn answering(method: &'static str, result: Value) -> HttpServer {
    HttpServer::scripted(Kind::Modern, move |x| match x.method() == method {
        true => complete(x, result.clone()),
        false => x.standard(),
    })
}

pub fn complete(exchange: &mut Exchange, mut result: Value) {
    result["resultType"] = json!("complete");
    exchange.result(result);
}

pub trait Launch {
    fn finish(&mut self) -> Finished;
    /// Watches stdout and stderr together, and can write to stdin.
    fn on_pipes(&mut self) -> Running;
    fn on_terminal(&mut self) -> Running;
}

impl Launch for Command {
    fn finish(&mut self) -> Finished {
        let output = self.output().unwrap();
        let text = |bytes: Vec<u8>| String::from_utf8_lossy(&bytes).into_owned();
        Finished { code: output.status.code().unwrap(), stdout: text(output.stdout), stderr: text(output.stderr) }
    }

    fn on_pipes(&mut self) -> Running {
        let ((stdin, keyboard), (screen, stdout)) = (std::io::pipe().unwrap(), std::io::pipe().unwrap());
        Running::start(self, [stdin.into(), stdout.into()], keyboard.into(), screen.into())
    }

    fn on_terminal(&mut self) -> Running {
        let (ours, theirs) = pseudo_terminal();
        // SAFETY: both calls are safe between fork and exec. They make Ctrl-C on the terminal a signal.
        unsafe {
            self.pre_exec(|| {
                libc::setsid();
                libc::ioctl(0, libc::TIOCSCTTY as _, 0);
                Ok(())
            });
        }
        Running::start(self, [theirs.try_clone().unwrap(), theirs], ours.try_clone().unwrap(), ours)
    }
}

fn pseudo_terminal() -> (OwnedFd, OwnedFd) {
    let (mut ours, mut theirs) = (0, 0);
    let mut size = libc::winsize { ws_row: 24, ws_col: 100, ws_xpixel: 0, ws_ypixel: 0 };
    // SAFETY: the pointers are valid or null, and on success both descriptors are new and ours.
    let ends = unsafe {
        assert_eq!(libc::openpty(&mut ours, &mut theirs, std::ptr::null_mut(), std::ptr::null_mut(), &raw mut size), 0);
        [OwnedFd::from_raw_fd(ours), OwnedFd::from_raw_fd(theirs)]
    };
    // The copies close on exec.
    ends.map(|end| end.try_clone().unwrap()).into()
}

pub struct Running {
    child: Child,
    keyboard: File,
    output: Receiver<Vec<u8>>,
    seen: Vec<u8>,
    /// How much of `seen` earlier expectations have passed.
    passed: usize,
}

impl Running {
    fn start(command: &mut Command, [input, output]: [OwnedFd; 2], keyboard: OwnedFd, screen: OwnedFd) -> Self {
        let child = command.stdin(input).stdout(output.try_clone().unwrap()).stderr(output).spawn().unwrap();
        command.stdin(Stdio::null()).stdout(Stdio::null()).stderr(Stdio::null());
        let (sender, output) = mpsc::channel();
        std::thread::spawn(move || {
            let (mut screen, mut buffer) = (File::from(screen), [0; 4096]);
            while let Ok(size @ 1..) = screen.read(&mut buffer) {
                let _ = sender.send(buffer[..size].to_vec());
            }
        });
        Self { child, keyboard: keyboard.into(), output, seen: Vec::new(), passed: 0 }
    }

    /// Waits for `phrase`, and returns what came between the last one and it.
    #[track_caller]
    pub fn expect(&mut self, phrase: &str) -> String {
        loop {
            let unread = &self.seen[self.passed..];
            if let Some(at) = unread.windows(phrase.len()).position(|window| window == phrase.as_bytes()) {
                self.passed += at + phrase.len();
                return String::from_utf8_lossy(&unread[..at]).into();
            }
            match self.output.recv_timeout(PATIENCE) {
                Ok(bytes) => self.seen.extend(bytes),
                Err(_) => panic!("no {phrase:?} in:\n{}", String::from_utf8_lossy(&self.seen)),
            }
        }
    }

    #[track_caller]
    pub fn reply(&mut self, prompt: &str, keys: &str) {
        self.expect(prompt);
        self.press(keys);
    }

    pub fn press(&mut self, keys: &str) {
        self.keyboard.write_all(keys.as_bytes()).unwrap();
    }

    /// Waits until the terminal has stopped echoing, as it does for a password.
    pub fn press_unseen(&mut self, keys: &str) {
        // SAFETY: all zeroes is a valid `termios`, and the descriptor is open.
        let echoes = || unsafe {
            let mut modes: libc::termios = std::mem::zeroed();
            assert_eq!(libc::tcgetattr(self.keyboard.as_raw_fd(), &mut modes), 0);
            modes.c_lflag & libc::ECHO != 0
        };
        eventually("the echo stayed on", || (!echoes()).then_some(()));
        self.press(keys);
    }

    pub fn signal(&self, signal: i32) {
        // SAFETY: the child has not been reaped, so the id is still its own.
        assert_eq!(unsafe { libc::kill(self.child.id() as i32, signal) }, 0);
    }

    /// Checks the exit code, and returns all of the output.
    #[track_caller]
    pub fn exits(mut self, code: i32) -> String {
        let end = loop {
            match self.output.recv_timeout(PATIENCE) {
                Ok(bytes) => self.seen.extend(bytes),
                Err(end) => break end,
            }
        };
        let seen = String::from_utf8_lossy(&self.seen).into_owned();
        assert_eq!(end, RecvTimeoutError::Disconnected, "still running after:\n{seen}");
        assert_eq!(self.child.wait().unwrap().code(), Some(code), "{seen}");
        seen
    }
}

impl Drop for Running {
    fn drop(&mut self) {
        let _ = self.child.kill();
        let _ = self.child.wait();
    }
}
