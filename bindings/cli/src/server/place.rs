//! What a command line names: a URL, a program, one server of a config file, or all of them.

use mcpdual_core::{Auth, Config, Error, Options, Result, Target, printable};

use super::operands::{Operands, is_url};
use super::{ConnectionFlags, group, logins};
use crate::args::Place;
use crate::failure::usage;
use crate::terminal::{ask, elicit};

pub struct Single {
    pub target: Target,
    pub options: Options,
    /// What the user calls it, with no secret.
    pub label: String,
}

pub enum Named {
    One(Single),
    /// A config file, and the defaults for its servers.
    All(Config, Options),
}

impl Place {
    /// For a subcommand that takes exactly one server. `auth` is the default, to which its entry may add.
    pub fn single(self, auth: Option<Auth>) -> Result<(Single, Operands)> {
        match self.resolve(auth, false)? {
            (Named::One(single), operands) => Ok((single, operands)),
            (Named::All(..), _) => Err(no_server()),
        }
    }

    /// With `takes_all`, no name or a name from the catalogue stands for all of a config file's servers.
    pub fn resolve(self, auth: Option<Auth>, takes_all: bool) -> Result<(Named, Operands)> {
        let mut operands = Operands::new(self.words);
        let defaults = defaults(&self.flags, auth)?;
        let direct = match operands.peek() {
            _ if !self.program.is_empty() => Some(Target::from(self.program)),
            Some(word) if is_url(word) => operands.optional().map(Target::from),
            _ => None,
        };
        if let Some(target) = direct {
            let label = target.to_string();
            return Ok((Named::One(Single { target, options: asking(defaults, &label), label }), operands));
        }

        let config = self.config.load()?.ok_or_else(no_server)?;
        let word = operands.peek();
        if let Some(name) = word.filter(|word| config.names().any(|name| name == *word)) {
            let (label, (target, options)) = (printable(name).to_string(), config.server(name, defaults)?);
            let options = asking(self.flags.apply(options)?, &label);
            operands.optional();
            return Ok((Named::One(Single { target, options, label }), operands));
        }
        let prefix = word.map_or(Some(""), group::prefix_of);
        let Some(prefix) = prefix.filter(|_| takes_all) else { return Err(not_in(&config, word)) };
        self.flags.check_fit_for_all()?;
        Ok((Named::All(config, asking(defaults, prefix)), operands))
    }
}

/// Sessions are on, since the user has no code in which to opt in.
pub fn defaults(flags: &ConnectionFlags, auth: Option<Auth>) -> Result<Options> {
    let mut options = Options::new().legacy_sessions(true);
    // With no browser and no handler, a stored login is used and refreshed, and a new one is never begun.
    if let Some(auth) = auth.or_else(|| Some(Auth::oauth().file(logins::file().ok()?))) {
        options = options.auth(auth);
    }
    flags.apply(flags.headers()?.into_iter().fold(options, |options, (name, value)| options.header(name, value)))
}

fn asking(options: Options, label: &str) -> Options {
    let label = label.to_owned();
    if ask::has_person() { options.on_elicitation(move |question| elicit::answer(&label, &question)) } else { options }
}

fn no_server() -> Error {
    usage("name a server: an http:// or https:// URL, `--` and then its program, or its name in --config FILE")
}

/// The word is not quoted: it may be a URL with a key in it, and no scheme.
fn not_in(config: &Config, word: Option<&str>) -> Error {
    let problem = if word.is_some() { "the config file has no server of that name" } else { "name a server" };
    usage(match word.and_then(|word| mcpdual_core::closest_name(word, config.names())) {
        Some(meant) => format!("{problem}. Did you mean {meant}?"),
        None => format!("{problem}. The file has: {}", config.names().collect::<Vec<_>>().join(", ")),
    })
}
