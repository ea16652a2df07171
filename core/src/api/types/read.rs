//! How a type is read from JSON text.

use std::collections::BTreeMap;

use crate::base::json::{self, Json, JsonObject, Members};

/// A value that may be there.
pub(crate) trait Read: Sized {
    fn read(text: &str) -> Option<Self>;

    fn read_each(array: &str) -> Vec<Self> {
        json::elements(array).into_iter().filter_map(Self::read).collect()
    }

    fn read_each_in(result: &JsonObject, key: &str) -> Vec<Self> {
        result.get(key).map(Self::read_each).unwrap_or_default()
    }
}

/// A field of a struct, which has a value even when its member is absent.
pub(crate) trait Field: Sized {
    fn of(text: Option<&str>) -> Self;

    fn in_result(result: &JsonObject, key: &str) -> Self {
        Self::of(result.get(key))
    }
}

/// A value that is read from an object.
pub(crate) trait Record {
    fn of_members(members: &Members) -> Self;
}

impl<T: Record> Read for T {
    fn read(text: &str) -> Option<Self> {
        text.starts_with('{').then(|| Self::of_members(&Members::of(text)))
    }

    fn read_each(array: &str) -> Vec<Self> {
        json::objects(array).map(|members| Self::of_members(&members)).collect()
    }

    fn read_each_in(result: &JsonObject, key: &str) -> Vec<Self> {
        let items = result.items(key);
        let mut records = Vec::with_capacity(items.len());
        records.extend(items.iter().flatten().map(Self::of_members));
        records
    }
}

impl Read for String {
    fn read(text: &str) -> Option<Self> {
        json::unquoted(text).map(Into::into)
    }
}

impl Read for Json {
    fn read(text: &str) -> Option<Self> {
        Some(Self::trusted(text))
    }
}

impl Read for u64 {
    fn read(text: &str) -> Option<Self> {
        text.parse().ok().or_else(|| json::integer(text)?.try_into().ok())
    }
}

impl Read for f64 {
    fn read(text: &str) -> Option<Self> {
        text.parse().ok()
    }
}

impl Read for bool {
    fn read(text: &str) -> Option<Self> {
        text.parse().ok()
    }
}

impl<T: Read> Field for Option<T> {
    fn of(text: Option<&str>) -> Self {
        T::read(text?)
    }
}

impl<T: Read> Field for Vec<T> {
    fn of(text: Option<&str>) -> Self {
        text.map(T::read_each).unwrap_or_default()
    }

    fn in_result(result: &JsonObject, key: &str) -> Self {
        T::read_each_in(result, key)
    }
}

impl<T: Field> Field for BTreeMap<String, T> {
    fn of(text: Option<&str>) -> Self {
        let members = text.map(Members::of).unwrap_or_default();
        members.iter().map(|(name, value)| (name.into(), T::of(Some(value)))).collect()
    }
}

impl Field for Json {
    fn of(text: Option<&str>) -> Self {
        Self::trusted(text.unwrap_or("{}"))
    }
}

macro_rules! default_when_absent {
    ($($type:ty),*) => {$(
        impl Field for $type {
            fn of(text: Option<&str>) -> Self {
                text.and_then(Self::read).unwrap_or_default()
            }
        }
    )*};
}
default_when_absent!(String, u64, f64, bool);
