//! The config file that the user names, and the values of its inputs.

use std::env;
use std::path::PathBuf;

use clap::{Args, ValueHint};
use mcpdual_core::{Config, InputRequest, Result};

use super::secret;
use crate::failure::usage;
use crate::layout::one_line;
use crate::terminal::ask;

const VARIABLE: &str = "MCPDUAL_CONFIG";

#[derive(Args)]
#[command(next_help_heading = "Config file")]
pub struct ConfigFlags {
    /// Take servers by name from this file of Claude, Cursor, Windsurf, Gemini, VS Code or Codex [env: MCPDUAL_CONFIG]
    #[arg(short, long, value_name = "FILE")]
    config: Option<PathBuf>,
    /// Give the file's ${input:ID} a value. A terminal asks for those that have none
    #[arg(long, value_name = "ID=VALUE")]
    input: Vec<String>,
    /// Give the file's ${input:ID} the value of an environment variable
    #[arg(long, value_name = "ID=VAR")]
    input_env: Vec<String>,
    /// The file's ${workspaceFolder} [default: the project that the file is in]
    #[arg(long, value_name = "FOLDER", value_hint = ValueHint::DirPath)]
    workspace: Option<PathBuf>,
}

impl ConfigFlags {
    /// `None` unless the user named a file: one that merely lies in the current folder is never read.
    pub fn load(&self) -> Result<Option<Config>> {
        let from_variable = || env::var_os(VARIABLE).filter(|path| !path.is_empty()).map(PathBuf::from);
        let Some(path) = self.config.clone().or_else(from_variable) else { return Ok(None) };
        let mut config = Config::load(path)?;
        if let Some(folder) = &self.workspace {
            config = config.workspace_folder(folder);
        }
        for given in &self.input {
            let (id, value) = given.split_once('=').ok_or_else(|| usage("--input takes ID=VALUE"))?;
            config = config.input(id, value);
        }
        for given in &self.input_env {
            let (id, variable) = given.split_once('=').ok_or_else(|| usage("--input-env takes ID=VAR"))?;
            config = config.input(id, secret(variable, "--input-env")?);
        }
        Ok(Some(if ask::has_person() { config.on_input(ask_for) } else { config }))
    }
}

/// An empty answer leaves the input to the file's default.
fn ask_for(input: InputRequest) -> Option<String> {
    let about = input.description.map(|about| format!("{about} ")).unwrap_or_default();
    let prompt = one_line(&format!("{about}(input {}):", input.id)) + " ";
    if input.password { ask::hidden_line(&prompt) } else { ask::line(&prompt) }.filter(|answer| !answer.is_empty())
}
