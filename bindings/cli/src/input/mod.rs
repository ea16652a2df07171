//! What the user gives: arguments, typed by a schema, and the files that hold them.

pub mod arguments;
pub mod schema;
pub mod suggest;
pub mod values;

use std::{fs, io};

use mcpdual_core::{JsonObject, Result};

use crate::failure::usage;

/// The text of a file, or with `-` of stdin.
pub fn read(path: &str) -> Result<String> {
    let text = if path == "-" { io::read_to_string(io::stdin()) } else { fs::read_to_string(path) };
    let text = text.map_err(|cause| usage(format!("cannot read {}: {cause}", name_of(path))))?;
    Ok(text.trim_start_matches('\u{feff}').into())
}

/// A JSON object that is written out, or is in `@FILE`, or with `-` on stdin.
pub fn object(word: &str, what: &str) -> Result<JsonObject> {
    match word.strip_prefix('@').or((word == "-").then_some(word)) {
        Some(path) => JsonObject::from_text(read(path)?, name_of(path)),
        None => JsonObject::from_text(word, what),
    }
}

fn name_of(path: &str) -> &str {
    if path == "-" { "stdin" } else { path }
}
