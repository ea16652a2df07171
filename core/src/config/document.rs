//! Reads a config file, whether JSON with comments or TOML, as plain JSON with its order and its numbers intact.

use std::io::Read;
use std::path::Path;

use jsonc_parser::ast::{ObjectProp, Value};
use jsonc_parser::{CollectOptions, ParseOptions};
use toml::de::{DeTable, DeValue};

use crate::base::json::{mend_surrogates, quoted};
use crate::base::secrets::printable;

const MOST_BYTES: u64 = 64 * 1024 * 1024;

/// A byte order mark chooses UTF-16, which is what Windows PowerShell writes.
pub(super) fn read_text(path: &Path) -> Result<String, String> {
    let mut bytes = Vec::new();
    let read = std::fs::File::open(path).and_then(|file| file.take(MOST_BYTES + 1).read_to_end(&mut bytes));
    if read.map_err(|cause| format!("cannot be read: {cause}"))? as u64 > MOST_BYTES {
        return Err(format!("has more than {MOST_BYTES} bytes"));
    }
    match encoding_rs::UTF_8.decode(&bytes) {
        (text, _, false) if !text.contains('\0') => Ok(text.into()),
        _ => Err("is not UTF-8 text. Save it as UTF-8".into()),
    }
}

/// No error quotes the text, which holds secrets.
pub(super) fn to_json(text: &str, extension: &str) -> Result<String, String> {
    let text = text.trim_start_matches('\u{feff}');
    let is_toml = match extension {
        "toml" => true,
        "json" | "jsonc" => false,
        _ => !text.trim_start().starts_with(['{', '/', '"']),
    };
    let syntax_error = |offset: usize, language: &str, cause: &str| {
        let before = text.get(..offset).unwrap_or(text);
        let (line, column) =
            (before.split('\n').count(), before.rsplit('\n').next().unwrap_or_default().chars().count() + 1);
        format!("is not valid {language} at line {line}, column {column}: {}", printable(cause.trim()))
    };
    if is_toml {
        let table = DeTable::parse(text)
            .map_err(|cause| syntax_error(cause.span().unwrap_or_default().start, "TOML", cause.message()))?;
        return Ok(from_toml(&DeValue::Table(table.into_inner())));
    }
    // Only comments and trailing commas are allowed. The parser's other extensions would let a missing comma or a stray
    // backslash change a command unnoticed.
    let options = ParseOptions {
        allow_comments: true,
        allow_trailing_commas: true,
        allow_loose_object_property_names: false,
        allow_missing_commas: false,
        allow_single_quoted_strings: false,
        allow_hexadecimal_numbers: false,
        allow_unary_plus_numbers: false,
        allow_bare_decimal_point_numbers: false,
        allow_non_finite_numbers: false,
        allow_extended_string_escapes: false,
    };
    match jsonc_parser::parse_to_ast(&mend_surrogates(text.into()), &CollectOptions::default(), &options) {
        Ok(parsed) => parsed.value.map(from_jsonc).ok_or_else(|| "is empty".into()),
        Err(cause) => Err(syntax_error(cause.range().start, "JSON", &cause.kind().to_string())),
    }
}

/// A key that is there twice stays twice, so that it can be reported.
fn from_jsonc(value: Value) -> String {
    let member = |ObjectProp { name, value }| (quoted(name.as_str()), from_jsonc(value));
    match value {
        Value::StringLit(text) => quoted(&text.value),
        Value::NumberLit(digits) => digits.value.into(),
        Value::BooleanLit(flag) => flag.value.to_string(),
        Value::NullKeyword(_) => "null".into(),
        Value::Array(list) => array(list.elements.into_iter().map(from_jsonc)),
        Value::Object(table) => object(table.properties.into_iter().map(member)),
    }
}

fn from_toml(value: &DeValue) -> String {
    match value {
        DeValue::String(text) => quoted(text),
        DeValue::Integer(number) => i128::from_str_radix(number.as_str(), number.radix())
            .map_or_else(|_| quoted(number.as_str()), |number| number.to_string()),
        DeValue::Float(number) => match number.as_str().trim_start_matches('+') {
            digits if digits.ends_with(['f', 'n']) => quoted(digits),
            digits => digits.into(),
        },
        DeValue::Boolean(flag) => flag.to_string(),
        // An unquoted `protocolVersion = 2025-11-25` is a date.
        DeValue::Datetime(date) => quoted(&date.to_string()),
        DeValue::Array(elements) => array(elements.iter().map(|element| from_toml(element.get_ref()))),
        DeValue::Table(members) => {
            object(members.iter().map(|(key, value)| (quoted(key.get_ref()), from_toml(value.get_ref()))))
        }
    }
}

fn array(elements: impl Iterator<Item = String>) -> String {
    format!("[{}]", elements.collect::<Vec<_>>().join(","))
}

fn object(members: impl Iterator<Item = (String, String)>) -> String {
    format!("{{{}}}", members.map(|(key, value)| format!("{key}:{value}")).collect::<Vec<_>>().join(","))
}
