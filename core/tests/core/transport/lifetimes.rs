//! What ends a server or a connection, and what must not: forked workers, killed hosts, threads and terminals.

use std::fs;
use std::io::Read;
use std::os::unix::process::CommandExt;

use mcpdual_fixtures::{Event, StdioServer, Tls, TlsServer};
use serde_json::json;

use super::background::{RUNTIME, background};
use super::*;

/// A forked child that never touches a client, like a worker of Python's `multiprocessing.Pool`.
struct Worker(libc::pid_t);

impl Worker {
    fn fork() -> Self {
        let (mut reader, mut writer) = std::io::pipe().unwrap();
        // SAFETY: the child only makes system calls, and never returns.
        unsafe {
            let pid = libc::fork();
            assert!(pid >= 0);
            if pid == 0 {
                let _ = writer.write(b"!");
                libc::sleep(2 * PATIENCE.as_secs() as u32);
                libc::_exit(0);
            }
            reader.read_exact(&mut [0]).unwrap();
            Self(pid)
        }
    }
}

impl Drop for Worker {
    fn drop(&mut self) {
        // SAFETY: the process is our own child, and has not been reaped.
        unsafe {
            libc::kill(self.0, libc::SIGKILL);
            libc::waitpid(self.0, std::ptr::null_mut(), 0);
        }
    }
}

fn pipes_and_sockets(process: impl std::fmt::Display) -> Vec<String> {
    let links = fs::read_dir(format!("/proc/{process}/fd")).unwrap().flat_map(|entry| fs::read_link(entry?.path()));
    links
        .map(|link| link.display().to_string())
        .filter(|link| link.starts_with("pipe:") || link.starts_with("socket:"))
        .collect()
}

#[test]
fn a_forked_worker_holds_no_pipe_or_socket_of_a_client() {
    in_own_process(&[], || {
        let outside = Outside::start(&[]);
        std::sync::LazyLock::force(&RUNTIME);
        let hosts_own = pipes_and_sockets("self");
        let clients = outside.targets().map(|target| connect(target, options()));
        let _in_flight = clients.each_ref().map(|client| background(client.call_tool("hang", ())));
        clients.iter().for_each(|client| drop(structured(client, "stats", json!({"until": {"runs": {"hang": 1}}}))));
        let mut ours = pipes_and_sockets("self");
        ours.retain(|link| !hosts_own.contains(link));
        assert!(ours.len() >= 5, "{ours:?}");

        let worker = Worker::fork();
        let held = pipes_and_sockets(worker.0);
        assert!(hosts_own.iter().all(|link| held.contains(link)), "it lost the host's own");
        ours.retain(|link| held.contains(link));
        assert_eq!(ours, [""; 0]);
        clients.iter().for_each(|client| assert_eq!(echo(client, "hi").unwrap(), "hi"));
    });
}

#[test]
fn a_server_saves_at_close_though_a_forked_worker_lives() {
    in_own_process(&[], || {
        let server = StdioServer::new(Kind::Modern);
        let state = server.folder().join("state");
        let server = server.script(json!([{"on": "end", "do": [{"save": state}]}]));
        let client = connect(server.command(), options());
        let _worker = Worker::fork();
        client.close().wait().unwrap();
        assert!(matches!(server.wire().events().last(), Some(Event::EndOfInput { .. })));
        assert_eq!(fs::read_to_string(state).unwrap(), "saved");
    });
}

#[test]
fn a_fork_leaves_the_parents_http2_connection_whole() {
    in_own_process(&[], || {
        let server = TlsServer::start(Kind::Modern, Tls::new());
        let client = connect(server.url(), options().ca_file(server.ca_file()));
        drop(Worker::fork());
        assert_eq!([echo(&client, "hi").unwrap(), awaited_echo(&client).unwrap()], ["hi"; 2]);
        assert_eq!(server.connections().len(), 1);
    });
}

const SERVER_OF_THE_HOST: &str = "MCPDUAL_TEST_SERVER_OF_THE_HOST";

#[test]
fn a_killed_hosts_server_dies_with_its_group_though_it_ignores_everything() {
    // The test runs itself again as the host.
    if let Ok(command) = std::env::var(SERVER_OF_THE_HOST) {
        let client = connect(serde_json::from_str::<Vec<String>>(&command).unwrap(), options());
        panic!("the host was not killed: {:?}", client.call_tool("hang", ()).wait());
    }
    let test = "transport::lifetimes::a_killed_hosts_server_dies_with_its_group_though_it_ignores_everything";
    let cases = [(Duration::ZERO, false), (Duration::from_secs(1), false), (Duration::ZERO, true)];
    crate::support::in_parallel(cases.len(), |case| {
        let (lifetime, kills_hosts_group) = cases[case];
        let rules = json!([{"on": "start", "do": ["ignoreSigterm", "stubbornChild"]}, {"on": "end", "do": ["block"]}]);
        let server = StdioServer::new(Kind::Modern).script(rules);
        let mut host = Command::new(std::env::current_exe().unwrap());
        host.args(["--exact", test]).env(SERVER_OF_THE_HOST, json!(server.command()).to_string());
        let mut host = host.process_group(0).stdout(Stdio::null()).spawn().unwrap();
        server.wire().wait_for(|wire| !wire.children().is_empty());
        std::thread::sleep(lifetime);
        let pid = host.id() as libc::pid_t;
        // SAFETY: the process is our own child, which leads its group and has not been reaped.
        unsafe { libc::kill(if kills_hosts_group { -pid } else { pid }, libc::SIGKILL) };
        host.wait().unwrap();

        let (mut living, deadline) =
            ([server.wire().starts(), server.wire().children()].concat(), Instant::now() + PATIENCE / 4);
        while !living.is_empty() && Instant::now() < deadline {
            std::thread::sleep(Duration::from_millis(10));
            living.retain(|pid| !is_gone(*pid));
        }
        for pid in &living {
            // SAFETY: it only ends a process of this test, which was running a moment ago.
            unsafe { libc::kill(*pid as libc::pid_t, libc::SIGKILL) };
        }
        assert!(
            living.is_empty(),
            "of the server {:?} and its child, {living:?} lived on: {:?}",
            server.wire().starts(),
            cases[case]
        );
    });
}

#[test]
fn a_server_outlives_the_thread_that_started_it() {
    for start in [|client: &Client| echo(client, "hi"), awaited_echo] {
        let server = StdioServer::new(Kind::Modern);
        let client = Client::new(server.command(), options()).unwrap();
        let starter = std::thread::scope(|scope| {
            let starter = scope.spawn(|| start(&client).map(|_| fs::canonicalize("/proc/thread-self").unwrap()));
            starter.join().unwrap().unwrap()
        });
        eventually(|| !starter.exists());
        assert_eq!(client.call_tool("sleep", json!({"ms": 100})).wait().unwrap().text(), "slept");
        assert_eq!(server.wire().starts().len(), 1);
    }
}

/// Gives this process a new terminal, and returns the end that a person would type into.
fn take_a_terminal() -> fs::File {
    use std::os::fd::FromRawFd;
    let (mut person, mut terminal) = (0, 0);
    // SAFETY: the pointers are valid or null, and the descriptors are new. The test has this process to itself.
    unsafe {
        libc::signal(libc::SIGHUP, libc::SIG_IGN);
        assert!(libc::setsid() > 0);
        assert_eq!(
            libc::openpty(&mut person, &mut terminal, std::ptr::null_mut(), std::ptr::null(), std::ptr::null()),
            0
        );
        assert_eq!(libc::ioctl(terminal, libc::TIOCSCTTY, 0), 0);
        fs::File::from_raw_fd(person)
    }
}

#[test]
fn a_server_that_is_stopped_for_using_the_terminal_is_reported() {
    in_own_process(&[], || {
        let _terminal = take_a_terminal();
        // The last asks as `ssh` does: it first turns off the echo, and here a wrapper has started it.
        for script in ["read password </dev/tty", "sleep 0.3; read password </dev/tty", "stty -echo </dev/tty; exit"] {
            let client = Client::new(["sh", "-c", script], options().connect_timeout(PATIENCE / 4)).unwrap();
            let error = client.connect().wait().unwrap_err();
            assert_error(&error, ErrorKind::Connection, "terminal");
            client.close().wait().unwrap();
        }
    });
}
