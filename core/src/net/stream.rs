//! The bytes of one connection: a socket, under any layers of TLS.

use std::io::{self, IoSlice, Read, Write};
use std::pin::Pin;
use std::task::{Context, Poll, ready};

use mio::net::TcpStream;
use tokio::io::{AsyncRead, AsyncWrite, ReadBuf};
use tokio_rustls::client::TlsStream;

use super::admission::OpenSocket;
use crate::runtime::{Direction, Watched};

pub(super) struct Socket {
    pub io: Watched<TcpStream>,
    _counted: OpenSocket,
}

impl Socket {
    pub fn new(stream: std::net::TcpStream) -> io::Result<Self> {
        Ok(Self { io: Watched::new(TcpStream::from_std(stream))?, _counted: OpenSocket::new() })
    }
}

pub(super) enum Stream {
    Plain(Socket),
    Tls(Box<TlsStream<Stream>>),
}

impl Stream {
    /// Has the next read ask the system. No loop may have looked at an idle connection for a while.
    pub fn assume_readable(&self) {
        match self {
            Self::Plain(socket) => socket.io.assume_readable(),
            Self::Tls(stream) => stream.get_ref().0.assume_readable(),
        }
    }

    /// Whether anything is known to be there to read, the connection's end included.
    pub fn may_be_readable(&self) -> bool {
        match self {
            Self::Plain(socket) => socket.io.may_be_readable(),
            Self::Tls(stream) => !stream.get_ref().1.wants_read() || stream.get_ref().0.may_be_readable(),
        }
    }
}

impl AsyncRead for Stream {
    fn poll_read(self: Pin<&mut Self>, cx: &mut Context<'_>, buffer: &mut ReadBuf<'_>) -> Poll<io::Result<()>> {
        match self.get_mut() {
            Self::Plain(socket) => {
                let room = buffer.initialize_unfilled();
                let count = ready!(socket.io.poll_read(cx, room.len(), |mut stream| stream.read(room)))?;
                buffer.advance(count);
                Poll::Ready(Ok(()))
            }
            Self::Tls(stream) => match ready!(Pin::new(stream).poll_read(cx, buffer)) {
                // Many servers close without saying so in TLS. HTTP's own framing shows whether anything is missing.
                Err(cause) if cause.kind() == io::ErrorKind::UnexpectedEof => Poll::Ready(Ok(())),
                outcome => Poll::Ready(outcome),
            },
        }
    }
}

impl AsyncWrite for Stream {
    fn poll_write(self: Pin<&mut Self>, cx: &mut Context<'_>, bytes: &[u8]) -> Poll<io::Result<usize>> {
        match self.get_mut() {
            Self::Plain(socket) => socket.io.poll_io(cx, Direction::Write, |mut stream| stream.write(bytes)),
            Self::Tls(stream) => Pin::new(stream).poll_write(cx, bytes),
        }
    }

    fn poll_write_vectored(self: Pin<&mut Self>, cx: &mut Context<'_>, slices: &[IoSlice]) -> Poll<io::Result<usize>> {
        match self.get_mut() {
            Self::Plain(socket) => socket.io.poll_io(cx, Direction::Write, |stream| write_slices(stream, slices)),
            Self::Tls(stream) => Pin::new(stream).poll_write_vectored(cx, slices),
        }
    }

    fn is_write_vectored(&self) -> bool {
        true
    }

    fn poll_flush(self: Pin<&mut Self>, cx: &mut Context<'_>) -> Poll<io::Result<()>> {
        match self.get_mut() {
            Self::Plain(_) => Poll::Ready(Ok(())),
            Self::Tls(stream) => Pin::new(stream).poll_flush(cx),
        }
    }

    /// Dropping it closes the socket.
    fn poll_shutdown(self: Pin<&mut Self>, cx: &mut Context<'_>) -> Poll<io::Result<()>> {
        self.poll_flush(cx)
    }
}

/// `writev` would raise SIGPIPE, which ends a C host. On Apple's systems the socket itself is set not to.
#[cfg(all(unix, not(target_vendor = "apple")))]
fn write_slices(stream: &TcpStream, slices: &[IoSlice]) -> io::Result<usize> {
    socket2::SockRef::from(stream).send_vectored_with_flags(slices, libc::MSG_NOSIGNAL)
}

#[cfg(not(all(unix, not(target_vendor = "apple"))))]
fn write_slices(mut stream: &TcpStream, slices: &[IoSlice]) -> io::Result<usize> {
    stream.write_vectored(slices)
}
