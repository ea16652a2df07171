//! Bounds a validation. A few `$ref`s can ask for 2^60 steps or any depth of stack, and the library has no limit on
//! either, so every subschema gets a keyword of ours that counts, and fails once the limit is reached.
//!
//! A failure alone does not stop the library, which goes on to try alternatives and to collect errors. Unwinding would,
//! but ends a host that is built with `panic = "abort"`. So each reference is followed only if the keyword passes. What
//! is left to do after that has no references, and is bounded by the sizes of the schema and the value.

use std::sync::Arc;
use std::sync::atomic::{AtomicBool, AtomicUsize, Ordering::Relaxed};

use foldhash::HashSet;
use jsonschema::error::ValidationErrorKind;
use jsonschema::{Draft, Keyword, ValidationError, ValidationOptions};
use percent_encoding::percent_decode_str;
use serde_json::{Map, Value, json};

use super::Objection;
use crate::base::error::ErrorKind;

pub(super) const STACK_BYTES: usize = 32 * 1024 * 1024;
const KEYWORD: &str = "mcpdual-step";
const REFERENCES: [&str; 3] = ["$ref", "$dynamicRef", "$recursiveRef"];
const MOST_PATTERNS: usize = 200;

#[derive(Clone)]
pub(super) struct Meter {
    /// Zero once any limit is reached.
    steps_left: Arc<AtomicUsize>,
    stack_base: usize,
    abandoned: Arc<AtomicBool>,
}

impl Meter {
    pub fn new(abandoned: Arc<AtomicBool>) -> Self {
        Self { steps_left: Arc::default(), stack_base: stack_position(), abandoned }
    }

    /// For a validator that is built and run within `allow`.
    pub fn options(&self) -> ValidationOptions<'static> {
        let meter = self.clone();
        jsonschema::options().with_keyword(KEYWORD, move |_, _, _| {
            meter.step()?;
            Ok(Box::new(meter.clone()))
        })
    }

    /// What `work` gives after the limit is reached means nothing, and is dropped.
    pub fn allow<T>(&self, steps: usize, work: impl FnOnce() -> T) -> Result<T, Objection> {
        self.steps_left.store(steps, Relaxed);
        let outcome = work();
        if self.steps_left.load(Relaxed) == 0 {
            return Err(Objection::new(ErrorKind::Limit, "has an outputSchema that takes too much work to check"));
        }
        Ok(outcome)
    }

    fn can_step(&self) -> bool {
        let is_too_deep = self.stack_base.abs_diff(stack_position()) > STACK_BYTES / 8;
        let must_stop = is_too_deep || self.abandoned.load(Relaxed);
        let left = if must_stop { 0 } else { self.steps_left.load(Relaxed).saturating_sub(1) };
        self.steps_left.store(left, Relaxed);
        left > 0
    }

    fn step<'a>(&self) -> Result<(), ValidationError<'a>> {
        if self.can_step() { Ok(()) } else { Err(ValidationError::custom("stopped")) }
    }
}

fn stack_position() -> usize {
    let marker = 0u8;
    std::ptr::from_ref(std::hint::black_box(&marker)).addr()
}

impl<'i> Keyword<'i> for Meter {
    fn validate(&self, _: &'i Value) -> Result<(), ValidationError<'i>> {
        self.step()
    }

    fn is_valid(&self, _: &'i Value) -> bool {
        self.can_step()
    }
}

/// What a value in a schema is. Under an unknown keyword it is a schema, since a `$ref` may lead there.
#[derive(Clone, Copy, PartialEq)]
enum Role {
    Schema,
    Names,
    Data,
}

impl Role {
    fn under(self, key: &str) -> Self {
        match (self, key) {
            (Self::Data, _) | (Self::Schema, "const" | "enum") => Self::Data,
            (
                Self::Schema,
                "properties" | "patternProperties" | "$defs" | "definitions" | "dependencies" | "dependentSchemas"
                | "dependentRequired" | "$vocabulary",
            ) => Self::Names,
            _ => Self::Schema,
        }
    }
}

/// Adds the keyword to every subschema, and puts every reference behind it.
pub(super) fn install(schema: &mut Value) -> Result<(), Objection> {
    let mut patterns = HashSet::default();
    visit(schema, Role::Schema, Draft::default(), &mut patterns)?;
    match patterns.len() > MOST_PATTERNS {
        true => Err(Objection::new(ErrorKind::Limit, "has an outputSchema with more than 200 patterns")),
        false => Ok(()),
    }
}

fn visit(value: &mut Value, role: Role, draft: Draft, patterns: &mut HashSet<String>) -> Result<(), Objection> {
    let draft = if role == Role::Schema { draft.detect(value) } else { draft };
    let members = match value {
        Value::Array(elements) => {
            return elements.iter_mut().try_for_each(|each| visit(each, role.under(""), draft, patterns));
        }
        Value::Object(members) => members,
        _ => return Ok(()),
    };
    let references = if role == Role::Schema { take_references(members, draft)? } else { Vec::new() };
    for (key, member) in members.iter_mut() {
        match (role, key.as_str(), &*member) {
            (Role::Schema, "pattern", Value::String(pattern)) => patterns.extend([pattern.clone()]),
            (Role::Schema, "patternProperties", Value::Object(named)) => patterns.extend(named.keys().cloned()),
            _ => {}
        }
        visit(member, role.under(key), draft, patterns)?;
    }
    // The library runs a custom keyword last, but `allOf` before alternatives. At its end, it moves nothing that a
    // pointer could name.
    if role == Role::Schema
        && let Value::Array(all) = members.entry("allOf").or_insert_with(|| json!([]))
    {
        if references.is_empty() {
            all.push(json!({KEYWORD: true}));
        }
        all.extend(references.into_iter().map(|reference| guarded(reference, draft)));
    }
    Ok(())
}

/// Removes a subschema's references, and gives each as a schema of its own.
fn take_references(members: &mut Map<String, Value>, draft: Draft) -> Result<Vec<Value>, Objection> {
    // These drafts ignore the keywords beside a `$ref`, which would count once it is gone.
    if matches!(draft, Draft::Draft4 | Draft::Draft6 | Draft::Draft7) && members.contains_key("$ref") {
        members.retain(|key, _| {
            matches!(key.as_str(), "$ref" | "$schema" | "definitions") || !draft.is_known_keyword(key)
        });
    }
    let mut references = Vec::new();
    for keyword in REFERENCES {
        if let Some(Value::String(target)) = members.get(keyword) {
            check_target(target)?;
            references.push(json!({keyword: members.remove(keyword)}));
        }
    }
    Ok(references)
}

fn guarded(reference: Value, draft: Draft) -> Value {
    if draft.is_known_keyword("if") {
        json!({"if": {KEYWORD: true}, "then": reference, "else": false})
    } else {
        json!({"anyOf": [{"not": {KEYWORD: true}}, reference]})
    }
}

/// The failure behind a guard. In a draft without `if`, the library blames the guard's own `anyOf`.
pub(super) fn unguarded<'e, 'v>(mut error: &'e ValidationError<'v>) -> &'e ValidationError<'v> {
    while let ValidationErrorKind::AnyOf { context } = error.kind()
        && let [guard, behind] = &context[..]
        && let (Some(guard), Some(cause)) = (guard.first(), behind.first())
        && matches!(guard.kind(), ValidationErrorKind::Not { schema } if schema.get(KEYWORD).is_some())
    {
        error = cause;
    }
    error
}

/// What is not a schema has no meter.
fn check_target(target: &str) -> Result<(), Objection> {
    let pointer = percent_decode_str(target.split_once('#').unwrap_or_default().1).decode_utf8_lossy();
    match pointer.split('/').skip(1).fold(Role::Schema, Role::under) {
        Role::Schema => Ok(()),
        _ => Err(Objection::new(ErrorKind::Unsupported, "has an outputSchema whose $ref does not lead to a schema")),
    }
}
