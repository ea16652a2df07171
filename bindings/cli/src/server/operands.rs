//! The words of a command line that are not flags.

use std::collections::VecDeque;

use mcpdual_core::Result;

use crate::failure::usage;

pub struct Operands(VecDeque<String>);

impl Operands {
    pub fn new(words: Vec<String>) -> Self {
        Self(words.into())
    }

    pub fn peek(&self) -> Option<&str> {
        self.0.front().map(String::as_str)
    }

    pub fn required(&mut self, what: &str) -> Result<String> {
        self.optional().ok_or_else(|| usage(format!("{what} is missing. --help shows the usage")))
    }

    /// Like [`required`](Self::required), for a word that is never a URL.
    pub fn name(&mut self, what: &str) -> Result<String> {
        match self.required(what)? {
            word if is_url(&word) => Err(usage(format!("{what} looks like a URL. Name a URL or a program, not both"))),
            word => Ok(word),
        }
    }

    pub fn optional(&mut self) -> Option<String> {
        self.0.pop_front()
    }

    pub fn rest(self) -> Vec<String> {
        self.0.into()
    }

    pub fn end(self) -> Result<()> {
        if self.0.is_empty() {
            return Ok(());
        }
        Err(usage("there are too many arguments. A stdio server's program and its arguments go after `--`"))
    }
}

pub fn is_url(word: &str) -> bool {
    word.contains("://")
}
