//! `x-mcp-header`: which of a tool's arguments also travel as HTTP headers. Functions over values.

use http::{HeaderMap, HeaderName};
use serde_json::{Map, Value};

use crate::base::json::{self, Members};
use crate::transport::http::headers;

pub(super) const ANNOTATION: &str = "x-mcp-header";
const MOST_MIRRORS: usize = 1000;

/// Keywords whose value is data, in which the annotation's name means nothing.
const DATA_KEYWORDS: [&str; 5] = ["const", "default", "enum", "example", "examples"];
/// Keywords whose value maps names to schemas.
const NAMING_KEYWORDS: [&str; 6] =
    ["properties", "patternProperties", "dependentSchemas", "dependencies", "$defs", "definitions"];

#[derive(Debug, PartialEq)]
pub(crate) struct Mirror {
    path: Vec<String>,
    header: HeaderName,
}

/// The mirrors that an input schema asks for, or what is wrong with it.
pub(super) fn mirrors_in(schema: &str) -> Result<Vec<Mirror>, &'static str> {
    let schema: Value = serde_json::from_str(schema).map_err(|_| "its schema is nested too deeply")?;
    let mut found = Vec::new();
    collect(&schema, Some(&[]), &mut found)?;
    Ok(found)
}

/// `path` is the property names that lead from the root to `schema`, or `None` if any other keyword is on the way.
fn collect(schema: &Value, path: Option<&[String]>, found: &mut Vec<Mirror>) -> Result<(), &'static str> {
    let keywords = match schema {
        Value::Array(schemas) => return schemas.iter().try_for_each(|schema| collect(schema, None, found)),
        Value::Object(keywords) => keywords,
        _ => return Ok(()),
    };
    for (keyword, value) in keywords {
        match (keyword.as_str(), value) {
            (ANNOTATION, Value::Null) => {}
            (ANNOTATION, name) => found.push(mirror(name, keywords, path, found)?),
            (keyword, _) if DATA_KEYWORDS.contains(&keyword) => {}
            (keyword, Value::Object(named)) if NAMING_KEYWORDS.contains(&keyword) => {
                for (name, schema) in named {
                    let path = path
                        .filter(|_| keyword == "properties")
                        .map(|path| [path, std::slice::from_ref(name)].concat());
                    collect(schema, path.as_deref(), found)?;
                }
            }
            _ => collect(value, None, found)?,
        }
    }
    Ok(())
}

fn mirror(
    name: &Value,
    property: &Map<String, Value>,
    path: Option<&[String]>,
    others: &[Mirror],
) -> Result<Mirror, &'static str> {
    let path =
        path.filter(|path| !path.is_empty()).ok_or("it is not on a property reached through `properties` alone")?;
    let name = name.as_str().filter(|name| !name.is_empty());
    let header = name.and_then(|name| HeaderName::try_from(format!("mcp-param-{name}")).ok());
    let header = header.ok_or("it is not a valid header name")?;
    let types: Vec<_> = types_of(property).into_iter().filter(|name| *name != "null").collect();
    if types.is_empty() || !types.iter().all(|name| matches!(*name, "string" | "integer" | "boolean")) {
        return Err("its property is not a string, an integer or a boolean");
    }
    if others.len() >= MOST_MIRRORS || others.iter().any(|other| other.header == header) {
        return Err("its name is used twice");
    }
    Ok(Mirror { path: path.to_vec(), header })
}

/// Also looks into a union, which is how generated schemas spell an optional value.
fn types_of(schema: &Map<String, Value>) -> Vec<&str> {
    match (schema.get("type"), schema.get("anyOf").or(schema.get("oneOf"))) {
        (Some(Value::String(name)), _) => vec![name],
        (Some(Value::Array(names)), _) => names.iter().map(|name| name.as_str().unwrap_or("any")).collect(),
        (None, Some(Value::Array(union))) => union.iter().map(|one| one["type"].as_str().unwrap_or("any")).collect(),
        _ => vec!["any"],
    }
}

/// The call's `own` headers, plus one for each mirrored argument that is neither absent nor null.
pub(crate) fn mirrored_headers(mirrors: &[Mirror], arguments: &str, own: &HeaderMap) -> HeaderMap {
    let (mut all, arguments) = (own.clone(), Members::of(arguments));
    for Mirror { path, header } in mirrors {
        let value = arguments.get(&path[0]);
        let Some(value) = path[1..].iter().fold(value, |value, key| Members::of(value?).get(key)) else { continue };
        let text = match value.as_bytes()[0] {
            b'{' | b'[' => continue,
            b'"' => json::unquoted(value).unwrap_or_default(),
            _ => json::integer(value).map_or(value.into(), |integer| integer.to_string().into()),
        };
        all.insert(header.clone(), headers::encoded(&text));
    }
    all
}
