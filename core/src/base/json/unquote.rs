//! From a JSON string to its text.

use std::borrow::Cow;

use jiter::Jiter;

/// A parser decodes into a buffer and then copies that, so a long string is given to it in pieces of about this size.
const PIECE_BYTES: usize = 32 * 1024;

/// The text of a valid JSON value, if that value is a string.
pub fn unquoted(value: &str) -> Option<Cow<'_, str>> {
    let inside = value.strip_prefix('"')?.strip_suffix('"')?;
    match memchr::memchr(b'\\', inside.as_bytes()) {
        None => Some(Cow::Borrowed(inside)),
        Some(_) if inside.len() <= PIECE_BYTES => decoded(value).map(Cow::Owned),
        Some(_) => {
            let text = String::with_capacity(inside.len());
            pieces(inside, PIECE_BYTES).try_fold(text, |text, piece| Some(text + &piece?)).map(Cow::Owned)
        }
    }
}

/// The text of what is between a JSON string's quotes, about `size` bytes at a time. An invalid piece is `None`.
pub fn pieces(mut inside: &str, size: usize) -> impl Iterator<Item = Option<String>> {
    let mut quoted = String::new();
    std::iter::from_fn(move || {
        let end = (size.max(1)..inside.len()).find(|at| can_cut(inside, *at)).unwrap_or(inside.len());
        let (piece, rest) = inside.split_at(end);
        inside = rest;
        quoted.clear();
        quoted.extend(["\"", piece, "\""]);
        (!piece.is_empty()).then(|| decoded(&quoted))
    })
}

fn decoded(quoted: &str) -> Option<String> {
    let mut parser = Jiter::new(quoted.as_bytes());
    let text = parser.next_str().ok()?.to_owned();
    parser.finish().ok().map(|()| text)
}

/// A string can be cut only outside a character, an escape or a pair of surrogates.
fn can_cut(inside: &str, at: usize) -> bool {
    let (before, after) = inside.as_bytes().split_at(at);
    match after {
        [b'\\', b'u', b'd' | b'D', b'c'..=b'f' | b'C'..=b'F', ..] => false,
        [b'\\', ..] => !before.ends_with(b"\\"),
        _ => inside.is_char_boundary(at) && !before[at.saturating_sub(5)..].contains(&b'\\'),
    }
}
