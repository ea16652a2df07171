//! What a command line names: a URL, a program, one server of a config file, or all of them.

use std::ffi::OsString;

use clap::Args;
use mcpdual_core::{Auth, Config, Error, Options, Result, Target, printable};

use super::operands::{Operands, is_url};
use super::{ConfigFlags, ConnectionFlags, group, logins};
use crate::failure::usage;
use crate::terminal::{ask, elicit};

// Which server to reach, and how.
#[derive(Args)]
pub struct ServerArgs {
    /// The server's URL or its name in the config file, unless a program follows `--`; then the operands above
    #[arg(value_name = "SERVER")]
    pub words: Vec<String>,
    /// A stdio server's program and its arguments
    #[arg(last = true, value_name = "PROGRAM")]
    pub program: Vec<OsString>,
    #[command(flatten)]
    pub flags: ConnectionFlags,
    #[command(flatten)]
    pub config: ConfigFlags,
}

pub struct SelectedServer {
    pub target: Target,
    pub options: Options,
    /// What the user calls it, with no secret.
    pub label: String,
}

pub enum Selected {
    One(SelectedServer),
    /// A config file, and the defaults for its servers.
    All(Config, Options),
}

impl ServerArgs {
    /// For a subcommand that takes exactly one server. `auth` is a default, which its config entry may amend.
    pub fn single(self, auth: Option<Auth>) -> Result<(SelectedServer, Operands)> {
        match self.resolve(auth, false)? {
            (Selected::One(single), operands) => Ok((single, operands)),
            (Selected::All(..), _) => Err(no_server()),
        }
    }

    /// With `accepts_group`, all of a config file's servers are selected if the user gives no name, or a name of the
    /// form `SERVER__TOOL`.
    pub fn resolve(self, auth: Option<Auth>, accepts_group: bool) -> Result<(Selected, Operands)> {
        let mut operands = Operands::new(self.words);
        let defaults = defaults(&self.flags, auth)?;
        let direct = match operands.peek() {
            _ if !self.program.is_empty() => Some(Target::from(self.program)),
            Some(word) if is_url(word) => operands.optional().map(Target::from),
            _ => None,
        };
        if let Some(target) = direct {
            let label = target.to_string();
            return Ok((
                Selected::One(SelectedServer { target, options: with_elicitation(defaults, &label), label }),
                operands,
            ));
        }

        let config = self.config.load()?.ok_or_else(no_server)?;
        let word = operands.peek();
        if let Some(name) = word.filter(|word| config.names().any(|name| name == *word)) {
            let (label, (target, options)) = (printable(name).to_string(), config.server(name, defaults)?);
            let options = with_elicitation(self.flags.apply(options)?, &label);
            operands.optional();
            return Ok((Selected::One(SelectedServer { target, options, label }), operands));
        }
        let prefix = word.map_or(Some(""), group::prefix_of);
        let Some(prefix) = prefix.filter(|_| accepts_group) else { return Err(not_in(&config, word)) };
        self.flags.check_fit_for_all()?;
        Ok((Selected::All(config, with_elicitation(defaults, prefix)), operands))
    }
}

/// The options that the flags amount to. Legacy sessions are on by default, unlike in the libraries.
pub fn defaults(flags: &ConnectionFlags, auth: Option<Auth>) -> Result<Options> {
    let mut options = Options::new().legacy_sessions(true);
    // With no browser and no handler, a stored login is used and refreshed, and a new one is never begun.
    if let Some(auth) = auth.or_else(|| Some(Auth::oauth().file(logins::file().ok()?))) {
        options = options.auth(auth);
    }
    flags.apply(flags.headers()?.into_iter().fold(options, |options, (name, value)| options.header(name, value)))
}

fn with_elicitation(options: Options, label: &str) -> Options {
    let label = label.to_owned();
    if ask::has_person() { options.on_elicitation(move |question| elicit::answer(&label, &question)) } else { options }
}

fn no_server() -> Error {
    usage("name a server: an http:// or https:// URL, `--` and then its program, or its name in --config FILE")
}

/// The error does not repeat `word`, which may be a URL that lacks its scheme and holds a key.
fn not_in(config: &Config, word: Option<&str>) -> Error {
    let problem = if word.is_some() { "the config file has no server of that name" } else { "name a server" };
    usage(match word.and_then(|word| mcpdual_core::closest_name(word, config.names())) {
        Some(meant) => format!("{problem}. Did you mean {meant}?"),
        None => format!("{problem}. The file has: {}", config.names().collect::<Vec<_>>().join(", ")),
    })
}
