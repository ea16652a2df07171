//! Lays out JSON text without parsing it, so that its numbers and the order of its members stay as they are.

use std::io::{self, Write};

use mcpdual_core::printable;

/// Deeper levels are not indented further, or the output would grow with the square of the depth.
const DEEPEST_INDENT: usize = 32;

/// Writes valid `json` with an equal value, in which whatever could control a terminal is a `\u` escape.
pub fn write(out: &mut impl Write, json: &str, is_indented: bool) -> io::Result<()> {
    let (mut rest, mut depth, mut previous) = (json.trim_start(), 0usize, ' ');
    while let Some(first) = rest.chars().next() {
        let (has_opened, closes) = (matches!(previous, '{' | '['), matches!(first, '}' | ']'));
        depth = (depth + usize::from(has_opened)).saturating_sub(closes.into());
        if is_indented && (previous == ',' || has_opened != closes) {
            write!(out, "\n{:1$}", "", 2 * depth.min(DEEPEST_INDENT))?;
        } else if is_indented && previous == ':' {
            out.write_all(b" ")?;
        }
        let (token, after) = rest.split_at(if first == '"' { string_length(rest) } else { first.len_utf8() });
        write_escaped(out, token)?;
        (rest, previous) = (after.trim_start(), first);
    }
    Ok(())
}

pub fn one_line(json: &str) -> String {
    let mut line = Vec::new();
    let _ = write(&mut line, json, false);
    String::from_utf8_lossy(&line).into()
}

/// The length of the string that `json` starts with, quotes included.
fn string_length(json: &str) -> usize {
    let is_escaped = |at: usize| json[..at].bytes().rev().take_while(|byte| *byte == b'\\').count() % 2 == 1;
    json.match_indices('"').skip(1).find(|(at, _)| !is_escaped(*at)).map_or(json.len(), |(at, _)| at + 1)
}

fn write_escaped(out: &mut impl Write, token: &str) -> io::Result<()> {
    // In valid JSON, the control characters below U+0020 are escaped already.
    let is_unsafe = |c: char| c > '~' && printable(c.encode_utf8(&mut [0; 4])).starts_with('\\');
    let mut written = 0;
    for (at, c) in token.char_indices().filter(|(_, c)| is_unsafe(*c)) {
        out.write_all(&token.as_bytes()[written..at])?;
        c.encode_utf16(&mut [0; 2]).iter().try_for_each(|unit| write!(out, "\\u{unit:04x}"))?;
        written = at + c.len_utf8();
    }
    out.write_all(&token.as_bytes()[written..])
}
