//! The two transports and the threads under them: framing, faults, limits, and the habits of a host process.
#![cfg_attr(windows, allow(dead_code, unused_imports))]

mod background;
mod bodies;
mod connections;
#[cfg(target_os = "linux")]
mod descriptors;
mod executors;
#[cfg(target_os = "linux")]
mod hosts;
mod http;
mod http2;
mod keep_alive;
#[cfg(all(target_os = "linux", target_env = "gnu"))]
mod leaks;
#[cfg(target_os = "linux")]
mod lifetimes;
mod limits;
mod max_timeout;
#[cfg(target_os = "linux")]
mod memory_cap;
mod proxies;
mod queueing;
mod redirects;
mod secrets;
mod stdio;
mod tls;
mod trace_log;

use std::io::{BufRead, BufReader, Write};
use std::process::{Child, Command, Stdio};
use std::time::{Duration, Instant};

use mcpdual_core::{Client, Error, ErrorKind, Options, Target};
use mcpdual_fixtures::{Exchange, HttpServer, Kind};
use serde_json::Value;

use crate::support::{answering, echo, structured};

/// The limit for a call that is meant to time out.
const BRIEF: Duration = Duration::from_millis(200);
/// The limit for anything that is meant to happen.
const PATIENCE: Duration = Duration::from_secs(60);

fn options() -> Options {
    Options::new().timeout(PATIENCE)
}

/// Skips detection, so that the first request is the test's own and has the id 1.
fn pinned() -> Options {
    options().protocol_version("2026-07-28")
}

#[track_caller]
fn connect(target: impl Into<Target>, options: Options) -> Client {
    let client = Client::new(target, options).unwrap();
    client.connect().wait().unwrap();
    client
}

/// A modern server on which `script` answers the tool calls.
fn on_calls(script: impl Fn(&mut Exchange) + Send + Sync + 'static) -> HttpServer {
    answering(Kind::Modern, "tools/call", script)
}

/// The error of one tool call that `script` answers.
#[track_caller]
fn error_from(script: impl Fn(&mut Exchange) + Send + Sync + 'static) -> Error {
    let server = on_calls(script);
    let error = echo(&connect(server.url(), options()), "hi").unwrap_err();
    assert_eq!(server.wire().count("tools/call"), 1, "{error}");
    error
}

#[track_caller]
fn assert_error(error: &Error, kind: ErrorKind, words: &str) {
    assert!(error.kind() == kind && error.message().contains(words), "expected {kind} with {words:?}, got {error:?}");
}

fn gzip(bytes: impl AsRef<[u8]>) -> Vec<u8> {
    let mut encoder = flate2::write::GzEncoder::new(Vec::new(), flate2::Compression::fast());
    encoder.write_all(bytes.as_ref()).unwrap();
    encoder.finish().unwrap()
}

/// An orphan is reaped by init, which in a container may never happen.
fn is_gone(pid: u32) -> bool {
    !mcpdual_fixtures::is_running(pid)
        || std::fs::read_to_string(format!("/proc/{pid}/stat")).is_ok_and(|stat| stat.contains(") Z "))
}

/// For what gives no event to wait on.
#[track_caller]
fn eventually(mut holds: impl FnMut() -> bool) {
    let deadline = Instant::now() + PATIENCE;
    while !holds() {
        assert!(Instant::now() < deadline, "it never happened");
        std::thread::sleep(Duration::from_millis(10));
    }
}

/// An HTTP server whose threads, descriptors and memory are not this process's. It ends with its stdin.
struct Outside {
    child: Child,
    url: String,
}

impl Outside {
    fn start(flags: &[&str]) -> Self {
        let mut command = Command::new(mcpdual_fixtures::binary());
        command.args(["modern", "--http"]).args(flags);
        let mut child = command.stdin(Stdio::piped()).stdout(Stdio::piped()).spawn().unwrap();
        let url = BufReader::new(child.stdout.take().unwrap()).lines().next().unwrap().unwrap();
        Self { child, url }
    }

    /// This server, and its like on stdio.
    fn targets(&self) -> [Target; 2] {
        [self.url.clone().into(), on_stdio(&[])]
    }
}

impl Drop for Outside {
    fn drop(&mut self) {
        let _ = self.child.wait();
    }
}

/// A modern server that records nothing.
fn on_stdio(flags: &[&str]) -> Target {
    [&[mcpdual_fixtures::binary().to_str().unwrap(), "modern"], flags].concat().into()
}

fn awaited_echo(client: &Client) -> mcpdual_core::Result<String> {
    let call = client.call_tool("echo", serde_json::json!({"text": "hi"}));
    pollster::block_on(call.into_future()).map(|result| result.text())
}

#[cfg(target_os = "linux")]
fn count(folder: &str) -> usize {
    std::fs::read_dir(folder).unwrap().count()
}

/// Runs the calling test again in a process of its own, where `body` can change what belongs to the whole process.
/// Only the parent returns `Some`, with what the child printed.
pub(crate) fn in_own_process<F: FnOnce()>(env: &[(&str, &str)], body: F) -> Option<String> {
    const MARK: &str = "MCPDUAL_TEST_IN_OWN_PROCESS";
    if std::env::var_os(MARK).is_some() {
        body();
        return None;
    }
    let (_crate, test) = std::any::type_name::<F>().trim_end_matches("::{{closure}}").split_once("::").unwrap();
    let output = Command::new(std::env::current_exe().unwrap())
        .args(["--exact", test, "--nocapture", "--include-ignored"])
        .env(MARK, "1")
        .env("MCPDUAL_FIXTURE", mcpdual_fixtures::binary())
        .envs(env.iter().copied())
        .output()
        .unwrap();
    let printed = String::from_utf8_lossy(&[output.stdout, output.stderr].concat()).into_owned();
    assert!(output.status.success() && printed.contains("running 1 test"), "{}\n{printed}", output.status);
    print!("{printed}");
    Some(printed)
}
