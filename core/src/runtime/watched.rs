//! A non-blocking descriptor, watched by the event loop of whoever last waited for it.

use std::io;
use std::ops::Deref;
use std::sync::atomic::{AtomicU8, Ordering::SeqCst};
use std::sync::{Arc, Weak};
use std::task::{Context, Poll, Waker};

use mio::{Interest, Token};

use super::{EventLoop, driver};
use crate::base::locks::Mutex;

#[derive(Clone, Copy, PartialEq)]
pub(crate) enum Direction {
    Read,
    Write,
}

impl Direction {
    fn bit(self) -> u8 {
        1 << self as u8
    }
}

#[cfg(windows)]
const BOTH_DIRECTIONS: u8 = 0b11;
/// The other side has closed, which is reported once and may lie behind data.
const CLOSED: u8 = 0b100;
/// Only Linux is sure to report anew whatever comes after a read that left room in the buffer.
const SHORT_READ_DRAINS: bool = cfg!(target_os = "linux");

/// Loops report changes, so what they have reported is remembered here until an attempt would block.
pub(super) struct Readiness {
    flags: AtomicU8,
    state: Mutex<State>,
}

#[derive(Default)]
struct State {
    wakers: [Option<Waker>; 2],
    registration: Option<Registration>,
}

struct Registration {
    event_loop: Weak<EventLoop>,
    token: Token,
    #[cfg(unix)]
    interest: Interest,
}

impl Readiness {
    pub fn note(&self, event: &mio::event::Event) {
        let is_closed = event.is_read_closed() || event.is_write_closed() || event.is_error();
        let ready = [event.is_readable() || is_closed, event.is_writable() || is_closed];
        self.flags.fetch_or(u8::from(ready[0]) | (u8::from(ready[1]) << 1) | (u8::from(is_closed) * CLOSED), SeqCst);
        self.wake(ready);
    }

    #[cfg(unix)]
    pub fn wake_all(&self) {
        self.wake([true; 2]);
    }

    fn wake(&self, directions: [bool; 2]) {
        let mut state = self.state.lock();
        let wakers = [0, 1].map(|index| state.wakers[index].take_if(|_| directions[index]));
        drop(state);
        wakers.into_iter().flatten().for_each(Waker::wake);
    }
}

#[cfg(unix)]
pub(crate) trait Watchable: std::os::fd::AsFd {}
#[cfg(unix)]
impl<T: std::os::fd::AsFd> Watchable for T {}
#[cfg(windows)]
pub(crate) trait Watchable: mio::event::Source {}
#[cfg(windows)]
impl<T: mio::event::Source> Watchable for T {}

pub(crate) struct Watched<T: Watchable> {
    #[cfg(unix)]
    io: crate::base::descriptors::NotInherited<T>,
    #[cfg(windows)]
    io: T,
    readiness: Arc<Readiness>,
}

impl<T: Watchable> Watched<T> {
    /// Repeats `attempt` until it no longer would block.
    pub fn poll_io<R>(
        &self,
        cx: &mut Context<'_>,
        direction: Direction,
        mut attempt: impl FnMut(&T) -> io::Result<R>,
    ) -> Poll<io::Result<R>> {
        self.poll_with(cx, direction, |io| attempt(io).map(|output| (output, true)))
    }

    /// Like `poll_io`, for a read into a buffer with `room`. It spares the read that would only find nothing left.
    pub fn poll_read(
        &self,
        cx: &mut Context<'_>,
        room: usize,
        mut read: impl FnMut(&T) -> io::Result<usize>,
    ) -> Poll<io::Result<usize>> {
        let may_have_more = |count| !SHORT_READ_DRAINS || count == 0 || count == room;
        self.poll_with(cx, Direction::Read, |io| read(io).map(|count| (count, may_have_more(count))))
    }

    /// Ready once for each time that the loop reports it readable.
    #[cfg(unix)]
    pub fn poll_report(&self, cx: &mut Context<'_>) -> Poll<io::Result<()>> {
        self.poll_with(cx, Direction::Read, |_| Ok(((), false)))
    }

    /// Has the next read ask the system, whatever the loop has reported so far.
    pub fn assume_readable(&self) {
        self.readiness.flags.fetch_or(Direction::Read.bit(), SeqCst);
    }

    pub fn may_be_readable(&self) -> bool {
        self.readiness.flags.load(SeqCst) & Direction::Read.bit() != 0
    }

    /// `attempt` also says whether the descriptor may still be ready.
    fn poll_with<R>(
        &self,
        cx: &mut Context<'_>,
        direction: Direction,
        mut attempt: impl FnMut(&T) -> io::Result<(R, bool)>,
    ) -> Poll<io::Result<R>> {
        let (flags, bit) = (&self.readiness.flags, direction.bit());
        loop {
            // Cleared before the attempt, so that a report which comes meanwhile is never lost.
            let before = flags.fetch_and(!bit, SeqCst);
            if before & bit == 0 {
                self.watch(cx.waker(), direction)?;
                if flags.load(SeqCst) & bit == 0 {
                    return Poll::Pending;
                }
                continue;
            }
            let outcome = attempt(&self.io);
            let is_drained = match &outcome {
                Ok((_, may_be_ready)) => !may_be_ready && before & CLOSED == 0,
                Err(error) => error.kind() == io::ErrorKind::WouldBlock,
            };
            if !is_drained {
                flags.fetch_or(bit, SeqCst);
            }
            match outcome {
                Err(error) if matches!(error.kind(), io::ErrorKind::WouldBlock | io::ErrorKind::Interrupted) => {}
                outcome => return Poll::Ready(outcome.map(|(output, _)| output)),
            }
        }
    }

    fn keep_waker(state: &mut State, waker: &Waker, direction: Direction) -> Option<Waker> {
        let kept = &mut state.wakers[direction as usize];
        if kept.as_ref().is_some_and(|kept| kept.will_wake(waker)) { None } else { kept.replace(waker.clone()) }
    }
}

#[cfg(unix)]
impl<T: Watchable> Watched<T> {
    /// It takes the descriptor to be writable until a write says otherwise.
    pub fn new(io: T) -> io::Result<Self> {
        let readiness = Readiness { flags: AtomicU8::new(Direction::Write.bit()), state: Mutex::default() };
        Ok(Self { io: crate::base::descriptors::NotInherited::new(io), readiness: Arc::new(readiness) })
    }

    fn watch(&self, waker: &Waker, direction: Direction) -> io::Result<()> {
        let event_loop = driver::event_loop().map_err(io::Error::other)?;
        let wanted = if direction == Direction::Read { Interest::READABLE } else { Interest::WRITABLE };
        let _replaced_waker;
        let mut state = self.readiness.state.lock();
        _replaced_waker = Self::keep_waker(&mut state, waker, direction);

        let descriptor = std::os::fd::AsRawFd::as_raw_fd(&self.io.as_fd());
        let mut source = mio::unix::SourceFd(&descriptor);
        let interest = state.registration.as_ref().map_or(wanted, |known| known.interest | wanted);
        match &mut state.registration {
            Some(known) if known.event_loop.as_ptr() == Arc::as_ptr(&event_loop) => {
                if known.interest != interest {
                    event_loop.registry.reregister(&mut source, known.token, interest)?;
                    known.interest = interest;
                }
            }
            registration => {
                self.unwatch(registration.take());
                let token = Token(event_loop.sources.lock().insert(self.readiness.clone()));
                if let Err(cause) = event_loop.registry.register(&mut source, token, interest) {
                    event_loop.sources.lock().remove(token.0);
                    return Err(cause);
                }
                *registration = Some(Registration { event_loop: Arc::downgrade(&event_loop), token, interest });
            }
        }
        Ok(())
    }

    /// Takes it out of its loop, until somebody waits for it again.
    pub fn pause(&self) {
        self.unwatch(self.readiness.state.lock().registration.take());
    }

    fn unwatch(&self, registration: Option<Registration>) {
        let Some((event_loop, token)) = registration.and_then(Registration::live) else { return };
        let descriptor = std::os::fd::AsRawFd::as_raw_fd(&self.io.as_fd());
        let _ = event_loop.registry.deregister(&mut mio::unix::SourceFd(&descriptor));
        event_loop.sources.lock().remove(token.0);
    }
}

#[cfg(windows)]
impl<T: Watchable> Watched<T> {
    pub fn new(mut io: T) -> io::Result<Self> {
        let event_loop = driver::event_loop().map_err(io::Error::other)?;
        let readiness = Arc::new(Readiness { flags: AtomicU8::new(BOTH_DIRECTIONS), state: Mutex::default() });
        let token = Token(event_loop.sources.lock().insert(readiness.clone()));
        let interest = Interest::READABLE | Interest::WRITABLE;
        readiness.state.lock().registration = Some(Registration { event_loop: Arc::downgrade(&event_loop), token });
        let registered = event_loop.registry.register(&mut io, token, interest);
        let watched = Self { io, readiness };
        registered.map(|()| watched)
    }

    fn watch(&self, waker: &Waker, direction: Direction) -> io::Result<()> {
        let _replaced_waker = Self::keep_waker(&mut self.readiness.state.lock(), waker, direction);
        Ok(())
    }

    fn pause(&self) {
        if let Some((event_loop, token)) = self.readiness.state.lock().registration.take().and_then(Registration::live)
        {
            event_loop.sources.lock().remove(token.0);
        }
    }
}

impl Registration {
    /// A forked child shares its parent's loops with it, and must leave them as they are.
    fn live(self) -> Option<(Arc<EventLoop>, Token)> {
        Some((self.event_loop.upgrade().filter(|event_loop| !event_loop.process.is_inherited())?, self.token))
    }
}

impl<T: Watchable> Deref for Watched<T> {
    type Target = T;

    fn deref(&self) -> &T {
        &self.io
    }
}

impl<T: Watchable> Drop for Watched<T> {
    fn drop(&mut self) {
        self.pause();
    }
}
