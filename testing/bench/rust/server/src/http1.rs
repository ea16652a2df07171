//! Just enough HTTP/1.1: keep-alive, and requests that have a `Content-Length`.

use std::io::{self, Write};
use std::str;

use tokio::io::{AsyncRead, AsyncReadExt, AsyncWrite, AsyncWriteExt};

use crate::Result;
use crate::script::{EVENTS, LINES, Script};

const STREAM_HEAD: &[u8] = b"HTTP/1.1 200 OK\r\nContent-Type: text/event-stream\r\nTransfer-Encoding: chunked\r\n\r\n";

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

pub async fn converse(mut stream: impl AsyncRead + AsyncWrite + Unpin, script: &Script, sse: bool) -> Result<()> {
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
            let (early, late) = body.split_at(delivery.early_bytes);
            if sse && !early.is_empty() {
                output.extend_from_slice(STREAM_HEAD);
                chunk(early, &mut output)?;
                stream.write_all(&output).await?;
                output.clear();
            }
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
                if early.is_empty() {
                    output.extend_from_slice(STREAM_HEAD);
                }
                chunk(late, &mut output)?;
                chunk(&[], &mut output)?;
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

fn chunk(data: &[u8], output: &mut Vec<u8>) -> io::Result<()> {
    write!(output, "{:x}\r\n", data.len())?;
    output.extend_from_slice(data);
    Write::write_all(output, b"\r\n")
}
