//! Finds the secrets in a server's arguments and variables. Any value that is not plainly harmless counts as one, and
//! so does each part of it that a server could quote alone.

use std::borrow::Cow;
use std::path::Path;

use super::escapes::Escaping;
use super::harmless::{assignment, could_be_a_package, is_flag, is_harmless, is_name, is_path};
use super::{Secrets, names_a_secret, start_of};

/// The first operand after one of these is the name of a package, a module or a variable.
const BEFORE_A_NAME: [&str; 11] =
    ["bunx", "dlx", "npx", "pipx", "pnpx", "uvx", "--from", "--package", "--with", "--env", "-m"];
/// The separators at which a server may split a value, from the outermost syntax to the innermost.
const SEPARATORS: [&[char]; 8] = [
    &['"', '\'', '`', '\n', '\r'],
    &[';'],
    &[' ', '\t'],
    &[',', '{', '}', '[', ']', '(', ')', '<', '>', '|'],
    &['&', '?', '#'],
    &['=', '@'],
    &[':'],
    &['/', '\\'],
];
/// How far the end of a named value is looked for. A longer one is no plain word, so it is masked anyway.
const LONGEST_NAMED: usize = 256;

impl Secrets {
    /// `command` starts with the program, and runs in `folder`.
    pub fn add_arguments(&mut self, command: &[Cow<str>], folder: &Path) {
        let mut expects_a_name = false;
        for pair in command.windows(2) {
            let (before, argument) = (&*pair[0], &*pair[1]);
            let program = Path::new(before).file_stem().unwrap_or_default().to_string_lossy();
            expects_a_name =
                BEFORE_A_NAME.contains(&&*program) || (expects_a_name && matches!(before, "-y" | "--yes" | "run"));
            let is_variable = before == "-e" && argument.contains('_') && !argument.contains(char::is_lowercase);
            if is_flag(before) && names_a_secret(before) && !(argument.starts_with("--") && is_flag(argument)) {
                self.add_value(before, argument, folder);
            } else if (expects_a_name && could_be_a_package(argument)) || (is_variable && is_name(argument)) {
                continue;
            } else {
                let (name, value) = assignment(argument).unwrap_or(("", argument));
                self.add_value(name, value, folder);
            }
        }
        self.drop_repeats();
    }

    /// A variable that the caller gave, which is a secret whatever it holds.
    pub fn add_variable(&mut self, name: &str, value: &str, folder: &Path) {
        self.add(value);
        self.add_value(name, value, folder);
        self.drop_repeats();
    }

    /// Most of a process's own variables are no secret, so only what is marked as one counts.
    pub fn add_inherited_variable(&mut self, name: &str, value: &str, folder: &Path) {
        if names_a_secret(name) {
            self.add(value);
            self.add_value(name, value, folder);
        } else {
            self.add_marked_parts(value);
        }
    }

    /// `name` is the flag or the variable that `value` belongs to, or empty.
    fn add_value(&mut self, name: &str, value: &str, folder: &Path) {
        if names_a_secret(name) {
            let name = name.to_ascii_lowercase();
            if ["file", "path", "dir"].iter().any(|word| name.ends_with(word)) && is_path(value, folder) {
                return;
            }
            self.add_header(value.split_once(':').filter(|_| name.contains("header")).map_or(value, |(_, rest)| rest));
            // If the value is several `name=value` pairs, the first one's secret is only a part of it.
            self.add_marked_parts(&format!("{name}={value}"));
        }
        if is_harmless(value, folder) {
            return;
        }
        self.add(value);
        // As in `-pPASSWORD`.
        let attached = value.strip_prefix('-').filter(|rest| !rest.starts_with('-')).and_then(|rest| rest.get(1..));
        // JSON inside a JSON string shows its own syntax only once it is unescaped.
        let unescaped = Escaping::Backslash.undo(value);
        for text in [Some(value), attached, unescaped.as_deref()].into_iter().flatten() {
            self.add_parts(text, &SEPARATORS, folder);
            self.add_marked_parts(text);
        }
    }

    fn add_parts(&mut self, text: &str, separators: &[&[char]], folder: &Path) {
        let bare = text.trim_matches(|c| SEPARATORS[..7].iter().any(|kind| kind.contains(&c)));
        if bare.len() < super::SHORTEST_SECRET || is_harmless(bare, folder) {
            return;
        }
        self.add_decoded(text);
        if let Some(level) = separators.iter().position(|kind| text.contains(*kind)) {
            text.split(separators[level]).for_each(|part| self.add_parts(part, &separators[level + 1..], folder));
        }
    }

    /// Adds what the syntax around it marks as a secret, even if that is a plain word or holds a separator.
    fn add_marked_parts(&mut self, text: &str) {
        for value in named_values(text) {
            let is_no_secret = ["basic", "bearer", "false", "none", "null", "true"];
            if !is_no_secret.iter().any(|word| value.eq_ignore_ascii_case(word)) {
                self.add_decoded(value);
            }
        }
        for word in text.split([' ', '\t', '\n', '"']) {
            passwords(word).for_each(|password| self.add_decoded(password));
            if let Some(url) = word.contains("://").then(|| url::Url::parse(word).ok()).flatten() {
                self.add_url(&url);
            }
        }
    }

    pub(super) fn add_decoded(&mut self, part: &str) {
        self.add(part);
        for decoded in [Escaping::Backslash, Escaping::Percent].into_iter().filter_map(|kind| kind.undo(part)) {
            self.add(&decoded);
        }
    }

    fn drop_repeats(&mut self) {
        self.configured.sort_unstable();
        self.configured.dedup();
    }
}

/// What follows a secret's name, as in `Password=…`, `"key": "…"`, `--token …` and `Bearer …`.
fn named_values(text: &str) -> impl Iterator<Item = &str> {
    let is_in_name = |c: char| c.is_ascii_alphanumeric() || c == '-' || c == '_';
    let names = text.split(move |c| !is_in_name(c)).filter(|name| name.len() >= 3);
    names.flat_map(|name| {
        let after = start_of(&text[crate::base::json::span(text, name).end..], LONGEST_NAMED);
        let is_scheme = name.eq_ignore_ascii_case("bearer") || name.eq_ignore_ascii_case("basic");
        let value = match after.trim_start_matches(['"', '\'']).trim_start().strip_prefix(['=', ':']) {
            // Here `PWD` is ODBC's password, not the shell's folder.
            Some(value) if names_a_secret(name) || name == "PWD" => Some(value),
            None if is_scheme || (name.starts_with('-') && names_a_secret(name)) => after.strip_prefix(' '),
            _ => None,
        };
        value.map(|value| possible_values(value.trim_start())).unwrap_or_default()
    })
}

/// We do not know the syntax, and so not where an unquoted value ends. Each possible end is tried.
fn possible_values(text: &str) -> Vec<&str> {
    let up_to = |ends: &[char]| text.split(ends).next().unwrap_or_default();
    match text.chars().next() {
        Some(quote @ ('"' | '\'')) => {
            let mut is_escaped = false;
            let is_end = |c: char| !std::mem::replace(&mut is_escaped, c == '\\') && c == quote;
            text[1..].split(is_end).take(1).collect()
        }
        // ODBC quotes a value with braces. In JSON, braces hold more names, which are looked at separately.
        Some('{' | '[') => text[1..].split(['}', ']']).take(1).filter(|inside| !inside.contains('"')).collect(),
        _ => {
            vec![up_to(&[';']), up_to(&[' ', '\n']), up_to(&['&']), up_to(&[';', ' ', '\n', '&', ',', '}', '"', '\''])]
        }
    }
}

/// The password of `user:password`, and of `user:password@host` or `user/password@host` in any kind of address.
fn passwords(word: &str) -> impl Iterator<Item = &str> {
    let address = word.split_once("://").map(|(_, address)| address);
    let rest = address.unwrap_or(word);
    let logins = [rest.split_once('@'), rest.rsplit_once('@')].into_iter().flatten().map(|(login, _host)| login);
    let in_address = logins.filter_map(move |login| match address {
        Some(_) => Some(login.split_once(':').map_or(login, |(_user, password)| password)),
        None if login.starts_with('@') => None,
        None => login.rsplit_once([':', '/']).map(|(_user, password)| password),
    });
    let is_pair = |(user, password): &(&str, &str)| is_name(user) && password.chars().all(char::is_alphabetic);
    in_address.chain(word.split_once(':').filter(is_pair).map(|(_user, password)| password))
}
