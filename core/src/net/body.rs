//! A response's body, as decoded bytes. Dropping it cancels the request.

use std::sync::Arc;
use std::task::{Context, Poll, ready};

use super::admission::Permit;
use super::coding::Decoder;
use super::failure::Failure;
use super::http1::Http1;
use super::http2::Http2Stream;
use super::pool::Pool;

/// How many reads in a row a body gets before other work has a turn.
const MOST_READS_IN_A_ROW: u8 = 16;

pub(crate) struct Body {
    source: Source,
    decoder: Option<Box<Decoder>>,
    source_has_ended: bool,
    turns: Turns,
}

pub(super) enum Source {
    /// With the pool that it goes back to, if any.
    Http1(Box<Http1>, Option<(Arc<Pool>, Permit)>),
    Http2(Box<Http2Stream>, Arc<Pool>),
}

impl Body {
    pub(super) fn new(source: Source, headers: &http::HeaderMap) -> Self {
        Self { source, decoder: Decoder::for_response(headers), source_has_ended: false, turns: Turns::default() }
    }

    /// The number of bytes that the head announces, unless they are compressed.
    pub fn length(&self, headers: &http::HeaderMap) -> Option<u64> {
        headers.get(http::header::CONTENT_LENGTH).filter(|_| self.decoder.is_none())?.to_str().ok()?.parse().ok()
    }

    /// Hands `sink` the next bytes, and says whether there may be more.
    pub fn poll_read(&mut self, cx: &mut Context<'_>, sink: &mut dyn FnMut(&[u8])) -> Poll<Result<bool, Failure>> {
        ready!(self.turns.poll_next(cx));
        let Some(decoder) = &mut self.decoder else { return self.turns.note(self.source.poll_read(cx, sink)) };
        match decoder.step()? {
            Some(bytes) => sink(bytes),
            None if self.source_has_ended => return Poll::Ready(Ok(false)),
            None => {
                let has_more = self.turns.note(self.source.poll_read(cx, &mut |bytes| decoder.feed(bytes)));
                self.source_has_ended = !ready!(has_more)?;
            }
        }
        Poll::Ready(Ok(true))
    }

    /// Says that nothing more is needed of it, so that its connection can serve again. The rest is never waited for.
    pub fn finish(self) {
        match self.source {
            Source::Http1(connection, Some((pool, _permit))) => pool.give_back(connection),
            Source::Http1(_, None) => {}
            Source::Http2(stream, pool) => {
                stream.finish();
                pool.note_finished_stream();
            }
        }
    }
}

impl Source {
    fn poll_read(&mut self, cx: &mut Context<'_>, sink: &mut dyn FnMut(&[u8])) -> Poll<Result<bool, Failure>> {
        match self {
            Self::Http1(connection, _) => connection.poll_body(cx, sink),
            Self::Http2(stream, _) => stream.poll_body(cx, sink),
        }
    }
}

/// Makes a reader pause now and then, so that an endless stream holds up no event loop and still times out.
#[derive(Default)]
pub(super) struct Turns(u8);

impl Turns {
    pub fn poll_next(&mut self, cx: &mut Context<'_>) -> Poll<()> {
        self.0 += 1;
        if self.0 <= MOST_READS_IN_A_ROW {
            return Poll::Ready(());
        }
        self.0 = 0;
        cx.waker().wake_by_ref();
        Poll::Pending
    }

    /// A read that has to wait is a pause too.
    pub fn note<T>(&mut self, read: Poll<T>) -> Poll<T> {
        if read.is_pending() {
            self.0 = 0;
        }
        read
    }
}
