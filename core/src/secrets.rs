//! Makes a server's text fit for an error or a log: no secrets, no control characters, a bounded length.

use std::borrow::Cow;
use std::collections::VecDeque;
use std::ops::Range;

use percent_encoding::{AsciiSet, NON_ALPHANUMERIC, percent_decode_str, utf8_percent_encode};

use crate::json::{self, Json};
use crate::runtime::RwLock;

const MASK: &str = "***";
/// Masking values such as `1` or `on` would shred every message and protect nothing.
const SHORTEST_SECRET: usize = 4;
const URL_ESCAPED: &AsciiSet = &NON_ALPHANUMERIC.remove(b'-').remove(b'_').remove(b'.');
/// Servers cut long tokens short when they quote them. This much of a secret's start is masked too.
const TELLING_START: usize = 16;
const MOST_LEARNED: usize = 256;
const MOST_LEARNED_PER_COOKIE: usize = 8;
const QUOTE_BYTES: usize = 1000;
/// Text is masked before it is cut, and a secret that straddles the cut must still be seen whole.
const QUOTE_WINDOW: usize = 64 * 1024;

#[derive(Default)]
pub(crate) struct Secrets {
    configured: Vec<String>,
    learned: RwLock<Learned>,
}

/// Only the latest are kept. A balancer may renew a cookie with each answer, which must push nothing else out.
#[derive(Clone, Default)]
struct Learned {
    /// Tokens and session ids.
    credentials: VecDeque<String>,
    /// By name.
    cookies: VecDeque<(String, String)>,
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
        let known = &mut self.learned.write().credentials;
        if !known.iter().any(|known| known == value) {
            known.extend(spellings(value));
            known.drain(..known.len().saturating_sub(MOST_LEARNED));
        }
    }

    pub fn learn_cookie(&self, name: &str, value: &str) {
        let known = &mut self.learned.write().cookies;
        if !known.iter().any(|(_, known)| known == value) {
            known.extend(spellings(value).into_iter().map(|spelling| (name.to_owned(), spelling)));
            let mut newer = known.iter().filter(|(other, _)| other == name).count();
            known.retain(|(other, _)| {
                newer -= usize::from(other == name);
                other != name || newer < MOST_LEARNED_PER_COOKIE
            });
            known.drain(..known.len().saturating_sub(MOST_LEARNED));
        }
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
        let cookies = learned.cookies.iter().map(|(_name, value)| value);
        let secrets = self.configured.iter().chain(&learned.credentials).chain(cookies);
        let mut hits: Vec<_> = secrets.flat_map(|secret| occurrences(secret, text)).collect();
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

/// Where `text` holds `secret`, or a telling part of its start. It takes linear time, since a server chooses both.
fn occurrences<'a>(secret: &'a str, text: &'a str) -> impl Iterator<Item = Range<usize>> + 'a {
    let (start, mut from) = (start_of(secret, TELLING_START), 0);
    let cut_short = std::iter::from_fn(move || {
        let at = from + Some(&text[from..]).filter(|_| start.len() < secret.len())?.find(start)?;
        let shared = text[at..].chars().zip(secret.chars()).take_while(|(a, b)| a == b);
        from = at + shared.map(|(c, _)| c.len_utf8()).sum::<usize>();
        Some(at..from)
    });
    text.match_indices(secret).map(|(at, found)| at..at + found.len()).chain(cut_short)
}

/// The ways in which a server might write `value` back to us.
fn spellings(value: &str) -> Vec<String> {
    let value = value.trim();
    let escaped = json::quoted(value);
    let escaped = &escaped[1..escaped.len() - 1];
    let mut all = vec![
        value.to_owned(),
        escaped.to_owned(),
        escaped.replace('/', "\\/"),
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
    const ANYWHERE: [&str; 10] =
        ["token", "secret", "passw", "passphrase", "key", "auth", "bearer", "cookie", "credential", "header"];
    let is_abbreviation =
        |word: &str| word == "pat" || word.ends_with("pwd") || (word.ends_with("pass") && word != "bypass");
    let lowercase = name.to_ascii_lowercase();
    let is_folder = matches!(name, "PWD" | "OLDPWD");
    ANYWHERE.iter().any(|word| lowercase.contains(word))
        || name.ends_with("Pat")
        || (!is_folder && lowercase.split(|c: char| !c.is_ascii_alphabetic()).any(is_abbreviation))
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

#[cfg(test)]
mod tests {
    use proptest::collection::vec;
    use proptest::prelude::*;

    use super::*;

    fn knowing(values: &[String]) -> Secrets {
        let mut secrets = Secrets::default();
        values.iter().for_each(|value| secrets.add(value));
        secrets
    }

    proptest! {
        #![proptest_config(crate::testing::seeded(256))]

        /// So few letters make secrets overlap themselves and one another.
        #[test]
        fn no_secret_survives_among_others(
            values in vec("[ab\u{e9}]{4,24}", 1..4),
            pieces in vec(("[ab\u{e9} ]{0,6}", any::<prop::sample::Index>()), 1..6),
        ) {
            let text: String = pieces.iter().map(|(filler, at)| format!("{filler}{}", at.get(&values))).collect();
            let masked = knowing(&values).mask(&text).into_owned();
            prop_assert!(values.iter().all(|value| !masked.contains(value)), "{masked}");
            prop_assert_eq!(masked.matches(' ').count(), text.matches(' ').count());
        }

        #[test]
        fn a_secret_is_masked_in_each_spelling_and_at_the_end_of_a_quote(
            value in "Z[Z/\"&\u{e9}\\\\]{2,30}Z",
            padding in prop_oneof![0..3_usize, QUOTE_BYTES - 40..QUOTE_BYTES],
        ) {
            let secrets = knowing(std::slice::from_ref(&value));
            let (escaped, encoded) = (json::quoted(&value), utf8_percent_encode(&value, URL_ESCAPED).to_string());
            for spelling in [escaped.replace('/', "\\/"), escaped, encoded, value] {
                prop_assert!(!secrets.quote(&(".".repeat(padding) + &spelling)).contains('Z'));
            }
        }

        #[test]
        fn a_quote_is_one_harmless_line(text in vec(any::<char>(), 0..40)) {
            let quoted = Secrets::default().quote(&String::from_iter(text));
            prop_assert!(!quoted.contains(|c: char| (c.is_control() && c != '\t') || c == '\u{202e}'), "{quoted:?}");
        }
    }
}
