//! Request ids, which are also our progress tokens.
//!
//! A legacy server routes answers by session and id, so clients that share a session must not share an id. They cannot
//! talk to each other, so the ids are split: the lower half for the client that opened the session, and the upper half
//! for its guests. All fit in a signed 32-bit integer, since rmcp 0.6.0 and some other servers cut off a wider one.

use std::hash::{BuildHasher, RandomState};
use std::sync::atomic::{AtomicU64, Ordering::Relaxed};

const HALF: u64 = 1 << 30;

/// The id of a client's `nth` request, from 1, on a session that it opened. It is never 0.
pub(super) fn for_owner(nth: u64) -> u64 {
    1 + (nth - 1) % (HALF - 1)
}

/// The next id for a request on a session that the caller supplied.
///
/// All the guests in a process share one count. Each process starts it at a random place, and so does a forked child.
pub(super) fn for_guest() -> u64 {
    static LAST: AtomicU64 = AtomicU64::new(0);
    let process = std::process::id();
    let mut last = LAST.load(Relaxed);
    loop {
        let next = advance(last, process);
        match LAST.compare_exchange_weak(last, next, Relaxed, Relaxed) {
            Ok(_) => return HALF + next % HALF,
            Err(newer) => last = newer,
        }
    }
}

/// The count has its process's id in its upper 32 bits, so that it needs no lock, which a fork could leave held.
fn advance(last: u64, process: u32) -> u64 {
    let is_ours = last >> 32 == u64::from(process);
    // A child inherits the random keys, and only the process's id tells it from its siblings.
    let count = if is_ours { last + 1 } else { RandomState::new().hash_one(process) };
    u64::from(process) << 32 | (count % HALF)
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn an_owner_starts_again_before_it_reaches_the_guests_ids() {
        assert_eq!([1, 2, HALF - 1, HALF, HALF + 1].map(for_owner), [1, 2, HALF - 1, 1, 2]);
    }

    #[test]
    fn the_guests_count_wraps_within_its_half() {
        let process = 7 << 32;
        assert_eq!([process | 5, process | (HALF - 1)].map(|last| advance(last, 7)), [process | 6, process]);
    }
}
