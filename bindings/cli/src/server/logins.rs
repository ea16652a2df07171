//! Where the command keeps its logins.

use std::env;
use std::path::PathBuf;

use etcetera::BaseStrategy;
use mcpdual_core::Result;

use crate::failure::usage;

const VARIABLE: &str = "MCPDUAL_LOGINS";

pub fn file() -> Result<PathBuf> {
    if let Some(path) = env::var_os(VARIABLE).filter(|path| !path.is_empty()) {
        return Ok(path.into());
    }
    let folders = etcetera::choose_base_strategy()
        .map_err(|_| usage(format!("there is no home folder to keep logins in. Set {VARIABLE} to a file's path")))?;
    Ok(folders.state_dir().unwrap_or_else(|| folders.data_dir()).join("mcpdual").join("logins.json"))
}
