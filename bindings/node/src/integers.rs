//! Marks the integers that `JSON.parse` would round, so that `lib/json.js` can make each a BigInt.

use std::borrow::Cow;
use std::ops::Range;

/// `Number.MAX_SAFE_INTEGER`.
const LARGEST_SAFE: &[u8] = b"9007199254740991";
/// A lone surrogate. The core replaces those in all that it reads, so no server's string can start with one.
const MARK: &str = r"\ud800";

/// The JSON object as it is, unless it has such integers. Then each becomes a string that starts with the mark, and
/// the object is put in an array as the sign to look for them.
pub fn marked(json: &str) -> Cow<'_, str> {
    let mut strings = Strings { json: json.as_bytes(), outside: 0 };
    let (mut marked, mut copied) = (String::new(), 0);
    for integer in unsafe_integers(json.as_bytes()).filter(|integer| !strings.contain(integer.start)) {
        if copied == 0 {
            marked.reserve(json.len() + 64);
            marked.push('[');
        }
        marked.extend([&json[copied..integer.start], "\"", MARK, &json[integer.clone()], "\""]);
        copied = integer.end;
    }
    if copied == 0 {
        return Cow::Borrowed(json);
    }
    marked.extend([&json[copied..], "]"]);
    Cow::Owned(marked)
}

/// What looks like such an integer, with its sign, though it may be inside a string.
///
/// Each has at least 16 digits, so looking at every 16th byte finds them all.
fn unsafe_integers(json: &[u8]) -> impl Iterator<Item = Range<usize>> {
    let (stride, mut from) = (LARGEST_SAFE.len(), 0);
    let digit_runs = std::iter::from_fn(move || {
        let at = (from + stride - 1..json.len()).step_by(stride).find(|&at| json[at].is_ascii_digit())?;
        let start = at - json[..at].iter().rev().take_while(|byte| byte.is_ascii_digit()).count();
        from = at + json[at..].iter().take_while(|byte| byte.is_ascii_digit()).count();
        Some(start..from)
    });
    digit_runs.filter(move |run| (run.len(), &json[run.clone()]) > (stride, LARGEST_SAFE)).filter_map(|run| {
        let start = run.start - usize::from(json[..run.start].ends_with(b"-"));
        let is_whole_value = matches!(json[..start].trim_ascii_end().last(), Some(b':' | b',' | b'['))
            && matches!(json[run.end..].trim_ascii_start().first(), Some(b',' | b']' | b'}'));
        is_whole_value.then_some(start..run.end)
    })
}

/// Tells which places are inside strings. It reads only as far as it is asked, and must be asked in order.
struct Strings<'a> {
    json: &'a [u8],
    /// How far it has read, which is never into a string.
    outside: usize,
}

impl Strings<'_> {
    fn contain(&mut self, place: usize) -> bool {
        while self.outside <= place {
            let Some(quote) = memchr::memchr(b'"', &self.json[self.outside..place]) else {
                self.outside = place;
                return false;
            };
            self.outside = self.end_of_string(self.outside + quote + 1);
        }
        true
    }

    fn end_of_string(&self, mut at: usize) -> usize {
        while let Some(found) = self.json.get(at..).and_then(|rest| memchr::memchr2(b'"', b'\\', rest)) {
            if self.json[at + found] == b'"' {
                return at + found + 1;
            }
            at += found + 2;
        }
        self.json.len()
    }
}
