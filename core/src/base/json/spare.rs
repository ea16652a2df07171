//! One large buffer, kept between the large messages of a run.
//!
//! glibc gives freed megabytes back to the system, and paging them in again costs more than reading the message.

use std::ops::RangeInclusive;

use crate::base::locks::Mutex;
use crate::base::process::PerProcess;

pub(crate) const SPARE_SIZES: RangeInclusive<usize> = 256 << 10..=8 << 20;

static SPARE: PerProcess<Mutex<Spare>> = PerProcess::new();

#[derive(Default)]
struct Spare {
    buffer: Vec<u8>,
    is_kept: bool,
    was_asked_for: bool,
}

/// An empty buffer of about that capacity, and whether the caller must now see to [`drop_spare_if_unused`].
pub(crate) fn take_spare(capacity: usize) -> (Vec<u8>, bool) {
    let mut spare = SPARE.get().lock();
    spare.was_asked_for = true;
    let fits = (capacity..capacity * 2).contains(&spare.buffer.capacity());
    let buffer = if fits { std::mem::take(&mut spare.buffer) } else { Vec::with_capacity(capacity) };
    (buffer, !std::mem::replace(&mut spare.is_kept, true))
}

/// Returns whether the run has ended: nobody has asked since the last look.
pub(crate) fn drop_spare_if_unused() -> bool {
    let mut spare = SPARE.get().lock();
    if !std::mem::take(&mut spare.was_asked_for) {
        *spare = Spare::default();
    }
    !spare.is_kept
}

pub(super) fn offer(text: &mut String) {
    if SPARE_SIZES.contains(&text.capacity()) {
        let mut spare = SPARE.get().lock();
        if spare.is_kept {
            text.clear();
            spare.buffer = std::mem::take(text).into_bytes();
        }
    }
}
