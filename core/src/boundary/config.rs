//! A client or a group, from JSON.

use std::path::PathBuf;
use std::time::Duration;

use crate::api::{Client, Group};
use crate::base::declare::options;
use crate::base::error::{Error, Result};
use crate::base::fields::{Field, each_field};
use crate::base::json::JsonObject;
use crate::base::options::Options;
use crate::base::target::Target;
use crate::config::Config;

options! {
    struct TargetOptions {}
    scope: "target", setters: false;

    general {
        /// The URL of an HTTP server.
        "url": url => url: Option<String>;
        /// A program to start, which speaks MCP on its stdin and stdout. No shell is involved.
        "command": text => command: Option<String>;
        /// The arguments of that program.
        "args": texts => args: Option<Vec<String>>;
        /// One server of a config file, by its name there.
        "server": text => server: Option<String>;
    }
}

options! {
    struct FileOptions {}
    scope: "file", setters: false;

    source {
        /// The path of a config file.
        "config": path => path: Option<PathBuf>;
        /// The text of a config file.
        "configText": text => text: Option<String>;
    }

    values {
        /// The value of `${workspaceFolder}`.
        "workspaceFolder": path => workspace_folder: Option<PathBuf>;
        /// The value of each `${input:id}`.
        "inputs": pairs => inputs: Vec<(String, String)>;
    }
}

options! {
    struct GroupOptions {}
    scope: "group", setters: false;

    general {
        /// How long opening or listing waits for a server, which otherwise joins the catalogue when it answers. By
        /// default it is 5 s, but a list gives a server that is still starting 30 s.
        "wait": duration => wait: Option<Duration>;
        /// Is asked once for each `${input:id}` that `inputs` lacks. With no answer, the file's default is used.
        "onInput": handler => asks_for_inputs: bool;
    }
}

pub(super) fn client(given: &JsonObject) -> Result<Client> {
    let (mut target, mut file, mut options) = (TargetOptions::default(), FileOptions::default(), Options::new());
    let is_from_file = given.get("server").is_some();
    read_all(given, &[TargetOptions::NAMES, if is_from_file { FileOptions::NAMES } else { &[] }], |field| {
        Ok(target.read_option(field)? || options.read_option(field)? || (is_from_file && file.read_option(field)?))
    })?;
    match (target.url, target.command, target.args, target.server) {
        (Some(url), None, None, None) => Client::new(Target::Url(url), options),
        (None, Some(program), args, None) => Client::new([vec![program], args.unwrap_or_default()].concat(), options),
        (None, None, None, Some(server)) => file.load()?.client(&server, options),
        _ => Err(Error::config("a client needs a url, or a command with its args, or a config and a server in it")),
    }
}

pub(super) fn group(given: &JsonObject) -> Result<Group> {
    let (mut group, mut file, mut defaults) = (GroupOptions::default(), FileOptions::default(), Options::new());
    read_all(given, &[GroupOptions::NAMES, FileOptions::NAMES], |field| {
        Ok(group.read_option(field)? || file.read_option(field)? || defaults.read_option(field)?)
    })?;
    let mut config = file.load()?;
    config.asks_for_inputs = group.asks_for_inputs;
    match group.wait {
        Some(wait) => Group::with_wait(config, defaults, wait),
        None => Group::new(config, defaults),
    }
}

/// `read` returns whether it knows an option. Those that it knows are a client's, and `other_names`.
fn read_all(given: &JsonObject, other_names: &[&[&str]], mut read: impl FnMut(Field) -> Result<bool>) -> Result<()> {
    each_field(given, |field| {
        if read(field)? { Ok(()) } else { Err(field.unknown("", &[Options::NAMES, &other_names.concat()].concat())) }
    })
}

impl FileOptions {
    fn load(self) -> Result<Config> {
        let mut config = match (self.path, self.text) {
            (Some(path), None) => Config::load(path)?,
            (None, Some(text)) => Config::parse(&text)?,
            _ => {
                let text = crate::base::names::option("configText");
                return Err(Error::config(format!("give either the path of a config file or {text}")));
            }
        };
        if let Some(folder) = self.workspace_folder {
            config = config.workspace_folder(folder);
        }
        Ok(self.inputs.into_iter().fold(config, |config, (id, value)| config.input(id, value)))
    }
}
