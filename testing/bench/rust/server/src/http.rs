//! Just enough HTTP/1.1: keep-alive, and requests that have a `Content-Length`.

use std::io::{self, Write};
use std::net::Ipv4Addr;
use std::{process, str, thread};

use tokio::io::{AsyncRead, AsyncReadExt, AsyncWrite, AsyncWriteExt};
use tokio::net::{TcpSocket, TcpStream};
use tokio_rustls::TlsAcceptor;

use crate::Result;
use crate::script::{EVENTS, LINES, Script};

const BACKLOG: u32 = 4096;

pub fn serve(script: &'static Script, sse: bool, tls: Option<TlsAcceptor>) -> Result<()> {
    thread::spawn(|| process::exit(io::copy(&mut io::stdin(), &mut io::sink()).is_err().into()));
    tokio::runtime::Builder::new_current_thread().enable_all().build()?.block_on(async {
        let socket = TcpSocket::new_v4()?;
        socket.bind((Ipv4Addr::LOCALHOST, 0).into())?;
        let listener = socket.listen(BACKLOG)?;
        println!("{}://{}/mcp", if tls.is_some() { "https" } else { "http" }, listener.local_addr()?);
        loop {
            let connection = accept(listener.accept().await?.0, script, sse, tls.clone());
            tokio::spawn(async {
                // A client may hang up at any time. Anything else is worth seeing.
                if let Some(error) = connection.await.err().filter(|error| !error.is::<io::Error>()) {
                    eprintln!("bench-server: {error}");
                }
            });
        }
    })
}

async fn accept(stream: TcpStream, script: &Script, sse: bool, tls: Option<TlsAcceptor>) -> Result<()> {
    stream.set_nodelay(true)?;
    match tls {
        Some(tls) => converse(tls.accept(stream).await?, script, sse).await,
        None => converse(stream, script, sse).await,
    }
}

struct Head {
    post: bool,
    body: std::ops::Range<usize>,
}

fn parse_head(input: &[u8]) -> Result<Option<Head>> {
    let mut headers = [httparse::EMPTY_HEADER; 32];
    let mut request = httparse::Request::new(&mut headers);
    let httparse::Status::Complete(start) = request.parse(input)? else { return Ok(None) };
    let length = match request.headers.iter().find(|header| header.name.eq_ignore_ascii_case("content-length")) {
        Some(header) => str::from_utf8(header.value)?.parse()?,
        None => 0,
    };
    Ok(Some(Head { post: request.method == Some("POST"), body: start..start + length }))
}

async fn converse(mut stream: impl AsyncRead + AsyncWrite + Unpin, script: &Script, sse: bool) -> Result<()> {
    let (mut input, mut body, mut output) = (Vec::with_capacity(4096), Vec::new(), Vec::new());
    loop {
        let Some(head) = parse_head(&input)?.filter(|head| head.body.end <= input.len()) else {
            if stream.read_buf(&mut input).await? == 0 {
                return Ok(());
            }
            continue;
        };
        if head.post {
            let request = &input[head.body.clone()];
            let delivery = script.answer(request, if sse { &EVENTS } else { &LINES }, &mut body)?;
            if let Some(delay) = delivery.delay {
                tokio::time::sleep(delay).await;
            }
            if delivery.refused {
                // Servers send a refusal as JSON even where they stream their results.
                body.clear();
                script.answer(request, &LINES, &mut body)?;
                plain("400 Bad Request", &body, &mut output)?;
            } else if body.is_empty() {
                plain("202 Accepted", &body, &mut output)?;
            } else if sse {
                streamed(&body, &mut output)?;
            } else {
                plain("200 OK", &body, &mut output)?;
            }
        } else {
            plain("405 Method Not Allowed", &body, &mut output)?;
        }
        stream.write_all(&output).await?;
        stream.flush().await?;
        input.drain(..head.body.end);
        body.clear();
        output.clear();
    }
}

fn plain(status: &str, body: &[u8], output: &mut Vec<u8>) -> io::Result<()> {
    let content_type = if body.is_empty() { "" } else { "Content-Type: application/json\r\n" };
    write!(output, "HTTP/1.1 {status}\r\n{content_type}Content-Length: {}\r\n\r\n", body.len())?;
    Write::write_all(output, body)
}

fn streamed(events: &[u8], output: &mut Vec<u8>) -> io::Result<()> {
    let head = "HTTP/1.1 200 OK\r\nContent-Type: text/event-stream\r\nTransfer-Encoding: chunked";
    write!(output, "{head}\r\n\r\n{:x}\r\n", events.len())?;
    output.extend_from_slice(events);
    Write::write_all(output, b"\r\n0\r\n\r\n")
}
