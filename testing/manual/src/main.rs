//! `mcpdual-sample PAGE:LINE` runs one of the manual's Rust samples, and `mcpdual-sample URL` plays the browser.

use std::env;
use std::io::{BufRead, BufReader, Write};
use std::net::TcpStream;
use std::process::ExitCode;

type Sample = fn() -> ExitCode;

include!(concat!(env!("OUT_DIR"), "/samples.rs"));

fn main() -> ExitCode {
    let argument = env::args().nth(1).expect("name a sample or a URL");
    if argument.contains("://") {
        get(&get(&argument).expect("the login page did not redirect"));
        return ExitCode::SUCCESS;
    }
    let (_, run) = SAMPLES.iter().find(|(place, _)| *place == argument).expect("there is no such sample");
    run()
}

fn url(variable: &str) -> &'static str {
    env::var(variable).expect("the tests set the servers' URLs").leak()
}

/// Gets a page on loopback, and returns where it redirects to.
fn get(url: &str) -> Option<String> {
    let (port, path) =
        url.strip_prefix("http://127.0.0.1:").and_then(|rest| rest.split_once('/')).expect("not loopback");
    let mut stream = TcpStream::connect(("127.0.0.1", port.parse().unwrap())).unwrap();
    write!(stream, "GET /{path} HTTP/1.1\r\nHost: 127.0.0.1:{port}\r\n\r\n").unwrap();
    let mut head = BufReader::new(stream).lines().map_while(Result::ok).take_while(|line| !line.is_empty());
    head.find_map(|line| {
        Some(line.split_once(": ").filter(|(name, _)| name.eq_ignore_ascii_case("location"))?.1.into())
    })
}
