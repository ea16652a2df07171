//! Refuses a message of so many small parts that reading it would take far more memory than its size limit.
//!
//! A few megabytes of `[{},{},…]` take most of a gigabyte once each part is an index entry or an object of the host's.

use crate::base::json::after_string;

/// Roughly what each part costs to hold.
const OBJECT_BYTES: usize = 192;
const MEMBER_BYTES: usize = 64;
const ELEMENT_BYTES: usize = 24;
/// The parts may take this many times the size limit. A small limit leaves them the least budget.
const BUDGET_FACTOR: usize = 3;
const LEAST_BUDGET_BYTES: usize = 64 * 1024 * 1024;

pub(super) fn is_too_dense(json: &[u8], max_message_bytes: usize) -> bool {
    let budget = max_message_bytes.saturating_mul(BUDGET_FACTOR).max(LEAST_BUDGET_BYTES);
    json.len() > budget / OBJECT_BYTES && cost(json) > budget
}

fn cost(mut json: &[u8]) -> usize {
    // Each element of a batch becomes a message.
    let is_batch = json.iter().find(|byte| matches!(byte, b'[' | b'{')) == Some(&b'[');
    let mut total = 0_usize;
    while let Some(byte) = json.split_off_first() {
        total = total.saturating_add(match byte {
            b'{' => OBJECT_BYTES,
            b',' if is_batch => OBJECT_BYTES,
            b':' => MEMBER_BYTES,
            b'[' | b',' => ELEMENT_BYTES,
            b'"' => {
                json = after_string(json);
                0
            }
            _ => 0,
        });
    }
    total
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn only_what_is_outside_strings_counts() {
        let one_member = OBJECT_BYTES + MEMBER_BYTES;
        for (json, expected) in [
            (r#"{"a":"{[,:\"{"}"#, one_member),
            (r#"{"\\":[1,2]}"#, one_member + 2 * ELEMENT_BYTES),
            (r#"{"cut":"{{\"#, one_member),
            (" [1,2]", ELEMENT_BYTES + OBJECT_BYTES),
        ] {
            assert_eq!(cost(json.as_bytes()), expected, "{json}");
        }
    }
}
