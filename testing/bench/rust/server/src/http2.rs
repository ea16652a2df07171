//! HTTP/2 with JSON responses. Nothing else is answered, so a result proves that its client used HTTP/2.

use bytes::Bytes;
use h2::RecvStream;
use h2::server::{Builder, SendResponse};
use http::header::{CONTENT_LENGTH, CONTENT_TYPE};
use http::{Method, Request, Response, StatusCode};
use tokio::net::TcpStream;
use tokio_rustls::server::TlsStream;

use crate::script::{LINES, Script};
use crate::{Result, listener};

pub const ALPN: &[u8] = b"h2";
/// Large enough that no client waits for the server's flow control.
const WINDOW: u32 = 16 << 20;
/// A common limit. It lets 64 calls share a connection, and 1,000 need several.
const MAX_STREAMS: u32 = 128;

pub async fn converse(stream: TlsStream<TcpStream>, script: &'static Script) -> Result<()> {
    if stream.get_ref().1.alpn_protocol() != Some(ALPN) {
        return Err("refused a client that did not offer HTTP/2".into());
    }
    let mut settings = Builder::new();
    settings.initial_window_size(WINDOW).initial_connection_window_size(WINDOW).max_concurrent_streams(MAX_STREAMS);
    let mut connection = settings.handshake(stream).await?;
    while let Some((request, response)) = connection.accept().await.transpose()? {
        listener::spawn(answer(request, response, script));
    }
    Ok(())
}

async fn answer(request: Request<RecvStream>, response: SendResponse<Bytes>, script: &Script) -> Result<()> {
    if request.method() != Method::POST {
        return send(response, StatusCode::METHOD_NOT_ALLOWED, Vec::new());
    }
    let (mut upload, mut input, mut body) = (request.into_body(), Vec::new(), Vec::new());
    while let Some(data) = upload.data().await.transpose()? {
        upload.flow_control().release_capacity(data.len())?;
        input.extend_from_slice(&data);
    }
    let delivery = script.answer(&input, &LINES, &mut body)?;
    if let Some(delay) = delivery.delay {
        tokio::time::sleep(delay).await;
    }
    let status = if delivery.refused {
        StatusCode::BAD_REQUEST
    } else if body.is_empty() {
        StatusCode::ACCEPTED
    } else {
        StatusCode::OK
    };
    send(response, status, body)
}

fn send(mut response: SendResponse<Bytes>, status: StatusCode, body: Vec<u8>) -> Result<()> {
    let head = Response::builder().status(status).header(CONTENT_LENGTH, body.len());
    if body.is_empty() {
        response.send_response(head.body(())?, true)?;
    } else {
        let head = head.header(CONTENT_TYPE, "application/json").body(())?;
        response.send_response(head, false)?.send_data(body.into(), true)?;
    }
    Ok(())
}
