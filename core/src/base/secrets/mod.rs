//! Makes a server's text fit for an error or a log: no secrets, no control characters, a bounded length.

mod arguments;
mod escapes;
mod harmless;

use std::borrow::Cow;
use std::collections::VecDeque;
use std::ops::Range;

use self::escapes::Escaping;
pub(crate) use self::harmless::{is_harmless_header, masked_url};
use crate::base::json::{self, Json};
use crate::base::locks::RwLock;

const MASK: &str = "***";
/// Masking values such as `1` or `on` would shred every message and protect nothing.
const SHORTEST_SECRET: usize = 4;
/// How many layers of escaping are undone, as in a `repr` inside JSON. Any kind but backslashes counts as two layers,
/// so that one text is read in at most 13 ways.
const MOST_LAYERS: usize = 3;
/// Servers cut long tokens short when they quote them. This much of a secret's start is masked too.
const TELLING_START: usize = 16;
const MOST_LEARNED: usize = 256;
const MOST_LEARNED_PER_COOKIE: usize = 8;
const QUOTE_BYTES: usize = 1000;
const BRIEF_QUOTE_BYTES: usize = 300;
/// Text is masked before it is cut, and a secret that straddles the cut must still be seen whole.
const QUOTE_WINDOW: usize = 64 * 1024;

#[derive(Default)]
pub(crate) struct Secrets {
    configured: Vec<String>,
    learned: RwLock<Learned>,
}

/// Secrets that were learned at run time, of which only the latest are kept. Cookies are counted apart, since a load
/// balancer may renew one with each answer, and that must not push out a token.
#[derive(Clone, Default)]
struct Learned {
    /// Tokens and session ids.
    credentials: VecDeque<String>,
    /// Each cookie's name and value.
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

    /// Adds the parts of a URL that are never shown: its userinfo, its query, and what is not plain in its path.
    pub fn add_url(&mut self, url: &url::Url) {
        let pairs = url.query().unwrap_or_default().split('&');
        let values = pairs.map(|pair| pair.split_once('=').map_or(pair, |(_name, value)| value));
        let in_path = harmless::segments(url.path()).filter_map(|(segment, is_secret)| is_secret.then_some(segment));
        let in_path = in_path.flat_map(|segment| [segment, segment.rsplit(['=', ':']).next().unwrap_or_default()]);
        // A token may stand as the user, with or without a password.
        let user = Some(url.username()).filter(|user| url.password().is_none() || !harmless::is_short_name(user));
        for part in values.chain(in_path).chain(user).chain(url.password()) {
            self.add_decoded(part);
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
    pub fn and_headers(&self, headers: &http::HeaderMap) -> Self {
        let mut all = Self { configured: self.configured.clone(), learned: RwLock::new(self.learned.read().clone()) };
        for value in headers.values() {
            all.add_header(&String::from_utf8_lossy(value.as_bytes()));
        }
        all
    }

    pub fn mask<'a>(&self, text: &'a str) -> Cow<'a, str> {
        self.mask_from(text, 0)
    }

    /// The text from `start` on. What precedes it is searched too, since a secret may begin there.
    pub fn mask_from<'a>(&self, text: &'a str, start: usize) -> Cow<'a, str> {
        let learned = self.learned.read();
        let cookies = learned.cookies.iter().map(|(_name, value)| value);
        let secrets = self.configured.iter().chain(&learned.credentials).chain(cookies);
        let mut hits = places(&secrets, text, MOST_LAYERS);
        hits.retain(|hit| hit.end > start);
        if hits.is_empty() {
            return Cow::Borrowed(&text[start..]);
        }
        let (mut masked, mut copied) = (String::new(), start);
        for hit in hits {
            masked.push_str(&text[copied..hit.start.max(copied)]);
            masked.push_str(MASK);
            copied = hit.end;
        }
        masked.push_str(&text[copied..]);
        Cow::Owned(masked)
    }

    /// Masks inside the strings of a JSON value, so that it stays valid and its numbers stay exact.
    pub fn mask_json(&self, value: &Json) -> Json {
        json::map_strings(value, |text| self.mask(text))
    }

    /// The start of `text`, masked and on one line.
    pub fn quote(&self, text: &str) -> String {
        self.quote_start(text, QUOTE_BYTES)
    }

    /// Like `quote`, for text that is seldom worth reading to its end, such as the body of an HTTP error.
    pub fn quote_briefly(&self, text: &str) -> String {
        self.quote_start(text, BRIEF_QUOTE_BYTES)
    }

    fn quote_start(&self, text: &str, bytes: usize) -> String {
        let masked = self.mask(start_of(text, QUOTE_WINDOW));
        let shown = start_of(masked.trim(), bytes);
        let ellipsis = if shown.len() < masked.trim().len() { "…" } else { "" };
        format!("{}{ellipsis}", printable(shown).replace('\n', "\\n"))
    }
}

/// Where `text` holds any of `secrets` under at most `layers` of escapes, in order and without overlaps.
fn places<'a>(secrets: &(impl Iterator<Item = &'a String> + Clone), text: &str, layers: usize) -> Vec<Range<usize>> {
    let mut hits = Vec::new();
    // Merging as they come keeps the memory linear too, however many secrets overlap.
    let mut add = |more: &mut dyn Iterator<Item = Range<usize>>| {
        let known = hits.len();
        hits.extend(more);
        if hits.len() > known {
            merge(&mut hits);
        }
    };
    secrets.clone().for_each(|secret| add(&mut occurrences(secret, text)));
    for escaping in Escaping::ALL {
        let cost = if matches!(escaping, Escaping::Backslash) { 1 } else { 2 };
        if let Some(layers) = layers.checked_sub(cost)
            && let Some(plain) = escaping.undo(text)
        {
            let mut inner = places(secrets, &plain, layers);
            escaping.locate(text, &mut inner);
            add(&mut inner.into_iter());
        }
    }
    hits
}

fn merge(hits: &mut Vec<Range<usize>>) {
    hits.sort_by_key(|hit| hit.start);
    hits.dedup_by(|next, kept| {
        let overlaps = next.start < kept.end;
        if overlaps {
            kept.end = kept.end.max(next.end);
        }
        overlaps
    });
}

/// Where `text` holds `secret`, or at least its first `TELLING_START` bytes. It must take linear time, since a server
/// can choose both.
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

/// The forms in which a server might quote `value`, apart from escaping it.
fn spellings(value: &str) -> Vec<String> {
    let value = value.trim();
    // Stderr is logged a line at a time, so each line of a key file is a secret of its own.
    let lines = value.lines().map(str::trim).chain([value]);
    let mut all: Vec<_> = lines.flat_map(|line| [Some(line.into()), Escaping::Quotes.undo(line)]).flatten().collect();
    // A URL-encoded form writes a space as `+`.
    all.push(value.replace(' ', "+"));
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
    use percent_encoding::{NON_ALPHANUMERIC, utf8_percent_encode};
    use proptest::collection::vec;
    use proptest::prelude::*;

    use super::*;

    fn knowing(values: &[String]) -> Secrets {
        let mut secrets = Secrets::default();
        values.iter().for_each(|value| secrets.add(value));
        secrets
    }

    #[test]
    fn a_urls_user_is_masked_unless_it_is_a_plain_word_before_a_password() {
        for (userinfo, expected) in [
            ("Zk3vQ9xT1b:x-oauth-basic", "***:***"),
            ("Zk3vQ9xT1b:", "***:"),
            ("swordfish", "***"),
            ("admin:swordfish", "admin:***"),
        ] {
            let mut secrets = Secrets::default();
            secrets.add_url(&format!("https://{userinfo}@example.com").parse().unwrap());
            assert_eq!(secrets.mask(userinfo), expected);
        }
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
            let (escaped, encoded) = (json::quoted(&value), utf8_percent_encode(&value, NON_ALPHANUMERIC).to_string());
            for spelling in [escaped.replace('/', "\\/"), escaped, encoded, value] {
                prop_assert!(!secrets.quote(&(".".repeat(padding) + &spelling)).contains('Z'));
            }
        }

        /// The letters make text that looks like an escape, which must not be undone too often.
        #[test]
        fn escapes_hide_no_secret_and_spare_the_text_around_it(
            value in "ZZ[Znux41%&;#+ '\"\\\\\t\u{1b}\u{e9}\u{20ac}\u{1f511}]{0,20}ZZ",
            inner in 0..8_usize,
            is_in_json: bool,
        ) {
            let each = |escape: fn(char) -> String| value.chars().map(escape).collect::<String>();
            let written = match inner {
                0 => value.escape_default().to_string(),
                1 => value.as_bytes().escape_ascii().to_string(),
                2 => value.encode_utf16().map(|unit| format!("\\u{unit:04X}")).collect(),
                3 => value.bytes().map(|byte| format!("\\{byte:03o}")).collect(),
                4 => value.replace('\'', r"'\''"),
                5 => url::form_urlencoded::byte_serialize(value.as_bytes()).collect(),
                6 => each(|c| format!("&#{};", u32::from(c))),
                _ => each(|c| format!("\\U{:08x}", u32::from(c))),
            };
            let wrap = |text: &str| {
                let text = format!("\u{e9}\\t%20<{text}>\\n");
                if is_in_json { json::quoted(&text) } else { text }
            };
            let text = wrap(&written);
            prop_assert_eq!(knowing(std::slice::from_ref(&value)).mask(&text), wrap(MASK));
        }

        #[test]
        fn no_argument_and_no_text_panics(
            argument in "[-a1Z=:/@\\\\\"' ;{%\u{e9}]{0,12}(key|://|Bearer )?[-a1Z=:/@\\\\\"' ;{%\u{e9}]{0,12}",
            text in "([\\\\%&#;{}uUxd80c3'\u{e9}]|\\\\ud83d|%c3|aZ1a){0,24}",
        ) {
            let mut secrets = knowing(&["aZ1a".into()]);
            secrets.add_arguments(&["server".into(), argument.as_str().into()], "".as_ref());
            let masked = secrets.mask(&format!("{text}{argument}")).into_owned();
            prop_assert!(!masked.contains("aZ1a"), "{masked}");
        }

        #[test]
        fn a_random_key_is_masked_wherever_it_stands(
            key in "[A-Za-z0-9+/]{40}|[0-9a-f]{32}|sk-[A-Za-z0-9_-]{24}",
            (before, after) in prop::sample::select(&[("", ""), ("--x=", ""), ("a=1;b=", ";c"), ("{\"a\":[\"", "\"]}")]),
        ) {
            let mut secrets = Secrets::default();
            secrets.add_arguments(&["server".into(), format!("{before}{key}{after}").into()], "".as_ref());
            prop_assert_eq!(secrets.mask(&key), MASK);
        }

        #[test]
        fn a_quote_is_one_harmless_line(text in vec(any::<char>(), 0..40)) {
            let quoted = Secrets::default().quote(&String::from_iter(text));
            prop_assert!(!quoted.contains(|c: char| (c.is_control() && c != '\t') || c == '\u{202e}'), "{quoted:?}");
        }
    }
}
