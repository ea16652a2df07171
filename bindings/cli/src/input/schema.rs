//! As much of a JSON Schema as typing and showing a value needs. The server does the validating.

use std::collections::HashSet;
use std::rc::Rc;

use mcpdual_core::JsonObject;
use mcpdual_core::boundary::json;

/// The limit on the branches followed for one value, and on the steps in one `$ref`.
const MOST_PARTS: usize = 256;

/// One value's schema, with `$ref`, `anyOf`, `oneOf` and `allOf` flattened into a list of parts.
#[derive(Clone, Default)]
pub struct Schema {
    root: Rc<JsonObject>,
    parts: Vec<JsonObject>,
}

pub struct Property {
    pub name: String,
    pub schema: Schema,
    pub is_required: bool,
}

/// A value that `enum` or `const` allows.
pub struct Choice {
    pub json: String,
    pub title: Option<String>,
}

impl Choice {
    /// As a person would type it.
    pub fn text(&self) -> String {
        serde_json::from_str(&self.json).unwrap_or_else(|_| self.json.clone())
    }
}

impl Schema {
    pub fn new(json: &str) -> Self {
        Self { root: Rc::new(object(json)), parts: Vec::new() }.flatten([json])
    }

    fn flatten<'a>(&self, nodes: impl IntoIterator<Item = &'a str>) -> Self {
        let mut parts: Vec<JsonObject> = nodes.into_iter().map(object).collect();
        let (mut followed, mut next) = (HashSet::new(), 0);
        while let Some(part) = parts.get(next).filter(|_| next < MOST_PARTS) {
            let branches = ["anyOf", "oneOf", "allOf"].into_iter().flat_map(|key| elements(part.get(key)));
            let mut found: Vec<_> = branches.map(object).collect();
            let reference = part.get_str("$ref").filter(|reference| followed.insert(reference.to_string()));
            found.extend(reference.map(|reference| self.resolve(&reference).unwrap_or_default()));
            parts.extend(found);
            next += 1;
        }
        Self { root: self.root.clone(), parts }
    }

    /// Follows a JSON pointer within the schema. Nothing is ever fetched.
    fn resolve(&self, reference: &str) -> Option<JsonObject> {
        let mut node = self.root.as_str().to_owned();
        let pointer = reference.strip_prefix('#').filter(|pointer| pointer.is_empty() || pointer.starts_with('/'))?;
        for step in pointer.split('/').skip(1).take(MOST_PARTS) {
            let step = percent_encoding::percent_decode_str(step).decode_utf8_lossy();
            node = match node.starts_with('[') {
                true => elements(Some(&node)).get(step.parse::<usize>().ok()?)?.to_string(),
                false => object(&node).get(&step.replace("~1", "/").replace("~0", "~"))?.to_owned(),
            };
        }
        Some(object(&node))
    }

    fn all<'a>(&'a self, key: &'a str) -> impl Iterator<Item = &'a str> {
        self.parts.iter().filter_map(move |part| part.get(key))
    }

    /// The JSON of a keyword, from the outermost part that has it.
    pub fn keyword<'a>(&'a self, key: &'a str) -> Option<&'a str> {
        self.all(key).next()
    }

    pub fn text(&self, key: &str) -> Option<String> {
        serde_json::from_str(self.keyword(key)?).ok()
    }

    /// The types in which every value is allowed, not only the [`choices`](Self::choices). `any` means every type.
    pub fn types(&self) -> Vec<&'static str> {
        let mut types = Vec::new();
        for part in &self.parts {
            let has = |keys: &[&str]| keys.iter().any(|key| part.get(key).is_some());
            let declared = part.get("type").unwrap_or_default().to_ascii_lowercase();
            let known = ["string", "integer", "number", "boolean", "array", "object", "null"];
            let mut own: Vec<_> = known.into_iter().filter(|name| declared.contains(name)).collect();
            if has(&["enum", "const"]) {
                own.retain(|name| *name == "null");
            } else if own.is_empty() && has(&["properties"]) {
                own.push("object");
            } else if own.is_empty() && has(&["items", "prefixItems"]) {
                own.push("array");
            } else if own.is_empty() && !has(&["$ref", "anyOf", "oneOf", "allOf", "not", "required"]) {
                own.push("any");
            }
            own.extend((part.get("nullable") == Some("true")).then_some("null"));
            own.retain(|name| !types.contains(name));
            types.extend(own);
        }
        if types.is_empty() && self.choices().is_empty() { vec!["any"] } else { types }
    }

    pub fn choices(&self) -> Vec<Choice> {
        let mut choices = Vec::new();
        for part in &self.parts {
            let mut titles = elements(part.get("enumNames")).into_iter().map(|title| serde_json::from_str(title).ok());
            let listed = elements(part.get("enum")).into_iter();
            choices.extend(listed.map(|json| Choice { json: json.into(), title: titles.next().flatten() }));
            let title = part.get_str("title").map(Into::into);
            choices.extend(part.get("const").map(|json| Choice { json: json.into(), title }));
        }
        choices
    }

    pub fn items(&self) -> Self {
        self.flatten(self.all("items"))
    }

    pub fn properties(&self) -> Vec<Property> {
        let lists: Vec<_> = self.all("properties").map(object).collect();
        let required: HashSet<String> =
            self.keyword("required").and_then(|names| serde_json::from_str(names).ok()).unwrap_or_default();
        let mut seen = HashSet::new();
        (lists.iter().flat_map(JsonObject::iter))
            .filter(|(name, _)| seen.insert(name.clone()))
            .map(|(name, first)| Property {
                schema: match lists.len() {
                    1 => self.flatten([first]),
                    _ => self.flatten(lists.iter().filter_map(|list| list.get(&name))),
                },
                is_required: required.contains(&*name),
                name: name.into(),
            })
            .collect()
    }

    /// The schema of the members that [`properties`](Self::properties) does not name, if the schema invites any.
    pub fn other_properties(&self) -> Option<Self> {
        let patterns: Vec<_> = self.all("patternProperties").map(object).collect();
        let patterned = patterns.iter().flat_map(JsonObject::iter).map(|(_, schema)| schema);
        let others = self.flatten(self.all("additionalProperties").filter(|json| *json != "false").chain(patterned));
        (!others.parts.is_empty()).then_some(others)
    }

    /// Such as `integer|null`, `string[]` or `red|green`.
    pub fn summary(&self) -> String {
        self.summary_to(2)
    }

    fn summary_to(&self, depth: usize) -> String {
        let (choices, types) = (self.choices(), self.types());
        let types = types.into_iter().map(|name| match name {
            "array" if depth > 0 => match self.items().summary_to(depth - 1) {
                items if items == "any" => name.into(),
                items if items.contains('|') => format!("({items})[]"),
                items => format!("{items}[]"),
            },
            _ => name.into(),
        });
        let mut seen = HashSet::new();
        let names = choices.iter().map(Choice::text).chain(types).filter(|name| seen.insert(name.clone()));
        names.collect::<Vec<_>>().join("|")
    }
}

/// The schema `true`, like anything else that is not an object, says nothing.
fn object(json: &str) -> JsonObject {
    JsonObject::from_text(json, "a schema").unwrap_or_default()
}

fn elements(array: Option<&str>) -> Vec<&str> {
    json::elements(array.unwrap_or_default())
}
