//! Reads one option's JSON. Errors name the option and never quote its value, which may be a secret.

use std::path::PathBuf;
use std::time::Duration;

use crate::base::error::{Error, Result};
use crate::base::json::{self, JsonObject};
use crate::base::names;
use crate::base::secrets::printable;
use crate::base::suggest::closest_name;

#[derive(Clone, Copy)]
pub(crate) struct Field<'a> {
    pub name: &'a str,
    pub value: &'a str,
}

/// Hands `each` the members that are not null.
pub(crate) fn each_field(object: &JsonObject, mut each: impl FnMut(Field) -> Result<()>) -> Result<()> {
    object.iter().filter(|(_, value)| *value != "null").try_for_each(|(name, value)| each(Field { name: &name, value }))
}

impl Field<'_> {
    pub fn must_be(self, what: &str) -> Error {
        Error::config(format!("{} must be {what}", names::option(self.name)))
    }

    /// The error for a name that is none of `known`. `scope` is the start of their keys in [`names`].
    pub fn unknown(self, scope: &str, known: &[&str]) -> Error {
        let name: String = self.name.chars().take(40).collect();
        let error = Error::config(format!("there is no option called \"{}\"", printable(&name)));
        match closest_name(self.name, known.iter().copied()) {
            Some(meant) => error.adding(&format!("Did you mean {}?", names::option(&format!("{scope}{meant}")))),
            None => error,
        }
    }

    pub fn flag(self) -> Result<bool> {
        self.value.parse().map_err(|_| self.must_be("true or false"))
    }

    pub fn text(self) -> Result<String> {
        json::unquoted(self.value).map(Into::into).ok_or_else(|| self.must_be("a string"))
    }

    /// A host keeps its function to itself, and says only whether it has one.
    pub fn handler(self) -> Result<bool> {
        self.flag()
    }

    /// It is checked where it is used, since a Rust host sets it without JSON.
    pub fn url(self) -> Result<String> {
        self.text()
    }

    pub fn path(self) -> Result<PathBuf> {
        self.text().map(Into::into)
    }

    pub fn texts(self) -> Result<Vec<String>> {
        serde_json::from_str(self.value).map_err(|_| self.must_be("a list of strings"))
    }

    /// A stray space must not let a denied tool through.
    pub fn tool_names(self) -> Result<Vec<String>> {
        Ok(self.texts()?.iter().map(|name| name.trim().into()).collect())
    }

    /// Like `texts`, but a number or a boolean is its text.
    pub fn words(self) -> Result<Vec<String>> {
        let words = json::elements(self.value);
        if !self.value.starts_with('[') || words.iter().any(|word| word.starts_with(['{', '[', 'n'])) {
            return Err(self.must_be("a list of strings"));
        }
        Ok(words.into_iter().map(|word| json::unquoted(word).unwrap_or(word.into()).into()).collect())
    }

    fn amount(self) -> Option<f64> {
        self.value.parse::<f64>().ok().filter(|amount| *amount >= 0.0)
    }

    pub fn count(self) -> Result<usize> {
        let whole = self.amount().filter(|amount| amount.fract() == 0.0);
        whole.map(|count| count as usize).ok_or_else(|| self.must_be("a whole number that is not negative"))
    }

    pub fn bytes(self) -> Result<usize> {
        self.count()
    }

    /// In milliseconds.
    pub fn duration(self) -> Result<Duration> {
        let milliseconds = self.amount().ok_or_else(|| self.must_be("a length of time that is not negative"))?;
        Ok(Duration::try_from_secs_f64(milliseconds / 1000.0).unwrap_or(Duration::MAX))
    }

    pub fn object(self) -> Result<JsonObject> {
        JsonObject::from_text(self.value, "").map_err(|_| self.must_be("an object"))
    }

    /// Names and strings. A number or a boolean is its text, and null leaves the name out.
    pub fn pairs(self) -> Result<Vec<(String, String)>> {
        let mut pairs = Vec::new();
        each_field(&self.object()?, |Field { name, value }| {
            if value.starts_with(['{', '[']) {
                return Err(self.must_be("an object whose values are strings"));
            }
            pairs.push((name.into(), json::unquoted(value).unwrap_or(value.into()).into()));
            Ok(())
        })?;
        Ok(pairs)
    }
}
