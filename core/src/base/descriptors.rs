//! Keeps our pipes and sockets out of forked children.
//!
//! A worker that is forked and never runs another program would hold them open, so that a server never saw the end of
//! its input or of a connection.
#![allow(unsafe_code)]

use std::ops::Deref;
use std::os::fd::{AsFd, AsRawFd, RawFd};
use std::sync::OnceLock;
use std::sync::atomic::{AtomicU64, Ordering};

const WORDS_PER_PAGE: usize = 256;
const DESCRIPTORS_PER_PAGE: usize = WORDS_PER_PAGE * 64;

/// One bit for each descriptor, up to about a million. The child reads them, so they are under no lock.
static PAGES: [OnceLock<Box<[AtomicU64; WORDS_PER_PAGE]>>; 64] = [const { OnceLock::new() }; 64];

/// A descriptor that a forked child does not keep.
pub(crate) struct NotInherited<T: AsFd>(T);

impl<T: AsFd> NotInherited<T> {
    pub fn new(io: T) -> Self {
        if let Some((word, bit)) = place_of(io.as_fd().as_raw_fd()) {
            word.fetch_or(bit, Ordering::SeqCst);
        }
        Self(io)
    }
}

impl<T: AsFd> Deref for NotInherited<T> {
    type Target = T;

    fn deref(&self) -> &T {
        &self.0
    }
}

impl<T: AsFd> Drop for NotInherited<T> {
    /// Runs before the descriptor is closed, and so before the host can get its number.
    fn drop(&mut self) {
        if let Some((word, bit)) = place_of(self.0.as_fd().as_raw_fd()) {
            word.fetch_and(!bit, Ordering::SeqCst);
        }
    }
}

fn place_of(descriptor: RawFd) -> Option<(&'static AtomicU64, u64)> {
    let number = usize::try_from(descriptor).ok()?;
    let page = PAGES.get(number / DESCRIPTORS_PER_PAGE)?;
    let words = page.get_or_init(|| Box::new([const { AtomicU64::new(0) }; WORDS_PER_PAGE]));
    Some((&words[number % DESCRIPTORS_PER_PAGE / 64], 1 << (number % 64)))
}

/// Puts `/dev/null` in the place of each. Their numbers stay taken, since inherited objects still name them.
pub(super) fn release_in_child() {
    let pages = PAGES.iter().enumerate().filter_map(|(index, page)| Some((index, page.get()?)));
    let words = pages.flat_map(|(page, words)| (page * WORDS_PER_PAGE..).zip(words.iter()));
    let mut null = -1;
    for (index, word) in words {
        let bits = word.swap(0, Ordering::Relaxed);
        for descriptor in (0..64).filter(|bit| bits >> bit & 1 == 1).map(|bit| (index * 64 + bit) as RawFd) {
            // SAFETY: these calls are safe between fork and exec, and the descriptor is ours and never used here again.
            unsafe {
                if null < 0 {
                    // Closed first, so that this works with no descriptor to spare.
                    libc::close(descriptor);
                    null = libc::open(c"/dev/null".as_ptr(), libc::O_RDWR | libc::O_CLOEXEC);
                    if null != descriptor && libc::dup2(null, descriptor) >= 0 {
                        libc::close(null);
                        null = descriptor;
                    }
                } else {
                    libc::dup2(null, descriptor);
                }
                libc::fcntl(descriptor, libc::F_SETFD, libc::FD_CLOEXEC);
            }
        }
    }
}
