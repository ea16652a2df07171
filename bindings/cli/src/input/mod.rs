//! What the user gives: arguments, typed by a schema, and the files that hold them.

pub mod arguments;
pub mod schema;
pub mod values;

use std::fs::File;
use std::io;

use encoding_rs_io::DecodeReaderBytesBuilder;
use mcpdual_core::{JsonObject, Result};

use crate::failure::usage;

/// The text of a file, or with `-` of stdin. It is UTF-8, or UTF-16 with a BOM as PowerShell writes it.
pub fn read(path: &str) -> Result<String> {
    let decode = |source: &mut dyn io::Read| {
        io::read_to_string(DecodeReaderBytesBuilder::new().utf8_passthru(true).strip_bom(true).build(source))
    };
    let text =
        if path == "-" { decode(&mut io::stdin()) } else { File::open(path).and_then(|mut file| decode(&mut file)) };
    text.map_err(|cause| usage(format!("cannot read {}: {cause}", name_of(path))))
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
