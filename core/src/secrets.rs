//! Makes a server's text fit for an error or a log: no secrets, no control characters, a bounded length.

use std::borrow::Cow;
use std::collections::VecDeque;
use std::ops::Range;

use parking_lot::RwLock;
use percent_encoding::{AsciiSet, NON_ALPHANUMERIC, percent_decode_str, utf8_percent_encode};

use crate::json::{self, Json};

const MASK: &str = "***";
/// Masking values such as `1` or `on` would shred every message and protect nothing.
const SHORTEST_SECRET: usize = 4;
const URL_ESCAPED: &AsciiSet = &NON_ALPHANUMERIC.remove(b'-').remove(b'_').remove(b'.');
const MOST_LEARNED: usize = 128;
const QUOTE_BYTES: usize = 1000;
/// Text is masked before it is cut, and a secret that straddles the cut must still be seen whole.
const QUOTE_WINDOW: usize = 64 * 1024;

#[derive(Default)]
pub(crate) struct Secrets {
    configured: Vec<String>,
    /// Session ids and cookies, of which only the latest are kept.
    learned: RwLock<VecDeque<String>>,
}

impl Secrets {
    pub fn add(&mut self, value: &str) {
        self.configured.extend(spellings(value));
    }

    /// Adds a header's value and the parts that a server might quote alone: the token after `Bearer`, each cookie.
    pub fn add_header(&mut self, value: &str) {
        self.add(value);
        if let Some((_scheme, token)) = value.split_once(' ') {
            self.add(token);
        }
        for (_name, part) in value.split(';').filter_map(|pair| pair.split_once('=')) {
            self.add(part);
        }
    }

    /// Adds the parts of a URL that are never shown: its userinfo and its query.
    pub fn add_url(&mut self, url: &url::Url) {
        let pairs = url.query().unwrap_or_default().split('&');
        let values = pairs.map(|pair| pair.split_once('=').map_or(pair, |(_name, value)| value));
        for part in values.chain([url.password().unwrap_or(url.username())]) {
            self.add(part);
            self.add(&percent_decode_str(part).decode_utf8_lossy());
        }
    }

    pub fn learn(&self, value: &str) {
        let mut learned = self.learned.write();
        if learned.iter().any(|known| known == value) {
            return;
        }
        learned.extend(spellings(value));
        let excess = learned.len().saturating_sub(MOST_LEARNED);
        learned.drain(..excess);
    }

    /// These secrets and those in one call's own headers.
    pub fn and_headers(&self, headers: &ureq::http::HeaderMap) -> Self {
        let mut all = Self { configured: self.configured.clone(), learned: RwLock::new(self.learned.read().clone()) };
        for value in headers.values() {
            all.add_header(&String::from_utf8_lossy(value.as_bytes()));
        }
        all
    }

    pub fn mask<'a>(&self, text: &'a str) -> Cow<'a, str> {
        let learned = self.learned.read();
        let mut hits: Vec<Range<usize>> = (self.configured.iter().chain(learned.iter()))
            .flat_map(|secret| text.match_indices(secret.as_str()).map(|(at, found)| at..at + found.len()))
            .collect();
        if hits.is_empty() {
            return Cow::Borrowed(text);
        }
        hits.sort_by_key(|hit| hit.start);
        let (mut masked, mut copied) = (String::new(), 0);
        for hit in hits {
            if hit.start >= copied {
                masked.push_str(&text[copied..hit.start]);
                masked.push_str(MASK);
            }
            copied = copied.max(hit.end);
        }
        masked.push_str(&text[copied..]);
        Cow::Owned(masked)
    }

    /// Masks inside the strings of a JSON value, so that it stays valid and its numbers stay exact.
    pub fn mask_json(&self, value: &Json) -> Json {
        json::map_strings(value, |text| self.mask(text))
    }

    /// The start of `text`, on one line.
    pub fn quote(&self, text: &str) -> String {
        let masked = self.mask(start_of(text, QUOTE_WINDOW));
        let shown = start_of(masked.trim(), QUOTE_BYTES);
        let ellipsis = if shown.len() < masked.trim().len() { "…" } else { "" };
        format!("{}{ellipsis}", printable(shown).replace('\n', "\\n"))
    }
}

/// The ways in which a server might write `value` back to us.
fn spellings(value: &str) -> Vec<String> {
    let value = value.trim();
    let escaped = json::quoted(value);
    let mut all = vec![
        value.to_owned(),
        escaped[1..escaped.len() - 1].to_owned(),
        utf8_percent_encode(value, URL_ESCAPED).to_string(),
    ];
    // Stderr is logged a line at a time, so each line of a key file is a secret of its own.
    all.extend(value.lines().map(|line| line.trim().to_owned()));
    all.retain(|spelling| value.len() >= SHORTEST_SECRET && spelling.len() >= SHORTEST_SECRET);
    all.sort();
    all.dedup();
    all
}

/// Whether a variable or a command-line flag with this name is likely to hold a secret.
pub(crate) fn names_a_secret(name: &str) -> bool {
    let name = name.to_ascii_lowercase();
    ["token", "secret", "passw", "key", "auth", "bearer", "credential", "header"].iter().any(|word| name.contains(word))
}

fn start_of(text: &str, bytes: usize) -> &str {
    let end = (0..=bytes.min(text.len())).rev().find(|&end| text.is_char_boundary(end));
    &text[..end.unwrap_or(0)]
}

/// Escapes whatever would let `text` control a terminal or reorder what it shows. Newlines and tabs stay.
pub fn printable(text: &str) -> Cow<'_, str> {
    let is_unsafe = |c: char| {
        (c.is_control() && c != '\n' && c != '\t') || matches!(c, '\u{202a}'..='\u{202e}' | '\u{2066}'..='\u{2069}')
    };
    if !text.contains(is_unsafe) {
        return Cow::Borrowed(text);
    }
    let mut safe = String::with_capacity(text.len());
    for c in text.replace("\r\n", "\n").chars() {
        if is_unsafe(c) { safe.extend(c.escape_default()) } else { safe.push(c) }
    }
    Cow::Owned(safe)
}
