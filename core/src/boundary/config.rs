//! A client or a group, from JSON.

use std::time::Duration;

use crate::api::{Client, Group};
use crate::base::error::{Error, Result};
use crate::base::json::JsonObject;
use crate::base::options::Options;
use crate::base::target::Target;
use crate::config::{Config, Field, each_field, set_option};

const FILE_KEYS: [&str; 5] = ["config", "configText", "workspaceFolder", "inputs", "onInput"];

pub(super) fn client(given: &JsonObject) -> Result<Client> {
    let field = |name| given.get(name).map(|value| Field { name, value });
    if let Some(server) = field("server") {
        return config_file(given)?.client(&server.text()?, options(given, &[&FILE_KEYS[..4], &["server"]].concat())?);
    }
    let target = match (field("url"), field("command"), field("args")) {
        (Some(url), None, None) => Target::Url(url.text()?),
        (None, Some(program), args) => {
            [vec![program.text()?], args.map_or(Ok(Vec::new()), Field::texts)?].concat().into()
        }
        _ => {
            return Err(Error::config(
                "a client needs a url, or a command with its args, or a config and a server in it",
            ));
        }
    };
    Client::new(target, options(given, &["url", "command", "args"])?)
}

pub(super) fn group(given: &JsonObject) -> Result<Group> {
    let wait: Option<Duration> = given.get("wait").map(|value| Field { name: "wait", value }.duration()).transpose()?;
    let (config, defaults) = (config_file(given)?, options(given, &[&FILE_KEYS[..], &["wait"]].concat())?);
    match wait {
        Some(wait) => Group::with_wait(config, defaults, wait),
        None => Group::new(config, defaults),
    }
}

fn config_file(given: &JsonObject) -> Result<Config> {
    let field = |name| given.get(name).map(|value| Field { name, value });
    let mut config = match (field("config"), field("configText")) {
        (Some(path), None) => Config::load(path.text()?)?,
        (None, Some(text)) => Config::parse(&text.text()?)?,
        _ => return Err(Error::config("give either config, the path of a config file, or configText")),
    };
    if let Some(folder) = field("workspaceFolder") {
        config = config.workspace_folder(folder.text()?);
    }
    config.asks_for_inputs = field("onInput").map_or(Ok(false), Field::flag)?;
    let inputs = field("inputs").map_or(Ok(Vec::new()), Field::pairs)?;
    Ok(inputs.into_iter().fold(config, |config, (id, value)| config.input(id, value)))
}

fn options(given: &JsonObject, others: &[&str]) -> Result<Options> {
    let mut options = Options::new();
    each_field(given, |field| match others.contains(&field.name) || set_option(&mut options, field)? {
        true => Ok(()),
        false => Err(field.unknown()),
    })?;
    Ok(options)
}
