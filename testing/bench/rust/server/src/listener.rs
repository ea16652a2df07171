//! Accepts connections on 127.0.0.1, and speaks one version of HTTP on them.

use std::net::Ipv4Addr;
use std::{io, process, thread};

use tokio::net::{TcpSocket, TcpStream};
use tokio_rustls::TlsAcceptor;

use crate::script::Script;
use crate::{Result, http1, http2};

const BACKLOG: u32 = 4096;

#[derive(Clone)]
pub enum Protocol {
    Plain { sse: bool },
    Tls(TlsAcceptor),
    Http2(TlsAcceptor),
}

pub fn serve(script: &'static Script, protocol: Protocol) -> Result<()> {
    thread::spawn(|| process::exit(io::copy(&mut io::stdin(), &mut io::sink()).is_err().into()));
    tokio::runtime::Builder::new_current_thread().enable_all().build()?.block_on(async {
        let socket = TcpSocket::new_v4()?;
        socket.bind((Ipv4Addr::LOCALHOST, 0).into())?;
        let listener = socket.listen(BACKLOG)?;
        let scheme = if matches!(protocol, Protocol::Plain { .. }) { "http" } else { "https" };
        println!("{scheme}://{}/mcp", listener.local_addr()?);
        loop {
            spawn(converse(listener.accept().await?.0, script, protocol.clone()));
        }
    })
}

/// Runs a connection or a stream. A client may hang up at any time, and any other error is printed.
pub fn spawn(work: impl Future<Output = Result<()>> + Send + 'static) {
    tokio::spawn(async {
        if let Err(error) = work.await
            && !error.is::<io::Error>()
            && !error.downcast_ref().is_some_and(|error: &h2::Error| error.is_io() || error.is_remote())
        {
            eprintln!("bench-server: {error}");
        }
    });
}

async fn converse(stream: TcpStream, script: &'static Script, protocol: Protocol) -> Result<()> {
    stream.set_nodelay(true)?;
    match protocol {
        Protocol::Plain { sse } => http1::converse(stream, script, sse).await,
        Protocol::Tls(tls) => http1::converse(tls.accept(stream).await?, script, false).await,
        Protocol::Http2(tls) => http2::converse(tls.accept(stream).await?, script).await,
    }
}
