//! The least that a client can cost: it sends prebuilt bytes, and only looks for the end of each answer.

use std::collections::VecDeque;
use std::io::{BufRead, BufReader, BufWriter, Read, Write};
use std::net::TcpStream;
use std::process::{Child, ChildStdin, ChildStdout, Command, Stdio};

use bench_driver::{Checked, Job, Operation, Polled, Result, Server, TOOL};
use serde_json::json;

const BUFFER: usize = 1 << 18;

struct Floor {
    request: Vec<u8>,
    answer: Vec<u8>,
    link: Link,
}

enum Link {
    Pipes { child: Child, input: BufWriter<ChildStdin>, output: BufReader<ChildStdout> },
    Sockets { address: String, end: &'static [u8], idle: Vec<TcpStream>, busy: VecDeque<TcpStream> },
}

fn message(job: &Job) -> String {
    let (method, mut params) = match job.operation {
        Operation::Tools => ("tools/list", json!({})),
        _ => ("tools/call", json!({ "name": TOOL, "arguments": job.arguments })),
    };
    if job.modern {
        params["_meta"] = json!({
            "io.modelcontextprotocol/protocolVersion": "2026-07-28",
            "io.modelcontextprotocol/clientCapabilities": {},
        });
    }
    format!("{}\n", json!({ "jsonrpc": "2.0", "id": 1, "method": method, "params": params }))
}

impl Polled for Floor {
    fn connect(job: &Job) -> Result<Self> {
        let body = message(job);
        let (request, link) = match &job.server {
            Server::Command { program, argument } => {
                let mut child =
                    Command::new(program).arg(argument).stdin(Stdio::piped()).stdout(Stdio::piped()).spawn()?;
                let input = BufWriter::with_capacity(BUFFER, child.stdin.take().ok_or("no stdin")?);
                let output = BufReader::with_capacity(BUFFER, child.stdout.take().ok_or("no stdout")?);
                (body, Link::Pipes { child, input, output })
            }
            Server::Url { url, sse, .. } => {
                let address = url.split('/').nth(2).ok_or("the URL has no host")?.to_owned();
                let head = format!("POST /mcp HTTP/1.1\r\nHost: {address}\r\nContent-Length: {}", body.len());
                let end: &[u8] = if *sse { b"\r\n0\r\n\r\n" } else { b"}\n" };
                (format!("{head}\r\n\r\n{body}"), Link::Sockets { address, end, idle: vec![], busy: VecDeque::new() })
            }
        };
        Ok(Self { request: request.into(), answer: Vec::new(), link })
    }

    fn start(&mut self, _: &Job) -> Result<()> {
        match &mut self.link {
            Link::Pipes { input, .. } => input.write_all(&self.request)?,
            Link::Sockets { address, idle, busy, .. } => {
                let mut socket = idle.pop().map_or_else(|| dial(address), Ok)?;
                socket.write_all(&self.request)?;
                busy.push_back(socket);
            }
        }
        Ok(())
    }

    fn finish(&mut self, job: &Job) -> Result<Checked> {
        let length = match &mut self.link {
            Link::Pipes { input, output, .. } => {
                if output.buffer().is_empty() {
                    input.flush()?;
                }
                self.answer.clear();
                output.read_until(b'\n', &mut self.answer)?
            }
            Link::Sockets { end, idle, busy, .. } => {
                let mut socket = busy.pop_front().ok_or("nothing was started")?;
                let length = read_to(end, &mut socket, &mut self.answer)?;
                idle.push(socket);
                length
            }
        };
        job.check_raw(&self.answer[..length])
    }

    fn close(self) -> Result<()> {
        if let Link::Pipes { mut child, input, .. } = self.link {
            drop(input);
            child.wait()?;
        }
        Ok(())
    }
}

fn dial(address: &str) -> Result<TcpStream> {
    let socket = TcpStream::connect(address)?;
    socket.set_nodelay(true)?;
    Ok(socket)
}

/// Fills the start of `buffer` until it ends with `end`, and returns the length.
fn read_to(end: &[u8], socket: &mut TcpStream, buffer: &mut Vec<u8>) -> Result<usize> {
    let mut length = 0;
    while !buffer[..length].ends_with(end) {
        if length == buffer.len() {
            buffer.resize(2 * length + 4096, 0);
        }
        match socket.read(&mut buffer[length..])? {
            0 => return Err("the server hung up".into()),
            count => length += count,
        }
    }
    Ok(length)
}

fn main() -> Result<()> {
    bench_driver::serve_polled::<Floor>()
}
