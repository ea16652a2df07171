//! The arguments of a tool, a prompt or a request, from the words of a command line.

use mcpdual_core::boundary::json;
use mcpdual_core::{JsonObject, Result};

use super::schema::Schema;
use super::values;
use crate::failure::usage;

const DEEPEST_NAME: usize = 32;

#[derive(Default)]
pub struct Arguments {
    /// Names with their JSON, from objects and from `NAME:=JSON`. A later one replaces an earlier one.
    exact: Vec<(String, String)>,
    /// Names with their text, from `NAME=VALUE`. They replace exact ones.
    pairs: Vec<(String, String)>,
}

impl Arguments {
    /// Errors never quote a word, which may be a secret.
    pub fn parse(words: &[String]) -> Result<Self> {
        let mut arguments = Self::default();
        for (word, position) in words.iter().zip(1..) {
            if word == "-" || word.starts_with('@') || word.trim_start().starts_with(['{', '[']) {
                let object = super::object(word, "the arguments")?;
                arguments.exact.extend(object.iter().map(|(name, json)| (name.into(), json.into())));
                continue;
            }
            let Some((name, text)) = word.split_once('=').filter(|(name, _)| !name.is_empty()) else {
                return Err(usage(format!(
                    "argument {position} is not NAME=VALUE, a JSON object, @FILE or -. Quote a value that has spaces"
                )));
            };
            match name.strip_suffix(':') {
                Some(name) => match json::checked(text) {
                    Ok(json) => arguments.exact.push((name.into(), json.into())),
                    Err(cause) => return Err(usage(format!("invalid JSON after {name}:=, {cause}"))),
                },
                None => arguments.pairs.push((name.into(), text.into())),
            }
        }
        Ok(arguments)
    }

    pub fn need_a_schema(&self) -> bool {
        !self.pairs.is_empty()
    }

    pub fn typed_by(self, schema: &Schema) -> Result<JsonObject> {
        let pairs: Vec<_> = self.pairs.iter().map(|(name, text)| (name.as_str(), text.as_str())).collect();
        build(self.exact, &pairs, schema, "")
    }

    /// For a prompt, all of whose arguments are strings.
    pub fn into_strings(self) -> Result<JsonObject> {
        self.typed_by(&Schema::new(r#"{"additionalProperties": {"type": "string"}}"#))
    }
}

/// `path` leads to this object from the top, as in `options.`.
fn build(
    mut members: Vec<(String, String)>,
    pairs: &[(&str, &str)],
    schema: &Schema,
    path: &str,
) -> Result<JsonObject> {
    let (properties, others) = (schema.properties(), schema.other_properties());
    let find = |name: &str| properties.iter().find(|property| property.name == name);
    let can_nest = path.matches('.').count() < DEEPEST_NAME;
    // A dot leads into an object only if the schema has that object, and no property with the dotted name.
    let split =
        |name: &'_ str| name.find('.').filter(|&dot| can_nest && find(name).is_none() && find(&name[..dot]).is_some());
    let mut groups: Vec<(&str, Vec<_>)> = Vec::new();
    for &(name, text) in pairs {
        let (outer, inner) = split(name).map_or((name, None), |dot| (&name[..dot], Some(&name[dot + 1..])));
        match groups.iter_mut().find(|(known, _)| *known == outer) {
            Some((_, given)) => given.push((inner, text)),
            None => groups.push((outer, vec![(inner, text)])),
        }
    }

    let unknown = Schema::default();
    for (name, given) in &groups {
        let known = find(name).map(|property| &property.schema).or(others.as_ref());
        // Many servers ignore an unknown name, and would run the tool without a mistyped `dry_run`.
        if known.is_none() {
            let unused = properties.iter().map(|property| property.name.as_str());
            if let Some(meant) =
                mcpdual_core::closest_name(name, unused.filter(|name| groups.iter().all(|group| group.0 != *name)))
            {
                return Err(usage(format!("there is no argument {path}{name}. Did you mean {path}{meant}?")));
            }
        }
        let schema = known.unwrap_or(&unknown);
        let inner: Vec<_> = given.iter().filter_map(|&(inner, text)| Some((inner?, text))).collect();
        let json = if inner.len() == given.len() {
            let earlier = members.iter().rev().find(|(known, _)| known == name).map_or("{}", |(_, json)| json);
            let earlier = JsonObject::from_text(earlier, &format!("{path}{name}"))?;
            let earlier = earlier.iter().map(|(name, json)| (name.into(), json.into())).collect();
            build(earlier, &inner, schema, &format!("{path}{name}."))?.to_string()
        } else if given.len() > 1 && !(inner.is_empty() && values::takes_many(schema)) {
            return Err(usage(format!("{path}{name} is given more than once, and is not a list")));
        } else {
            let texts: Vec<_> = given.iter().map(|(_, text)| *text).collect();
            values::typed_together(&texts, schema)
                .ok_or_else(|| usage(format!("the value of {path}{name} must be of type {}", schema.summary())))?
        };
        members.push((name.to_string(), json));
    }
    object_of(&members)
}

/// Of members with the same name, the last is kept.
fn object_of(members: &[(String, String)]) -> Result<JsonObject> {
    let mut seen = std::collections::HashSet::new();
    let kept = members.iter().rev().filter(|(name, _)| seen.insert(name));
    let mut written: Vec<_> = kept.map(|(name, json)| format!("{}:{json}", values::quoted(name))).collect();
    written.reverse();
    JsonObject::from_text(format!("{{{}}}", written.join(",")), "the arguments")
}
