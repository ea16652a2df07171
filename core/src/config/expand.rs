//! `${...}` in a config file's strings. What a variable holds is never expanded again, and no shell is involved.

use std::path::{MAIN_SEPARATOR_STR, Path, PathBuf};

use super::document::read_text;
use crate::base::error::{Error, ErrorKind, Result};
use crate::base::secrets::{names_a_secret, printable};

/// How deep a default may nest in a default.
const DEEPEST: usize = 16;

/// Gives the value of `${input:id}`, and whether it is a secret.
type AskInput<'a> = &'a mut dyn FnMut(&str) -> Result<(String, bool)>;

pub(super) struct Variables<'a> {
    pub workspace: &'a Path,
    pub environment: &'a dyn Fn(&str) -> Option<String>,
    pub input: AskInput<'a>,
    /// The entry's own `envFile` and `env`, for names that the environment lacks.
    pub own: Vec<(String, String)>,
    /// Values that must not show in an error, even as part of a URL's path or an argument.
    pub secrets: Vec<String>,
}

impl Variables<'_> {
    pub fn expand(&mut self, text: &str) -> Result<String> {
        self.expand_within(text, DEEPEST, false)
    }

    /// A plain `${NAME}` that only the entry defines is left for the program to expand, as `mcp-remote` does. That
    /// form is there to keep a secret out of the process list.
    pub fn expand_argument(&mut self, text: &str) -> Result<String> {
        self.expand_within(text, DEEPEST, true)
    }

    fn is_only_own(&self, name: &str) -> bool {
        self.own.iter().any(|(own, _)| own == name) && (self.environment)(name).is_none()
    }

    /// Gemini CLI also takes `$NAME` in `env` and `headers`. Elsewhere that is text, so it counts only if it is set.
    pub fn expand_value(&mut self, text: &str) -> Result<String> {
        let (start, name) = text.rsplit_once('$').unwrap_or((text, ""));
        let is_bare = (start.is_empty() || start.ends_with(' ')) && is_name(name) && name == name.to_uppercase();
        match is_bare.then(|| self.variable(name)).flatten() {
            Some(value) => Ok(self.expand(start)? + &value),
            None => self.expand(text),
        }
    }

    /// A path from the file: `~` is the home folder, and a relative one starts at the workspace.
    pub fn path(&self, expanded: &str) -> PathBuf {
        self.workspace.join(from_home(expanded))
    }

    pub fn required(&mut self, name: &str) -> Result<String> {
        self.variable(name)
            .ok_or_else(|| Error::config(format!("the environment variable {} is not set", printable(name))))
    }

    pub fn variable(&mut self, name: &str) -> Option<String> {
        let own = || self.own.iter().rev().find(|(own, _)| own == name).map(|(_, value)| value.clone());
        let value = (self.environment)(name).or_else(own)?;
        self.secrets.extend(names_a_secret(name).then(|| value.clone()));
        Some(value)
    }

    fn expand_within(&mut self, text: &str, depth: usize, leaves_own: bool) -> Result<String> {
        let (mut expanded, mut rest) = (String::new(), text);
        while let Some((before, after)) = rest.split_once("${") {
            let Some(end) = closing_brace(after) else { break };
            expanded.push_str(before);
            match self.value_of(&after[..end], depth, leaves_own)? {
                Some(value) => expanded.push_str(&value),
                None => expanded.extend(["${", &after[..=end]]),
            }
            rest = &after[end + 1..];
        }
        Ok(expanded + rest)
    }

    /// `None` for what is no variable of ours, such as a shell's `${1}`.
    fn value_of(&mut self, inside: &str, depth: usize, leaves_own: bool) -> Result<Option<String>> {
        let text_of = |path: &Path| path.to_string_lossy().into_owned();
        let (name, default) = inside.split_once(":-").map_or((inside, None), |(name, default)| (name, Some(default)));
        let (kind, name) = name.split_once(':').unwrap_or(("", name));
        Ok(Some(match (kind, name, default) {
            ("", "workspaceFolder" | "workspaceRoot", _) => text_of(self.workspace),
            ("", "workspaceFolderBasename", _) => text_of(self.workspace.file_name().unwrap_or_default().as_ref()),
            ("", "userHome", _) => {
                text_of(&std::env::home_dir().ok_or_else(|| Error::config("${userHome} is not known"))?)
            }
            ("", "pathSeparator" | "/", _) => MAIN_SEPARATOR_STR.into(),
            ("", name, _) if !is_name(name) => return Ok(None),
            ("", name, None) if leaves_own && self.is_only_own(name) => return Ok(None),
            ("" | "env", name, None) => self.required(name)?,
            ("" | "env", name, Some(default)) => match self.variable(name).filter(|value| !value.is_empty()) {
                Some(value) => value,
                None if depth == 0 => return Err(Error::config(format!("defaults nest more than {DEEPEST} deep"))),
                None => self.expand_within(default, depth - 1, leaves_own)?,
            },
            ("input", id, _) => {
                let (value, is_secret) = (self.input)(id)?;
                self.secrets.extend((is_secret || names_a_secret(id)).then(|| value.clone()));
                value
            }
            ("file", path, _) => {
                let text = read_text(&self.path(path))
                    .map_err(|problem| Error::config(format!("{} {problem}", printable(path))))?;
                self.secrets.push(text.trim().into());
                text.trim().into()
            }
            ("command" | "config" | "workspaceFolder", ..) => {
                return Err(Error::new(
                    ErrorKind::Unsupported,
                    format!("${{{kind}:…}} only has a meaning inside an editor"),
                ));
            }
            _ => return Ok(None),
        }))
    }
}

pub(super) fn from_home(path: &str) -> PathBuf {
    match (path.strip_prefix('~'), std::env::home_dir()) {
        (Some(rest), Some(home)) if rest.is_empty() || rest.starts_with(std::path::is_separator) => {
            home.join(rest.trim_start_matches(std::path::is_separator))
        }
        _ => path.into(),
    }
}

fn is_name(text: &str) -> bool {
    text.starts_with(|c: char| c.is_ascii_alphabetic() || c == '_')
        && text.chars().all(|c| c.is_ascii_alphanumeric() || c == '_')
}

fn closing_brace(text: &str) -> Option<usize> {
    let mut depth = 1;
    text.bytes().position(|byte| {
        depth += i32::from(byte == b'{') - i32::from(byte == b'}');
        depth == 0
    })
}
