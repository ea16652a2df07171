//! Undoes the escapes with which servers print text, so that a secret is found however it is written.

use std::ops::Range;

#[derive(Clone, Copy)]
pub(super) enum Escaping {
    /// The string literals of JSON, Python, JavaScript, Go, Rust and C, and a shell's `$'…'`.
    Backslash,
    Percent,
    Html,
    /// Shells, YAML and CSV each have ways to put a quote within quotes. To drop all quotes and backslashes covers them.
    Quotes,
}

/// How many bytes an escape takes, and the character that it stands for.
type Escape = (usize, Option<char>);

impl Escaping {
    pub const ALL: [Self; 4] = [Self::Backslash, Self::Percent, Self::Html, Self::Quotes];

    /// `None` if `text` has no such escape.
    pub fn undo(self, text: &str) -> Option<String> {
        let (mut plain, mut copied) = (String::new(), 0);
        for (place, meant) in self.escapes_in(text) {
            plain.push_str(&text[copied..place.start]);
            plain.extend(meant);
            copied = place.end;
        }
        (copied > 0).then(|| plain + &text[copied..])
    }

    /// Turns ranges in the result of `undo` into the matching ranges in `text`. They must be sorted and disjoint.
    pub fn locate(self, text: &str, ranges: &mut [Range<usize>]) {
        let (mut escapes, mut removed) = (self.escapes_in(text).peekable(), 0);
        for offset in ranges.iter_mut().flat_map(|range| [&mut range.start, &mut range.end]) {
            while let Some((place, meant)) = escapes.next_if(|(place, _)| place.start - removed < *offset) {
                removed += place.len() - meant.map_or(0, char::len_utf8);
            }
            *offset += removed;
        }
    }

    fn escapes_in(self, text: &str) -> impl Iterator<Item = (Range<usize>, Option<char>)> {
        let mut from = 0;
        std::iter::from_fn(move || {
            loop {
                let rest = &text.as_bytes()[from..];
                let at = from
                    + match self {
                        Self::Backslash => memchr::memchr(b'\\', rest),
                        Self::Percent => memchr::memchr(b'%', rest),
                        Self::Html => memchr::memchr(b'&', rest),
                        Self::Quotes => memchr::memchr3(b'\'', b'"', b'\\', rest),
                    }?;
                from = at + 1;
                if let Some((length, meant)) = self.read(&text[at..]) {
                    from = at + length;
                    return Some((at..from, meant));
                }
            }
        })
    }

    fn read(self, text: &str) -> Option<Escape> {
        match self {
            Self::Backslash => {
                code_point(text).or_else(|| character(text, backslashed_byte)).or_else(|| backslashed_letter(text))
            }
            Self::Percent => character(text, |text| Some((3, hex(text.strip_prefix('%')?, 2)? as u8))),
            Self::Html => entity(text),
            Self::Quotes => Some((1, None)),
        }
    }
}

fn hex(text: &str, digits: usize) -> Option<u32> {
    u32::from_str_radix(text.get(..digits).filter(|digits| !digits.starts_with('+'))?, 16).ok()
}

/// The short text before `end`.
fn before(text: &str, end: u8) -> Option<&str> {
    Some(&text[..text.bytes().take(10).position(|byte| byte == end)?])
}

fn code_point(text: &str) -> Option<Escape> {
    let utf16 = |text: &str| Some(hex(text.strip_prefix("\\u")?, 4)? as u16);
    if let Some(first) = utf16(text) {
        let units = [Some(first), utf16(&text[6..])];
        let meant = char::decode_utf16(units.into_iter().flatten()).next()?.unwrap_or(char::REPLACEMENT_CHARACTER);
        return Some((6 * meant.len_utf16(), Some(meant)));
    }
    if let Some(digits) = text.strip_prefix("\\U") {
        return Some((10, Some(char::from_u32(hex(digits, 8)?)?)));
    }
    let digits = before(text.strip_prefix("\\u{").or(text.strip_prefix("\\x{"))?, b'}')?;
    Some((digits.len() + 4, Some(char::from_u32(hex(digits, digits.len())?)?)))
}

fn backslashed_byte(text: &str) -> Option<(usize, u8)> {
    let text = text.strip_prefix('\\')?;
    if let Some(digits) = text.strip_prefix('x') {
        return Some((4, hex(digits, 2)? as u8));
    }
    let digits = text.bytes().take(3).take_while(|byte| (b'0'..=b'7').contains(byte)).count();
    Some((1 + digits, u8::from_str_radix(&text[..digits], 8).ok()?))
}

/// Escaped bytes are UTF-8 if they can be. Otherwise the first is a code point, as in Python's `\xe9`.
fn character(text: &str, read_byte: fn(&str) -> Option<(usize, u8)>) -> Option<Escape> {
    let (first_length, first) = read_byte(text)?;
    let (mut bytes, mut length) = ([first; 4], first_length);
    for count in 2..=first.leading_ones().min(4) as usize {
        let Some((more, byte)) = read_byte(&text[length..]) else { break };
        (bytes[count - 1], length) = (byte, length + more);
        if let Ok(meant) = str::from_utf8(&bytes[..count]) {
            return Some((length, meant.chars().next()));
        }
    }
    Some((first_length, Some(first.into())))
}

fn backslashed_letter(text: &str) -> Option<Escape> {
    let letter = text[1..].chars().next()?;
    let meant = match letter {
        'a' => '\x07',
        'b' => '\x08',
        'e' | 'E' => '\x1b',
        'f' => '\x0c',
        'n' => '\n',
        'r' => '\r',
        't' => '\t',
        'v' => '\x0b',
        other => other,
    };
    Some((1 + letter.len_utf8(), Some(meant)))
}

fn entity(text: &str) -> Option<Escape> {
    let name = before(&text[1..], b';')?;
    let meant = match name {
        "amp" => '&',
        "apos" => '\'',
        "gt" => '>',
        "lt" => '<',
        "quot" => '"',
        _ => {
            let number = name.strip_prefix('#')?;
            let in_hex = number.strip_prefix(['x', 'X']);
            char::from_u32(in_hex.map_or(number.parse().ok(), |digits| hex(digits, digits.len()))?)?
        }
    };
    Some((name.len() + 2, Some(meant)))
}
