//! Runs each example against a server of each kind.

use std::process::Command;

use mcpdual_fixtures::{HttpServer, Kind, StdioServer};

fn check(example: &str, ending: impl Fn(&str) -> String) {
    for (kind, era) in [(Kind::Modern, "modern"), (Kind::Legacy, "legacy"), (Kind::Session, "legacy")] {
        let (http, stdio) = (HttpServer::start(kind), (kind != Kind::Session).then(|| StdioServer::new(kind)));
        for server in stdio.iter().map(StdioServer::command).chain([vec![http.url()]]) {
            let output = Command::new(example).args(server).output().unwrap();
            assert!(output.status.success(), "{output:?}");
            assert!(output.stdout.ends_with(ending(era).as_bytes()), "{output:?}");
        }
    }
}

#[test]
fn blocking() {
    check(env!("CARGO_BIN_EXE_blocking"), |era| format!("a {era} server said: hi\n"));
}

#[test]
fn concurrent() {
    check(env!("CARGO_BIN_EXE_concurrent"), |_| "step 1\nstep 2\nhi, done\n".into());
}
