//! Bounds a validation. A few `$ref`s can ask for 2^60 steps or any depth of stack, and the library has no limit on
//! either, so every subschema gets a keyword of ours that counts.

use std::panic::{AssertUnwindSafe, catch_unwind, resume_unwind};
use std::sync::Arc;
use std::sync::atomic::{AtomicBool, AtomicUsize, Ordering::Relaxed};

use foldhash::HashSet;
use jsonschema::{Keyword, ValidationError, ValidationOptions};
use percent_encoding::percent_decode_str;
use serde_json::{Value, json};

use super::Objection;
use crate::error::ErrorKind;

pub(super) const STACK_BYTES: usize = 32 * 1024 * 1024;
const KEYWORD: &str = "mcpdual-step";
const MOST_PATTERNS: usize = 200;

#[derive(Clone)]
pub(super) struct Meter {
    steps_left: Arc<AtomicUsize>,
    stack_base: usize,
    abandoned: Arc<AtomicBool>,
}

struct Spent;

impl Meter {
    pub fn new(abandoned: Arc<AtomicBool>) -> Self {
        Self { steps_left: Arc::default(), stack_base: stack_position(), abandoned }
    }

    /// For a validator that is built and run within `allow`.
    pub fn options(&self) -> ValidationOptions<'static> {
        let meter = self.clone();
        jsonschema::options().with_keyword(KEYWORD, move |_, _, _| {
            meter.step();
            Ok(Box::new(meter.clone()))
        })
    }

    pub fn allow<T>(&self, steps: usize, work: impl FnOnce() -> T) -> Result<T, Objection> {
        self.steps_left.store(steps, Relaxed);
        catch_unwind(AssertUnwindSafe(work)).map_err(|cause| match cause.is::<Spent>() {
            true => Objection::new(ErrorKind::Limit, "has an outputSchema that takes too much work to check"),
            false => resume_unwind(cause),
        })
    }

    /// Unwinds, because after a plain failure the library goes on to collect the others.
    fn step(&self) {
        let is_too_deep = self.stack_base.abs_diff(stack_position()) > STACK_BYTES / 8;
        if self.steps_left.fetch_sub(1, Relaxed) == 0 || is_too_deep || self.abandoned.load(Relaxed) {
            resume_unwind(Box::new(Spent));
        }
    }
}

fn stack_position() -> usize {
    let marker = 0u8;
    std::ptr::from_ref(std::hint::black_box(&marker)).addr()
}

impl<'i> Keyword<'i> for Meter {
    fn validate(&self, _: &'i Value) -> Result<(), ValidationError<'i>> {
        self.step();
        Ok(())
    }

    fn is_valid(&self, _: &'i Value) -> bool {
        self.step();
        true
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

/// Adds the keyword to every subschema.
pub(super) fn install(schema: &mut Value) -> Result<(), Objection> {
    let mut patterns = HashSet::default();
    visit(schema, Role::Schema, &mut patterns)?;
    match patterns.len() > MOST_PATTERNS {
        true => Err(Objection::new(ErrorKind::Limit, "has an outputSchema with more than 200 patterns")),
        false => Ok(()),
    }
}

fn visit(value: &mut Value, role: Role, patterns: &mut HashSet<String>) -> Result<(), Objection> {
    let members = match value {
        Value::Array(elements) => {
            return elements.iter_mut().try_for_each(|each| visit(each, role.under(""), patterns));
        }
        Value::Object(members) => members,
        _ => return Ok(()),
    };
    for (key, member) in members.iter_mut() {
        match (role, key.as_str(), &*member) {
            (Role::Schema, "pattern", Value::String(pattern)) => patterns.extend([pattern.clone()]),
            (Role::Schema, "patternProperties", Value::Object(named)) => patterns.extend(named.keys().cloned()),
            (Role::Schema, "$ref" | "$dynamicRef" | "$recursiveRef", Value::String(target)) => check_target(target)?,
            _ => {}
        }
        visit(member, role.under(key), patterns)?;
    }
    // The library runs a custom keyword last, but `allOf` before references and alternatives. At its end, it moves
    // nothing that a pointer could name.
    if role == Role::Schema
        && let Value::Array(all) = members.entry("allOf").or_insert_with(|| json!([]))
    {
        all.push(json!({KEYWORD: true}));
    }
    Ok(())
}

/// What is not a schema has no meter.
fn check_target(target: &str) -> Result<(), Objection> {
    let pointer = percent_decode_str(target.split_once('#').unwrap_or_default().1).decode_utf8_lossy();
    match pointer.split('/').skip(1).fold(Role::Schema, Role::under) {
        Role::Schema => Ok(()),
        _ => Err(Objection::new(ErrorKind::Unsupported, "has an outputSchema whose $ref does not lead to a schema")),
    }
}
