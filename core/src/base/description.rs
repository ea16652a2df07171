//! Gathers the declarations of the whole crate into `codegen/api.json`, whose form `codegen/README.md` gives.

use std::collections::BTreeMap;
use std::time::Duration;

use serde::Serialize;
use serde_json::{Value, json};

/// The lines of a doc comment.
type Lines = &'static [&'static str];

/// What one use of `describe!` adds.
pub(crate) struct Declaration {
    /// Its file and line, which keep the order the same from build to build.
    pub place: (&'static str, u32),
    pub add_to: fn(&mut Api),
}

inventory::collect!(Declaration);

/// The text of `codegen/api.json`.
pub fn describe_api() -> String {
    let mut declarations: Vec<_> = inventory::iter::<Declaration>().collect();
    declarations.sort_by_key(|declaration| declaration.place);
    assert!(declarations.is_sorted_by(|one, next| one.place < next.place), "one macro uses describe! twice");
    let mut api = Api::default();
    declarations.iter().for_each(|declaration| (declaration.add_to)(&mut api));
    serde_json::to_string_pretty(&api).expect("the description is plain data")
}

#[derive(Default, Serialize)]
#[serde(rename_all = "camelCase")]
pub(crate) struct Api {
    options: BTreeMap<&'static str, Vec<OptionEntry>>,
    operations: Vec<Operation>,
    types: Vec<Type>,
    topics: Vec<Topic>,
    error_kinds: Vec<ErrorKind>,
}

#[derive(Serialize)]
pub(crate) struct OptionEntry {
    name: &'static str,
    kind: &'static str,
    section: &'static str,
    default: Value,
    doc: String,
}

#[derive(Serialize)]
struct Operation {
    name: &'static str,
    on: Lines,
    params: Vec<Member>,
    result: Value,
    traits: Lines,
    doc: String,
}

#[derive(Serialize)]
struct Type {
    name: &'static str,
    doc: String,
    #[serde(flatten)]
    form: Form,
}

#[derive(Serialize)]
#[serde(tag = "form", rename_all = "camelCase")]
pub(crate) enum Form {
    Result { fields: Vec<Member> },
    Record { fields: Vec<Member> },
    Input { fields: Vec<Member> },
    Choice { values: Lines },
    Union { tag: &'static str, variants: Vec<Variant> },
}

#[derive(Serialize)]
pub(crate) struct Variant {
    pub value: &'static str,
    pub r#type: &'static str,
}

/// A field of a type, or a parameter of an operation.
#[derive(Serialize)]
pub(crate) struct Member {
    name: &'static str,
    r#type: Value,
    presence: &'static str,
    doc: String,
}

#[derive(Serialize)]
struct Topic {
    name: &'static str,
    auth: bool,
    doc: String,
}

#[derive(Serialize)]
struct ErrorKind {
    name: &'static str,
    doc: String,
}

impl Api {
    pub fn add_option(
        &mut self,
        scope: &'static str,
        section: &'static str,
        name: &'static str,
        kind: &'static str,
        doc: Lines,
    ) -> &mut OptionEntry {
        let options = self.options.entry(scope).or_default();
        options.push(OptionEntry { name, kind, section, default: Value::Null, doc: prose(doc) });
        options.last_mut().expect("it was just added")
    }

    pub fn add_operation(
        &mut self,
        name: &'static str,
        on: Lines,
        params: Vec<Member>,
        result: &str,
        traits: Lines,
        doc: Lines,
    ) {
        self.operations.push(Operation { name, on, params, result: type_of(result), traits, doc: prose(doc) });
    }

    pub fn add_type(&mut self, name: &'static str, doc: Lines, form: Form) {
        self.types.push(Type { name, doc: prose(doc), form });
    }

    pub fn add_topic(&mut self, name: &'static str, auth: bool, doc: Lines) {
        self.topics.push(Topic { name, auth, doc: prose(doc) });
    }

    pub fn add_error_kind(&mut self, name: &'static str, doc: Lines) {
        self.error_kinds.push(ErrorKind { name, doc: prose(doc) });
    }
}

impl OptionEntry {
    pub fn set_default<T: DefaultValue>(&mut self, value: T) {
        self.default = value.to_json();
    }
}

/// An option's default, as it would be given in JSON.
pub(crate) trait DefaultValue: Serialize + Sized {
    fn to_json(self) -> Value {
        json!(self)
    }
}

impl DefaultValue for bool {}
impl DefaultValue for usize {}
impl DefaultValue for String {}
impl DefaultValue for Duration {
    fn to_json(self) -> Value {
        json!(self.as_millis())
    }
}

impl Member {
    /// `types` is its type in Rust, and then its type in JSON if that says more. In the latter, `_` is the former.
    pub fn new(name: &'static str, types: &[&str], doc: Lines) -> Self {
        let [rust, json] = [types[0], types[types.len() - 1]].map(without_spaces);
        let json = json.replace('_', inside(&rust, "Option<").unwrap_or(&rust));
        let (presence, present) = (inside(&json, "Option<").map(|inner| ("optional", inner)))
            .or(inside(&json, "Nullable<").map(|inner| ("nullable", inner)))
            .unwrap_or(("required", &json));
        Self { name, r#type: type_of(present), presence, doc: prose(doc) }
    }
}

fn type_of(written: &str) -> Value {
    let written = without_spaces(written);
    for (opening, form) in [("Vec<", "list"), ("BTreeMap<String,", "map"), ("Option<", "nullable")] {
        if let Some(inner) = inside(&written, opening) {
            return json!({form: type_of(inner)});
        }
    }
    json!(match written.as_str() {
        "String" => "string",
        "bool" => "boolean",
        "u64" | "i64" => "integer",
        "f64" => "number",
        "Json" | "JsonObject" => "object",
        "Schema" => "schema",
        "Any" => "any",
        "()" => "nothing",
        name => name,
    })
}

fn without_spaces(text: &str) -> String {
    text.split_whitespace().collect()
}

fn inside<'a>(written: &'a str, opening: &str) -> Option<&'a str> {
    written.strip_prefix(opening)?.strip_suffix('>')
}

/// Joins each paragraph's lines. A link leads into Rust's documentation, so only its text stays.
fn prose(lines: Lines) -> String {
    let lines: Vec<_> = lines.iter().map(|line| line.trim()).collect();
    let paragraphs: Vec<_> = lines.split(|line| line.is_empty()).map(|paragraph| paragraph.join(" ")).collect();
    let mut text = paragraphs.join("\n\n");
    while let Some((before, rest)) = text.split_once("[`")
        && let Some((name, rest)) = rest.split_once("`]")
    {
        let target = rest.strip_prefix('(').and_then(|target| target.split_once(')'));
        text = format!("{before}`{name}`{}", target.map_or(rest, |(_, after)| after));
    }
    text
}
