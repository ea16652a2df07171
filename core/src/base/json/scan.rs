//! Checks JSON text and finds its parts, without decoding or copying them.

use jiter::{Jiter, JiterError, Peek};
use serde::de::IgnoredAny;

use super::{Members, nesting};

const MOST_INDEXED_ITEMS: usize = 10_000;

/// The text is not JSON. [`fault_in`] says why.
pub(crate) struct Invalid;

impl From<JiterError> for Invalid {
    fn from(_: JiterError) -> Self {
        Self
    }
}

type Result<T> = std::result::Result<T, Invalid>;

pub(crate) struct Scanner<'a> {
    text: &'a str,
    parser: Jiter<'a>,
    /// Whether jiter failed to skip some value. It manages about 200 levels, so if it never failed, the text is not too
    /// deep.
    needed_help: bool,
}

impl<'a> Scanner<'a> {
    pub fn new(text: &'a str) -> Self {
        Self { text, parser: Jiter::new(text.as_bytes()), needed_help: false }
    }

    /// Runs `read` over `text`, and fails if any text is left after it.
    pub fn whole<T>(text: &'a str, read: impl FnOnce(&mut Self) -> Result<T>) -> Result<T> {
        let mut scanner = Self::new(text);
        let output = read(&mut scanner)?;
        scanner.parser.finish()?;
        Ok(output)
    }

    /// Like `whole`, and also returns whether `text` nests more than `max_depth` levels. `max_depth` is at least the
    /// core's limit.
    pub fn whole_and_is_deeper<T>(
        text: &'a str,
        max_depth: usize,
        read: impl FnOnce(&mut Self) -> Result<T>,
    ) -> Result<(T, bool)> {
        let (output, needed_help) = Self::whole(text, |scanner| Ok((read(scanner)?, scanner.needed_help)))?;
        Ok((output, needed_help && nesting::depth(text) > max_depth))
    }

    pub fn is_at_array(&mut self) -> bool {
        self.parser.peek().is_ok_and(|next| next == Peek::Array)
    }

    /// The text of the next value.
    pub fn value(&mut self) -> Result<&'a str> {
        let next = self.parser.peek()?;
        let start = self.parser.current_index();
        if self.parser.known_skip(next).is_ok() {
            return Ok(&self.text[start..self.parser.current_index()]);
        }
        // jiter limits depth and digits, so we skip this value without it. A long number is valid, and a message's id
        // may come after a value that is too deep.
        let rest = &self.text[start..];
        let mut values = serde_json::Deserializer::from_str(rest).into_iter::<IgnoredAny>();
        values.next().and_then(|value| value.ok()).ok_or(Invalid)?;
        let (value, rest) = rest.split_at(values.byte_offset());
        *self = Self { needed_help: true, ..Self::new(rest) };
        Ok(value)
    }

    /// Runs `read` at each value of the object that comes next, with its key still quoted.
    pub fn each_member(&mut self, mut read: impl FnMut(&mut Self, &'a str) -> Result<()>) -> Result<()> {
        let place = |key: &[u8]| (key.as_ptr().addr(), key.len());
        let mut next = self.parser.next_object_bytes()?.map(place);
        while let Some((address, length)) = next {
            let start = address - self.text.as_ptr().addr();
            read(self, &self.text[start - 1..=start + length])?;
            next = self.parser.next_key_bytes()?.map(place);
        }
        Ok(())
    }

    /// What `read` makes of each element of the array that comes next.
    pub fn elements<T>(&mut self, mut read: impl FnMut(&mut Self) -> Result<T>) -> Result<Vec<T>> {
        let (mut elements, mut next) = (Vec::new(), self.parser.next_array()?);
        while next.is_some() {
            elements.push(read(self)?);
            next = self.parser.array_step()?;
        }
        Ok(elements)
    }

    /// The members of the next value, if it is an object.
    pub fn maybe_object(&mut self) -> Result<Option<Members<'a>>> {
        self.maybe_object_with(|scanner, _| scanner.value())
    }

    /// Like `maybe_object`, but `read` takes each member's value.
    pub fn maybe_object_with(
        &mut self,
        mut read: impl FnMut(&mut Self, &'a str) -> Result<&'a str>,
    ) -> Result<Option<Members<'a>>> {
        if self.parser.peek()? != Peek::Object {
            return self.value().map(|_| None);
        }
        let mut members = Vec::with_capacity(6);
        self.each_member(|scanner, key| read(scanner, key).map(|value| members.push((key, value))))?;
        Ok(Some(Members(members)))
    }

    /// The text of the array that comes next, and its items unless there are too many to be worth their memory.
    pub fn items(&mut self) -> Result<(&'a str, Option<Items<'a>>)> {
        self.parser.peek()?;
        let (from, mut members) = (self.rest(), Vec::new());
        let elements = self.elements(|scanner| match members.len() < MOST_INDEXED_ITEMS {
            true => scanner.maybe_object().map(|item| members.push(item)),
            false => scanner.value().map(drop),
        })?;
        let array = &from[..from.len() - self.rest().len()];
        Ok((array, (members.len() == elements.len()).then_some(Items { array, members })))
    }

    fn rest(&self) -> &'a str {
        &self.text[self.parser.current_index()..]
    }
}

/// An array, and the members of each element that is an object.
pub(crate) struct Items<'a> {
    pub array: &'a str,
    pub members: Vec<Option<Members<'a>>>,
}

/// What is wrong with `text` as JSON, and where.
pub(crate) fn fault_in(text: &str) -> String {
    serde_json::from_str::<IgnoredAny>(text)
        .err()
        .map_or_else(|| "a key is not Unicode text".into(), |it| it.to_string())
}
