//! Turns what a server sent into text that every language's JSON parser accepts.

use std::sync::LazyLock;

use memchr::memmem::Finder;

use crate::base::os;

static SURROGATE_STARTS: LazyLock<[Finder<'static>; 2]> =
    LazyLock::new(|| [Finder::new(br"\ud"), Finder::new(br"\uD")]);

/// Bad UTF-8 becomes U+FFFD.
pub(crate) fn text_from(bytes: Vec<u8>) -> String {
    os::text_if_utf8(bytes).unwrap_or_else(|bad| String::from_utf8_lossy(&bad).into_owned())
}

/// An escaped surrogate without its partner, as left by cutting a UTF-16 string, becomes U+FFFD.
pub(crate) fn mend_surrogates(mut text: String) -> String {
    let bytes = text.as_bytes();
    let Some(first) = memchr::memchr(b'\\', bytes) else { return text };
    let is_low = |at: usize| matches!(escaped_unit(bytes, at), Some(0xdc00..=0xdfff));
    let is_high = |at: usize| matches!(escaped_unit(bytes, at), Some(0xd800..=0xdbff));
    let lone: Vec<usize> = (SURROGATE_STARTS.iter())
        .flat_map(|finder| finder.find_iter(&bytes[first..]).map(|at| first + at))
        .filter(|&at| (is_high(at) && !is_low(at + 6)) || (is_low(at) && !at.checked_sub(6).is_some_and(is_high)))
        .collect();
    for at in lone {
        text.replace_range(at..at + 6, r"\ufffd");
    }
    text
}

/// The UTF-16 unit of the `\uXXXX` escape at `at`, unless that backslash is itself escaped.
fn escaped_unit(bytes: &[u8], at: usize) -> Option<u32> {
    let digits = bytes.get(at..at + 6)?.strip_prefix(br"\u")?;
    if bytes[..at].iter().rev().take_while(|&&byte| byte == b'\\').count() % 2 == 1 {
        return None;
    }
    digits.iter().try_fold(0, |unit, &digit| Some(unit * 16 + char::from(digit).to_digit(16)?))
}
