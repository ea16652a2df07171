//! A server that plays prebuilt answers, so that a benchmark measures the client.
//!
//! `bench-server SCRIPT` serves stdio. `bench-server SCRIPT json|sse|tls` listens on 127.0.0.1 and prints its URL.
//! Both end with their standard input. SCRIPT is a directory that the harness wrote.

mod http;
mod script;
mod tls;

use std::io::{self, BufRead, BufReader, Write};
use std::path::Path;
use std::{env, thread};

use script::Script;

type Result<T> = std::result::Result<T, Box<dyn std::error::Error + Send + Sync>>;

fn main() -> Result<()> {
    let arguments: Vec<String> = env::args().skip(1).collect();
    let directory = Path::new(arguments.first().ok_or("usage: bench-server SCRIPT [json|sse|tls]")?);
    let script = Box::leak(Box::new(Script::load(directory)?));
    match arguments.get(1).map(String::as_str) {
        None => serve_stdio(script),
        Some("json") => http::serve(script, false, None),
        Some("sse") => http::serve(script, true, None),
        Some("tls") => http::serve(script, false, Some(tls::acceptor(&directory.join("ca.pem"))?)),
        Some(other) => Err(format!("unknown transport {other:?}").into()),
    }
}

fn serve_stdio(script: &Script) -> Result<()> {
    let mut input = BufReader::with_capacity(1 << 18, io::stdin());
    let (mut line, mut output) = (Vec::new(), Vec::new());
    while input.read_until(b'\n', &mut line)? > 0 {
        let start = output.len();
        if let Some(delay) = script.answer(&line, &script::LINES, &mut output)?.delay {
            let late = output.split_off(start);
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
