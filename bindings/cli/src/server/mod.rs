//! The server that a command line names, and a client for it.

mod flags;
pub mod logins;

use std::collections::VecDeque;

use mcpdual_core::{Call, Client, JsonObject, Options, Result, Target};

pub use self::flags::{CallFlags, ConnectionFlags, secret};
use crate::args::{Place, Request};
use crate::failure::usage;
use crate::terminal::{ask, elicit, signals};

/// The words of a command line that follow the server.
pub struct Operands(VecDeque<String>);

impl Operands {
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

impl Place {
    pub fn resolve(self) -> Result<(Target, Options, Operands)> {
        let mut operands = Operands(self.words.into());
        let target = if self.program.is_empty() {
            match operands.optional() {
                Some(url) if is_url(&url) => Target::from(url),
                _ => return Err(usage("name a server: an http:// or https:// URL, or `--` and then its program")),
            }
        } else {
            Target::from(self.program)
        };
        let mut options = self.flags.options()?;
        if ask::has_person() {
            let label = target.to_string();
            options = options.on_elicitation(move |question| elicit::answer(&label, &question));
        }
        Ok((target, options, operands))
    }
}

fn is_url(word: &str) -> bool {
    word.contains("://")
}

/// A client, with what every one of the command's calls carries. Dropping it ends the server's process or session.
pub struct Server {
    pub client: Client,
    meta: Option<JsonObject>,
    trace_context: Option<serde_json::Value>,
    is_fresh: bool,
}

impl Server {
    /// Checks the command line. Nothing is started or sent yet.
    pub fn open(request: Request) -> Result<(Self, Operands)> {
        let (target, options, operands) = request.place.resolve()?;
        let server = Self {
            client: Client::new(target, options)?,
            meta: request.call.meta()?,
            trace_context: request.call.trace_context(),
            is_fresh: request.call.fresh,
        };
        Ok((server, operands))
    }

    pub fn prepare<T>(&self, mut call: Call<T>) -> Call<T> {
        if let Some(meta) = &self.meta {
            call = call.meta(meta);
        }
        if let Some(context) = &self.trace_context {
            call = call.trace_context(context);
        }
        if self.is_fresh {
            call = call.fresh();
        }
        call.cancel_on(signals::token())
    }
}
