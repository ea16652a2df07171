//! A server that plays prebuilt answers, so that a benchmark measures the client.
//!
//! `bench-server SCRIPT` serves stdio. `bench-server SCRIPT json|sse|tls|h2` listens on 127.0.0.1 and prints its URL.
//! Both end with their standard input. SCRIPT is a directory that the harness wrote.

mod http1;
mod http2;
mod listener;
mod script;
mod tls;

use std::io::{self, BufRead, BufReader, Write};
use std::path::Path;
use std::{env, thread};

use listener::Protocol;
use script::Script;

type Result<T> = std::result::Result<T, Box<dyn std::error::Error + Send + Sync>>;

fn main() -> Result<()> {
    let arguments: Vec<String> = env::args().skip(1).collect();
    let directory = Path::new(arguments.first().ok_or("usage: bench-server SCRIPT [json|sse|tls|h2]")?);
    let script = Box::leak(Box::new(Script::load(directory)?));
    let ca_file = directory.join("ca.pem");
    match arguments.get(1).map(String::as_str) {
        None => serve_stdio(script),
        Some("json") => listener::serve(script, Protocol::Plain { sse: false }),
        Some("sse") => listener::serve(script, Protocol::Plain { sse: true }),
        Some("tls") => listener::serve(script, Protocol::Tls(tls::acceptor(&ca_file, b"http/1.1")?)),
        Some("h2") => listener::serve(script, Protocol::Http2(tls::acceptor(&ca_file, http2::ALPN)?)),
        Some(other) => Err(format!("unknown transport {other:?}").into()),
    }
}

fn serve_stdio(script: &Script) -> Result<()> {
    let mut input = BufReader::with_capacity(1 << 18, io::stdin());
    let (mut line, mut output) = (Vec::new(), Vec::new());
    while input.read_until(b'\n', &mut line)? > 0 {
        let start = output.len();
        let delivery = script.answer(&line, &script::LINES, &mut output)?;
        if let Some(delay) = delivery.delay {
            let late = output.split_off(start + delivery.early_bytes);
            thread::spawn(move || {
                thread::sleep(delay);
                io::stdout().write_all(&late)
            });
        }
        line.clear();
        // One write answers all the requests that one read brought.
        if !input.buffer().contains(&b'\n') {
            io::stdout().write_all(&output)?;
            output.clear();
        }
    }
    Ok(())
}
