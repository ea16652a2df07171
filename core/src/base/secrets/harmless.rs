//! Recognizes text that plainly holds no secret. A secret can have any shape, so anything else is treated as one.

use std::path::Path;

use percent_encoding::percent_decode_str;
use url::Url;

use super::names_a_secret;

/// The most bytes in a bare word, or in words that are joined as in `streamable-http`.
const SHORT: usize = 15;
/// Enough for `modelcontextprotocol`.
const LONGEST_WORD: usize = 20;
const MOST_DIGITS: usize = 6;
const LONGEST_PATH: usize = 4096;
/// Most words with a digit look like passwords. These are known not to be.
const WORDS_WITH_DIGITS: [&str; 9] =
    ["base64", "http2", "latin1", "neo4j", "oauth2", "python2", "python3", "sha256", "sqlite3"];
/// Long dotted text may be a passphrase, unless it ends in one of these or in two letters.
const USUAL_ENDINGS: &str = "app biz cloud com corp dev edu example gov home info internal invalid lan local localdomain \
    localhost net online org site svc tech test xyz \
    bat cfg cjs cmd conf crt csv dll duckdb env exe html ini jar json jsonc jsonl lock log mjs pdf pem php sock sql \
    sqlite sqlite3 toml tsx txt wasm xlsx xml yaml yml zip";
const JOINERS: [char; 3] = ['-', '_', '.'];

/// Whether an argument or a part of one can be shown. A relative path starts at `folder`.
pub(super) fn is_harmless(text: &str, folder: &Path) -> bool {
    let is_value = |text: &str| {
        is_short_name(text)
            || is_flag(text)
            || is_host(text)
            || is_package(text)
            || is_plain_url(text)
            || is_path(text, folder)
    };
    is_value(text) || assignment(text).is_some_and(|(name, value)| !names_a_secret(name) && is_value(value))
}

/// Whether an HTTP header can be sent to any server. Both its name and its value must look like no credential.
pub(crate) fn is_harmless_header(name: &str, value: &str) -> bool {
    /// These describe the client or trace a request, though their values look random.
    const DESCRIPTIVE: [&str; 6] =
        ["accept-language", "traceparent", "tracestate", "user-agent", "x-correlation-id", "x-request-id"];
    const CREDENTIALS: [&str; 6] = ["assertion", "hmac", "jwt", "session", "sig", "signature"];
    let name = name.trim().to_ascii_lowercase();
    let names_a_credential = names_a_secret(&name) || name.split(JOINERS).any(|word| CREDENTIALS.contains(&word));
    let is_readable = |word: &str| is_plain_url(word) || word.split('/').all(is_host);
    DESCRIPTIVE.contains(&&*name) || (!names_a_credential && value.split([' ', ',', ';']).all(is_readable))
}

/// The two sides of `--flag=value` or `NAME=value`.
pub(super) fn assignment(text: &str) -> Option<(&str, &str)> {
    text.split_once('=').filter(|(name, value)| is_name(name) && !value.starts_with('='))
}

fn is_number(text: &str) -> bool {
    text.len() <= MOST_DIGITS && text.bytes().all(|byte| byte.is_ascii_digit())
}

/// Whether `text` is pronounceable letters, in one case or in camel case.
fn is_word(text: &str) -> bool {
    let can_be_spoken = |word: &str| {
        word.chars().count() <= LONGEST_WORD
            && word.split(|c: char| !c.is_ascii() || "aeiouyAEIOUY".contains(c)).all(|consonants| consonants.len() <= 5)
    };
    let is_hump = |(nth, hump): (usize, &str)| (nth == 0 || hump.len() >= 2) && can_be_spoken(hump);
    text.chars().all(char::is_alphabetic)
        && if text.contains(char::is_lowercase) {
            text.split(char::is_uppercase).enumerate().all(is_hump)
        } else {
            can_be_spoken(text)
        }
}

/// A word, a number, or a usual mix such as `v1`, `utf8`, `500ms` or `v2beta1`.
fn is_plain(text: &str) -> bool {
    let is_digit = |c: char| c.is_ascii_digit();
    let is_version = |rest: &str| rest.starts_with(is_digit) && matches!(rest.trim_matches(is_digit), "alpha" | "beta");
    let unit = text.trim_start_matches(is_digit);
    is_word(text)
        || (text.len() <= 3 && text.bytes().all(|byte| byte.is_ascii_alphanumeric()))
        || (is_number(&text[..text.len() - unit.len()]) && ["", "s", "ms", "m", "h", "kb", "mb", "gb"].contains(&unit))
        || (text.len() <= 9 && text.strip_prefix('v').is_some_and(is_version))
        || text == "utf8"
        || WORDS_WITH_DIGITS.contains(&text)
}

/// Whether `text` reads like the name of a flag, a variable or a package, whose words may end in a digit or two.
pub(super) fn is_name(text: &str) -> bool {
    let is_numbered_word = |piece: &str| {
        let word = piece.trim_end_matches(|c: char| c.is_ascii_digit());
        piece.len() - word.len() <= 2 && is_word(word)
    };
    text.split(JOINERS).all(|piece| is_plain(piece) || is_numbered_word(piece))
}

pub(super) fn is_short_name(text: &str) -> bool {
    let starts_like_a_key = text.starts_with("sk-") || text.starts_with("sk_");
    text.len() <= SHORT && !starts_like_a_key && text.split(JOINERS).all(is_plain)
}

/// The rule is stricter after a single dash, since a value may follow the first letter, as in `-pSECRET`.
pub(super) fn is_flag(text: &str) -> bool {
    match text.strip_prefix("--") {
        Some(name) => is_name(name),
        None => text.strip_prefix('-').is_some_and(|name| name.split(JOINERS).all(is_plain)),
    }
}

/// Such as `db.example.com`, `localhost:5432` or `[::1]:80`.
fn is_host(text: &str) -> bool {
    could_be_a_host(text) && (text.contains(':') || is_short_or_ends_as_usual(text))
}

fn could_be_a_host(text: &str) -> bool {
    let host = text.rsplit_once(':').filter(|(_, port)| port.parse::<u16>().is_ok()).map_or(text, |(host, _)| host);
    host.split('.').all(is_short_name) || text.parse::<std::net::SocketAddr>().is_ok()
}

fn is_short_or_ends_as_usual(text: &str) -> bool {
    let is_usual = |end: &str| {
        (end.len() == 2 && end.bytes().all(|byte| byte.is_ascii_alphabetic()))
            || USUAL_ENDINGS.split(' ').any(|usual| usual.eq_ignore_ascii_case(end))
    };
    text.len() <= SHORT || text.rsplit_once('.').is_some_and(|(_, end)| is_usual(end))
}

/// A name that only a package or an image would have.
fn is_package(text: &str) -> bool {
    let mut words = text.split(|c: char| !c.is_ascii_alphanumeric());
    could_be_a_package(text) && (text.starts_with('@') || words.any(|word| matches!(word, "mcp" | "server")))
}

/// Names between slashes, and perhaps a version: `@scope/name@1.2`, `name==1.2` or `ghcr.io/owner/name:latest`.
pub(super) fn could_be_a_package(text: &str) -> bool {
    let text = text.strip_prefix('@').unwrap_or(text);
    let (name, version) = text.split_once(['@', ':', '=', '>', '~']).unwrap_or((text, ""));
    let version = version.trim_start_matches(['=', '^', '~', 'v']);
    let is_release = version.starts_with(|c: char| c.is_ascii_digit()) && version.contains('.') && is_name(version);
    name.split('/').all(is_name) && (version.len() <= 2 || is_release || matches!(version, "latest" | "next"))
}

fn is_plain_url(text: &str) -> bool {
    // The parser drops white space, dot segments and more, so the text itself is looked at.
    let Some((scheme, rest)) = text.split_once("://") else { return false };
    let (host, path) = rest.split_once('/').unwrap_or((rest, ""));
    scheme.split(['+', ':']).all(is_short_name)
        && could_be_a_host(host)
        && segments(path).all(|(_, is_secret)| !is_secret)
}

/// The segments of a URL's path, each with whether it may be a secret.
pub(super) fn segments(path: &str) -> impl Iterator<Item = (&str, bool)> {
    let mut follows_a_label = false;
    path.split('/').map(move |segment| {
        let name = percent_decode_str(segment).decode_utf8_lossy();
        let is_plain = name.len() <= 3 || (!follows_a_label && (is_short_name(&name) || is_package(&name)));
        let label = name.to_ascii_lowercase();
        follows_a_label = ["key", "token", "secret", "password"].iter().any(|word| label.ends_with(word));
        (segment, !is_plain)
    })
}

/// The URL without its userinfo, its query, and whatever in its path may be a secret.
pub(crate) fn masked_url(url: &Url) -> String {
    let path: Vec<_> =
        segments(url.path()).map(|(text, is_secret)| if is_secret { super::MASK } else { text }).collect();
    format!("{}://{}{}", url.scheme(), &url[url::Position::BeforeHost..url::Position::AfterPort], path.join("/"))
}

/// Base64 has slashes too. So a path counts only if it exists, or if the part that does not exist reads like names.
pub(super) fn is_path(text: &str, folder: &Path) -> bool {
    const SLASHES: [char; 2] = ['/', '\\'];
    // What follows a URL's scheme is no path.
    if text.len() > LONGEST_PATH || text.starts_with("//") {
        return false;
    }
    // On Windows, to look for such a file would contact a host.
    let is_remote = text.chars().take_while(|c| SLASHES.contains(c)).count() > 1;
    let ends = text.match_indices(SLASHES).map(|(at, _)| at).chain([text.len()]).filter(|&end| end > 0);
    let existing = ends.take_while(|&end| !is_remote && folder.join(&text[..end]).exists()).last().unwrap_or(0);
    let has_drive = text.get(1..3).is_some_and(|colon| colon == ":\\" || colon == ":/");
    let rest = if existing == 0 && has_drive { &text[2..] } else { text[existing..].trim_start_matches('~') };
    let is_rooted = rest.starts_with(SLASHES) || text.starts_with("./") || text.starts_with("../");

    let has_extension = |name: &str| {
        name.rsplit_once('.').is_some_and(|(_, end)| {
            (1..=6).contains(&end.len()) && end.starts_with(char::is_lowercase) && is_plain(end)
        })
    };
    let reads_well = |name: &str| name.split(' ').all(is_name);
    let mut names = rest.split(SLASHES).filter(|name| !name.is_empty());
    if !is_rooted {
        let is_part = if has_extension(rest) { is_name } else { is_short_name };
        return names.all(is_part) && (rest.contains(SLASHES) || is_short_or_ends_as_usual(rest));
    }
    // Below a real or readable folder, only a name that is long enough for a key is in doubt.
    let is_file_name = |name: &str| {
        name.chars().all(|c| c.is_alphanumeric() || "-_.@() ".contains(c))
            && (name.len() <= SHORT || reads_well(name) || (has_extension(name) && !name.contains([' ', '@'])))
    };
    (existing > 0 || names.next().is_none_or(reads_well)) && names.all(is_file_name)
}
