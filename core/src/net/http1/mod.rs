//! One HTTP/1.1 connection, which carries one request at a time.

pub(crate) mod framing;
mod head;
mod input;

use std::future::poll_fn;
use std::io::IoSlice;
use std::pin::Pin;
use std::task::{Context, Poll, Waker, ready};

use bytes::{Buf, Bytes};
use tokio::io::{AsyncRead, AsyncWrite, ReadBuf};

use self::framing::Framing;
pub(super) use self::head::{Head, encode_connect, encode_head};
use self::input::Input;
use super::body::Turns;
use super::failure::Failure;
use super::stream::Stream;

/// What is left of a body that nobody needs is read this many times at most, and then its connection is closed.
const MOST_DRAINING_READS: usize = 4;

pub(super) struct Http1 {
    stream: Stream,
    input: Input,
    upload: Upload,
    framing: Framing,
    /// Whether the server lets it carry another request after this one.
    stays_open: bool,
    pub responses: usize,
}

enum Upload {
    Running { head: Bytes, body: Bytes },
    Complete,
    Abandoned,
}

impl Http1 {
    pub fn new(stream: Stream) -> Box<Self> {
        let (input, upload, framing) = (Input::default(), Upload::Complete, Framing::Ended);
        Box::new(Self { stream, input, upload, framing, stays_open: true, responses: 0 })
    }

    pub fn into_stream(self) -> Stream {
        self.stream
    }

    /// The request goes out as its response is waited for.
    pub fn begin(&mut self, head: Vec<u8>, body: &Bytes) {
        self.upload = Upload::Running { head: head.into(), body: body.clone() };
    }

    pub fn has_sent_request(&self) -> bool {
        matches!(self.upload, Upload::Complete)
    }

    pub fn forbid_reuse(&mut self) {
        self.stays_open = false;
    }

    pub async fn read_head(&mut self) -> Result<Head, Failure> {
        let mut turns = Turns::default();
        poll_fn(|cx| {
            loop {
                let Some((head, length)) = Head::parse(self.input.unread())? else {
                    ready!(turns.poll_next(cx));
                    if turns.note(self.poll_fill(cx))?.is_pending() {
                        return Poll::Pending;
                    }
                    continue;
                };
                self.input.consume(length);
                if head.status >= 200 {
                    self.accept(&head)?;
                    return Poll::Ready(Ok(head));
                }
            }
        })
        .await
    }

    fn accept(&mut self, head: &Head) -> Result<(), Failure> {
        self.responses += 1;
        self.framing = head.framing()?;
        self.stays_open = head.keeps_connection() && self.framing != Framing::UntilClose;
        // A server that refuses a request early, as for its size, may never read the rest.
        if head.status >= 300 && !self.has_sent_request() {
            self.upload = Upload::Abandoned;
        }
        Ok(())
    }

    /// Hands `sink` some of the body, and says whether there is more.
    pub fn poll_body(&mut self, cx: &mut Context<'_>, sink: &mut dyn FnMut(&[u8])) -> Poll<Result<bool, Failure>> {
        loop {
            let used = self.framing.decode(self.input.unread(), sink)?;
            self.input.consume(used);
            if used > 0 || self.is_at_end() {
                return Poll::Ready(Ok(!self.is_at_end()));
            }
            match ready!(self.poll_fill(cx)) {
                Err(Failure::Io(cause))
                    if self.framing == Framing::UntilClose && cause.kind() == std::io::ErrorKind::UnexpectedEof =>
                {
                    self.framing = Framing::Ended;
                }
                filled => filled?,
            }
        }
    }

    pub fn is_at_end(&self) -> bool {
        self.framing == Framing::Ended
    }

    pub fn may_be_reused(&self) -> bool {
        self.stays_open && self.has_sent_request()
    }

    /// Skips what has arrived of the body. Ready with whether it has ended, as opposed to broken.
    pub fn poll_drain(&mut self, waker: &Waker) -> Poll<bool> {
        self.stream.assume_readable();
        for _ in 0..MOST_DRAINING_READS {
            match ready!(self.poll_body(&mut Context::from_waker(waker), &mut |_| ())) {
                Ok(true) => {}
                outcome => return Poll::Ready(outcome.is_ok()),
            }
        }
        Poll::Ready(false)
    }

    /// An idle connection has nothing to read. Anything else is its end, or a stray answer.
    pub fn is_still_open(&mut self, waker: &Waker) -> bool {
        self.stream.assume_readable();
        self.input.unread().is_empty() && self.poll_fill(&mut Context::from_waker(waker)).is_pending()
    }

    /// Lets go of the memory that a large response made it take.
    pub fn shrink(&mut self) {
        self.input = Input::default();
    }

    /// Reads once. The request goes on being written meanwhile, since a server may answer before it has all of it.
    fn poll_fill(&mut self, cx: &mut Context<'_>) -> Poll<Result<(), Failure>> {
        // A server may answer and hang up while we are still writing. The answer is what matters.
        if let Poll::Ready(Err(_)) = self.poll_upload(cx) {
            self.upload = Upload::Abandoned;
            self.stream.assume_readable();
        }
        let mut room = ReadBuf::new(self.input.room());
        ready!(Pin::new(&mut self.stream).poll_read(cx, &mut room))?;
        let count = room.filled().len();
        self.input.appended(count);
        Poll::Ready(if count == 0 { Err(Failure::ended_early()) } else { Ok(()) })
    }

    fn poll_upload(&mut self, cx: &mut Context<'_>) -> Poll<std::io::Result<()>> {
        let Upload::Running { head, body } = &mut self.upload else { return Poll::Ready(Ok(())) };
        while !head.is_empty() || !body.is_empty() {
            let slices = [IoSlice::new(head), IoSlice::new(body)];
            let count = ready!(Pin::new(&mut self.stream).poll_write_vectored(cx, &slices))?;
            let of_head = count.min(head.len());
            head.advance(of_head);
            body.advance(count - of_head);
        }
        ready!(Pin::new(&mut self.stream).poll_flush(cx))?;
        self.upload = Upload::Complete;
        Poll::Ready(Ok(()))
    }
}
