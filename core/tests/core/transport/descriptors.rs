//! The host's descriptors: a server inherits none, and a subscription outlasts a lack of them.

use std::fs;
use std::net::TcpListener;
use std::os::fd::OwnedFd;

use mcpdual_core::{Filter, Subscription};
use rustix::io::{FdFlags, fcntl_dupfd_cloexec, fcntl_getfd, fcntl_setfd};
use rustix::process::{Resource, Rlimit, getrlimit, setrlimit};
use serde_json::json;

use super::*;

fn limit_descriptors(count: Option<u64>) {
    setrlimit(Resource::Nofile, Rlimit { current: count, ..getrlimit(Resource::Nofile) }).unwrap();
}

/// A file, a listening socket, and the socket again with a number above the limit that the process now has.
fn open_inheritable() -> [OwnedFd; 3] {
    let (file, socket) = (tempfile::tempfile().unwrap(), TcpListener::bind("127.0.0.1:0").unwrap());
    let count = getrlimit(Resource::Nofile).maximum.unwrap_or(u64::MAX).min(5000);
    limit_descriptors(Some(count));
    let high = fcntl_dupfd_cloexec(&socket, count as i32 - 1).unwrap();
    limit_descriptors(Some(256));
    let held = [file.into(), socket.into(), high];
    held.iter().for_each(|descriptor| fcntl_setfd(descriptor, FdFlags::empty()).unwrap());
    held
}

/// A fixture that keeps no record opens nothing itself.
#[track_caller]
fn assert_server_has_only_its_pipes(client: &Client) {
    let pid = structured(client, "inspect", json!({}))["pid"].take();
    let entries = fs::read_dir(format!("/proc/{pid}/fd")).unwrap();
    let mut numbers: Vec<_> = entries.map(|entry| entry.unwrap().file_name()).collect();
    numbers.sort();
    assert_eq!(numbers, ["0", "1", "2"]);
}

#[test]
fn a_server_gets_its_three_pipes_and_nothing_else() {
    in_own_process(&[], || {
        let held = open_inheritable();
        let client = connect(on_stdio(&[]), options());
        assert_server_has_only_its_pipes(&client);

        // Nor does a restarted one get what the host has opened since.
        let later = tempfile::tempfile().unwrap();
        fcntl_setfd(&later, FdFlags::empty()).unwrap();
        client.call_tool("crash", ()).wait().unwrap_err();
        awaited_echo(&client).unwrap();
        assert_server_has_only_its_pipes(&client);

        // The host may mean them for children of its own.
        assert!(held.iter().all(|descriptor| fcntl_getfd(descriptor).unwrap().is_empty()));
    });
}

fn listen(client: &Client) -> Subscription {
    client.listen(&Filter { tools_list_changed: true, ..Filter::default() }).wait().unwrap()
}

/// `break_stream` runs when no descriptor can be opened, not even in place of one that is closed.
fn assert_listen_outlasts_a_lack_of_descriptors(client: &Client, break_stream: impl FnOnce()) {
    let (subscription, usual) = (listen(client), getrlimit(Resource::Nofile).current);
    limit_descriptors(Some(3));
    break_stream();
    // Long enough for several attempts to reconnect.
    let meanwhile = subscription.next_event().timeout(Duration::from_secs(1)).wait();
    limit_descriptors(usual);
    assert_error(&meanwhile.unwrap_err(), ErrorKind::Timeout, "");

    let next = || subscription.next_event().timeout(PATIENCE).wait().unwrap().unwrap();
    assert!(next().missed);
    structured(client, "notify", json!({"only": "tools"}));
    assert_eq!(next().method, "notifications/tools/list_changed");
}

#[test]
fn a_listen_on_http_outlasts_a_lack_of_descriptors() {
    in_own_process(&[], || {
        let outside = Outside::start(&[]);
        // The listening client must have no idle connection to fall back on, and the other needs one.
        let listening = connect(&outside.url, pinned().idle_timeout(Duration::ZERO));
        let other = connect(&outside.url, pinned());
        echo(&other, "hi").unwrap();
        assert_listen_outlasts_a_lack_of_descriptors(&listening, || {
            assert_eq!(structured(&other, "break_streams", json!({}))["ended"], 1);
        });
    });
}

#[test]
fn a_listen_on_stdio_outlasts_a_lack_of_descriptors() {
    in_own_process(&[], || {
        let client = connect(on_stdio(&[]), pinned());
        assert_listen_outlasts_a_lack_of_descriptors(&client, || {
            assert_eq!(client.call_tool("crash", ()).wait().unwrap_err().kind(), ErrorKind::Connection);
        });
    });
}
