//! One HTTP/1.1 connection, which carries one request at a time.

pub(crate) mod framing;
mod head;
mod input;

use std::future::poll_fn;
use std::io::IoSlice;
use std::pin::Pin;
use std::task::{Context, Poll, Waker, ready};
use std::time::Duration;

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
const BACK_TO_BACK: Duration = Duration::from_micros(200);
/// A body up to this size is copied behind its head, since one slice is cheaper to send than two.
const MOST_COPIED_BYTES: usize = 2048;

pub(super) struct Http1 {
    stream: Stream,
    input: Input,
    output: Vec<u8>,
    upload: Upload,
    framing: Framing,
    /// Whether the server lets it carry another request after this one.
    stays_open: bool,
    pub responses: usize,
    /// Some servers hang up without a word after each answer, or after a refusal.
    successes_in_a_row: usize,
}

enum Upload {
    /// `output` is written up to `written`, and `rest` follows it.
    Running {
        written: usize,
        rest: Bytes,
    },
    Complete,
    Abandoned,
}

impl Http1 {
    pub fn new(stream: Stream) -> Box<Self> {
        let (input, upload, framing) = (Input::default(), Upload::Complete, Framing::Ended);
        Box::new(Self {
            stream,
            input,
            output: Vec::new(),
            upload,
            framing,
            stays_open: true,
            responses: 0,
            successes_in_a_row: 0,
        })
    }

    pub fn into_stream(self) -> Stream {
        self.stream
    }

    /// The request goes out as its response is waited for.
    pub fn begin(&mut self, write_head: impl FnOnce(&mut Vec<u8>), body: &Bytes) {
        self.output.clear();
        write_head(&mut self.output);
        let mut rest = Bytes::new();
        if body.len() <= MOST_COPIED_BYTES {
            self.output.extend_from_slice(body);
        } else {
            rest = body.clone();
        }
        self.upload = Upload::Running { written: 0, rest };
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
        self.successes_in_a_row = if head.status < 300 { self.successes_in_a_row + 1 } else { 0 };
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
                Err(Failure::Io(cause)) if self.framing == Framing::UntilClose && self.ends_body(&cause) => {
                    self.framing = Framing::Ended;
                }
                filled => filled?,
            }
        }
    }

    /// A server that refuses a request and closes without reading all of it resets the connection.
    fn ends_body(&self, cause: &std::io::Error) -> bool {
        use std::io::ErrorKind::{ConnectionReset, UnexpectedEof};
        cause.kind() == UnexpectedEof || (cause.kind() == ConnectionReset && self.successes_in_a_row == 0)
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

    /// Like `is_still_open`. Between calls that follow each other at once, what the loop has just reported is enough.
    pub fn is_ready_after(&mut self, idle: Duration) -> bool {
        if idle > BACK_TO_BACK || self.successes_in_a_row < 2 {
            return self.is_still_open(Waker::noop());
        }
        self.input.unread().is_empty() && (!self.stream.may_be_readable() || self.is_still_open(Waker::noop()))
    }

    /// Lets go of the memory that a large response made it take.
    pub fn shrink(&mut self) {
        (self.input, self.output) = Default::default();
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
        let Upload::Running { written, rest } = &mut self.upload else { return Poll::Ready(Ok(())) };
        while *written < self.output.len() || !rest.is_empty() {
            let (stream, first) = (Pin::new(&mut self.stream), &self.output[*written..]);
            let count = if rest.is_empty() {
                ready!(stream.poll_write(cx, first))?
            } else {
                ready!(stream.poll_write_vectored(cx, &[IoSlice::new(first), IoSlice::new(rest)]))?
            };
            *written += count.min(first.len());
            rest.advance(count.saturating_sub(first.len()));
        }
        ready!(Pin::new(&mut self.stream).poll_flush(cx))?;
        self.upload = Upload::Complete;
        Poll::Ready(Ok(()))
    }
}
