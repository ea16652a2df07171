//! A config file as a whole: its servers, its inputs and its workspace.

use std::fmt;
use std::path::{Path, PathBuf};
use std::sync::Arc;

use foldhash::{HashMap, HashSet};

use super::document::{read_text, to_json};
use super::entry::Entry;
use super::expand::{Variables, from_home};
use crate::base::error::{Error, Result};
use crate::base::json::{self, Json, JsonObject, Members};
use crate::base::locks::Mutex;
use crate::base::names::{self, INPUTS};
use crate::base::options::Options;
use crate::base::secrets::printable;
use crate::base::target::Target;
use crate::base::topic::Answerer;
use crate::base::topic::Topic;

/// A file in one of these folders belongs to the folder above.
const HOST_FOLDERS: [&str; 6] = [".vscode", ".cursor", ".gemini", ".codex", ".windsurf", ".claude"];

/// The servers in a config file of Claude, Cursor, Windsurf, Gemini CLI, VS Code or Codex. Loading starts nothing.
///
/// A mistake in one entry is an error only for those who use that server.
#[derive(Clone)]
pub struct Config {
    entries: Vec<Entry>,
    workspace: PathBuf,
    declared_inputs: Json,
    /// The values of inputs that were given or answered so far, so that each is asked for only once.
    inputs: Arc<Mutex<HashMap<String, String>>>,
    pub(crate) asks_for_inputs: bool,
    pub(crate) on_input: Option<Answerer>,
}

impl Config {
    /// Reads a file. A syntax error gives its line and column.
    pub fn load(path: impl AsRef<Path>) -> Result<Self> {
        let path = path.as_ref().to_str().map_or(path.as_ref().into(), from_home);
        let extension = path.extension().unwrap_or_default().to_string_lossy().to_lowercase();
        let name = path.to_string_lossy();
        let name = if name.trim_start().starts_with('{') || name.contains('\n') {
            "(its text was given in place of its path)".into()
        } else {
            printable(&name)
        };
        let config = read_text(&path).and_then(|text| Self::read(&text, &extension, workspace_of(&path)));
        config.map_err(|problem| Error::config(format!("the config file {name} {problem}")))
    }

    /// Reads the text of a file. Its workspace is the current folder.
    pub fn parse(text: &str) -> Result<Self> {
        let workspace = std::env::current_dir().unwrap_or_default();
        Self::read(text, "", workspace).map_err(|problem| Error::config(format!("the config {problem}")))
    }

    fn read(text: &str, extension: &str, workspace: PathBuf) -> std::result::Result<Self, String> {
        let json = JsonObject::from_text(to_json(text, extension)?, "").map_err(|_| "must hold an object")?;
        let (top, nested) = (json.members(), json.members().object("mcp"));
        let listed = |key| nested.get(key).map(|names| json::strings(names).into_iter().collect::<HashSet<_>>());
        let (allowed, mut excluded) = (listed("allowed"), listed("excluded").unwrap_or_default());
        // Claude Code keeps each project's servers in the user's file, where they outrank those for all projects.
        let (projects, here) = (top.object("projects"), std::env::current_dir().unwrap_or_default());
        let project = projects.iter().find(|(folder, _)| Path::new(&**folder) == here);
        let project = project.map(|(_, keys)| Members::of(keys)).unwrap_or_default();
        let outranking = project.object("mcpServers");
        excluded.extend(json::strings(project.get("disabledMcpServers").unwrap_or("[]")));
        let tables = [
            (&project, "mcpServers"),
            (&top, "mcpServers"),
            (&top, "mcp_servers"),
            (&top, "servers"),
            (&nested, "servers"),
        ];
        let (mut entries, mut positions, mut has_table) = (Vec::<Entry>::new(), HashMap::<_, usize>::default(), false);
        for (parent, key) in tables {
            let Some(table) = parent.get(key) else { continue };
            if parent.iter().filter(|(other, _)| other == key).count() > 1 {
                return Err(format!("has \"{key}\" twice. Put all the servers in one"));
            }
            if !table.starts_with('{') {
                return Err(format!("must have {key} as an object, with each server under its name"));
            }
            has_table = true;
            for (name, json) in Members::of(table).iter().filter(|(name, _)| name != "$schema" && name != "//") {
                if !std::ptr::eq(parent, &project) && outranking.get(&name).is_some() {
                    continue;
                }
                let position = *positions.entry(name.to_string()).or_insert(entries.len());
                if let Some(first) = entries.get_mut(position) {
                    first.is_repeated = true;
                    continue;
                }
                let is_excluded =
                    excluded.contains(&*name) || allowed.as_ref().is_some_and(|allowed| !allowed.contains(&*name));
                entries.push(Entry {
                    name: name.into(),
                    json: Json::trusted(json),
                    is_excluded,
                    is_repeated: false,
                    starts_in_workspace: key == "servers",
                });
            }
        }
        if !has_table {
            return Err("has no mcpServers, servers or mcp_servers".into());
        }
        let declared_inputs = Json::trusted(top.get("inputs").or(nested.get("inputs")).unwrap_or("[]"));
        Ok(Self { entries, workspace, declared_inputs, inputs: Arc::default(), asks_for_inputs: false, on_input: None })
    }

    /// Sets `${workspaceFolder}`, where relative paths start. The default is the project that the file is in.
    #[must_use]
    pub fn workspace_folder(mut self, path: impl AsRef<Path>) -> Self {
        self.workspace = std::path::absolute(&path).unwrap_or_else(|_| path.as_ref().into());
        self
    }

    /// Gives `${input:id}` its value.
    #[must_use]
    pub fn input(mut self, id: impl Into<String>, value: impl Into<String>) -> Self {
        let mut inputs = self.inputs.lock().clone();
        inputs.insert(id.into(), value.into());
        self.inputs = Arc::new(Mutex::new(inputs));
        self
    }

    /// The servers' names in the file's order, the disabled ones too.
    pub fn names(&self) -> impl Iterator<Item = &str> {
        self.entries.iter().map(|entry| entry.name.as_str())
    }

    /// One server's target and options. The entry's options override `defaults`.
    pub fn server(&self, name: &str, defaults: Options) -> Result<(Target, Options)> {
        self.resolve(self.position(name)?, defaults, &mut |question| match &self.on_input {
            Some(Answerer::Blocking(ask)) => Ok(ask(question)),
            _ => Ok(None),
        })
    }

    pub(crate) fn position(&self, name: &str) -> Result<usize> {
        self.names().position(|other| other == name).ok_or_else(|| {
            let names = self.names().take(50).collect::<Vec<_>>().join(", ");
            Error::config(format!(
                "the config has no server called \"{}\". It has: {}",
                printable(name),
                printable(&names)
            ))
        })
    }

    pub(crate) fn is_disabled(&self, index: usize) -> bool {
        self.entries[index].is_disabled()
    }

    pub(crate) fn transport(&self, index: usize) -> Option<&'static str> {
        self.entries[index].transport().ok()
    }

    /// `ask` puts an input's question to the host, and gives its answer.
    pub(crate) fn resolve(
        &self,
        index: usize,
        defaults: Options,
        ask: &mut dyn FnMut(JsonObject) -> Result<Option<String>>,
    ) -> Result<(Target, Options)> {
        let entry = &self.entries[index];
        let mut variables = Variables {
            workspace: &self.workspace,
            environment: &|name| std::env::var(name).ok(),
            input: &mut |id| self.value_of_input(id, ask),
            own: Vec::new(),
            secrets: Vec::new(),
        };
        let resolved = if entry.is_disabled() {
            Err(Error::config("it is disabled"))
        } else {
            entry.resolve(defaults, &mut variables)
        };
        // A mistake in the entry is named by its key in the file. Only the inputs come from the program.
        resolved.map_err(|error| {
            let error = error.renaming(|key| (names::option(key) != INPUTS).then(|| key.into()));
            let text = format!("the server \"{}\" in the config cannot be used: {error}", printable(&entry.name));
            error.with_text(text)
        })
    }

    fn value_of_input(
        &self,
        id: &str,
        ask: &mut dyn FnMut(JsonObject) -> Result<Option<String>>,
    ) -> Result<(String, bool)> {
        let declared = json::objects(self.declared_inputs.as_str())
            .find(|input| input.str("id").as_deref() == Some(id))
            .unwrap_or_default();
        let is_secret = declared.get("password") == Some("true");
        let mut value = self.inputs.lock().get(id).cloned();
        if value.is_none() && self.asks_for_inputs {
            let question = JsonObject::new()
                .with("id", id)
                .with("description", declared.str("description"))
                .with("password", is_secret);
            let answer = ask(question)?.and_then(|answer| JsonObject::from_text(answer, Topic::Input.as_str()).ok());
            value = answer.and_then(|answer| answer.get_str("value").map(String::from));
        }
        let value = value.or_else(|| declared.string("default"));
        let value = value.ok_or_else(|| {
            Error::config(format!(
                "${{input:{}}} has no value. Give it with {INPUTS}, or answer when asked",
                printable(id)
            ))
        })?;
        self.inputs.lock().insert(id.into(), value.clone());
        Ok((value, is_secret))
    }
}

/// A user's own file, such as `~/.cursor/mcp.json`, is for whichever project they are in.
fn workspace_of(file: &Path) -> PathBuf {
    let file = std::path::absolute(file).unwrap_or_else(|_| file.into());
    let folder = file.parent().unwrap_or(&file);
    let is_hosts = HOST_FOLDERS.iter().any(|name| folder.ends_with(name));
    match folder.parent().filter(|_| is_hosts) {
        Some(above) if std::env::home_dir().is_some_and(|home| home == above) => {
            std::env::current_dir().unwrap_or_default()
        }
        Some(above) => above.into(),
        None if file.ends_with(".claude.json") => std::env::current_dir().unwrap_or_default(),
        None => folder.into(),
    }
}

impl fmt::Debug for Config {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.debug_struct("Config").field("servers", &self.names().collect::<Vec<_>>()).finish_non_exhaustive()
    }
}
