//! The buffer that a message is read into.

use std::time::Duration;

use crate::base::json::{SPARE_SIZES, drop_spare_if_unused, take_spare};
use crate::runtime::{sleep, spawn};

const SPARE_LIFE: Duration = Duration::from_millis(250);

/// Gives `buffer` this capacity. A large one is that of an earlier result, if one has just been dropped.
pub(super) fn grow_to(buffer: &mut Vec<u8>, capacity: usize) {
    if !SPARE_SIZES.contains(&capacity) {
        return buffer.reserve(capacity.saturating_sub(buffer.len()));
    }
    let (mut larger, starts_a_run) = take_spare(capacity);
    larger.extend_from_slice(buffer);
    *buffer = larger;
    if starts_a_run {
        let _ = spawn(async {
            while !drop_spare_if_unused() {
                sleep(SPARE_LIFE).await;
            }
        });
    }
}
