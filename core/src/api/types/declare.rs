//! The macros that declare types by their names in JSON. `make generate` carries them into each language.

/// Declares structs that are part of a result.
///
/// A field is `name: Type = "name in JSON"`. Where the JSON is more exact than the Rust type, `as` gives its type for
/// the other languages: `as Option<_>` if it may be absent, `as Nullable<_>` if it may be null, `as Schema`, `as Any`,
/// or the name of a choice. Members that have no Rust field follow the struct, in `+ { "name": Type, }`.
macro_rules! records {
    ($($(#[doc = $doc:literal])* $name:ident {
        $($(#[doc = $field_doc:literal])* $field:ident: $type:ty = $key:literal $(as $json_type:ty)?,)*
    } $(+ { $($others:tt)* })?)*) => {
        $crate::api::types::declare::described_types! {$(
            $(#[doc = $doc])*
            Record $name { $($(#[doc = $field_doc])* $key: $type $(as $json_type)?,)* $($($others)*)? }
        )*}
        $(
        $(#[doc = $doc])*
        #[derive(Clone, Debug, PartialEq)]
        #[non_exhaustive]
        pub struct $name {
            $($(#[doc = $field_doc])* #[doc = concat!("\n\n`", $key, "` on the wire.")] pub $field: $type,)*
        }

        impl $crate::api::types::read::Record for $name {
            fn of_members(members: &$crate::base::json::Members) -> Self {
                Self { $($field: $crate::api::types::read::Field::of(members.get($key)),)* }
            }
        }

        impl $crate::api::types::read::Field for $name {
            fn of(text: Option<&str>) -> Self {
                $crate::api::types::read::Record::of_members(&text.map($crate::base::json::Members::of).unwrap_or_default())
            }
        }
    )*};
}

/// Like `records`, for structs that keep the JSON that they were read from.
macro_rules! results {
    ($($(#[doc = $doc:literal])* $name:ident {
        $($(#[doc = $field_doc:literal])* $field:ident: $type:ty = $key:literal $(as $json_type:ty)?,)*
    } $(+ { $($others:tt)* })?)*) => {
        $crate::api::types::declare::described_types! {$(
            $(#[doc = $doc])*
            Result $name { $($(#[doc = $field_doc])* $key: $type $(as $json_type)?,)* $($($others)*)? }
        )*}
        $(
        $(#[doc = $doc])*
        #[derive(Clone)]
        pub struct $name {
            $($(#[doc = $field_doc])* #[doc = concat!("\n\n`", $key, "` on the wire.")] pub $field: $type,)*
            json: $crate::base::json::JsonObject,
        }

        impl $name {
            /// Every field in its wire name, those that this type does not know included.
            pub fn json(&self) -> &$crate::base::json::JsonObject {
                &self.json
            }
        }

        impl From<$crate::base::json::JsonObject> for $name {
            fn from(json: $crate::base::json::JsonObject) -> Self {
                Self { $($field: $crate::api::types::read::Field::in_result(&json, $key),)* json }
            }
        }

        impl $crate::api::Outcome for $name {
            fn read(result: $crate::base::json::JsonObject, _: &$crate::backend::Backend) -> Self {
                result.into()
            }
        }

        impl std::fmt::Debug for $name {
            fn fmt(&self, f: &mut std::fmt::Formatter<'_>) -> std::fmt::Result {
                f.debug_tuple(stringify!($name)).field(&self.json).finish()
            }
        }
    )*};
}

/// Describes objects to the other languages, and declares nothing in Rust.
macro_rules! described_types {
    ($($(#[doc = $doc:literal])* $form:ident $name:ident $members:tt)*) => {
        $crate::base::declare::describe!(|api| {$(
            let fields = $crate::api::types::declare::described_members!$members;
            api.add_type(stringify!($name), &[$($doc),*], $crate::base::description::Form::$form { fields });
        )*});
    };
}

#[cfg(feature = "describe")]
macro_rules! described_members {
    ($($(#[doc = $doc:literal])* $key:literal: $type:ty $(as $json_type:ty)?,)*) => {
        vec![$(
            $crate::base::description::Member::new($key, &[stringify!($type) $(, stringify!($json_type))?], &[$($doc),*])
        ),*]
    };
}

/// Names the strings that a field can hold, for the other languages. In Rust it is a `String`, so that any value fits.
macro_rules! choices {
    ($($(#[doc = $doc:literal])* $name:ident = $values:tt;)*) => {
        $crate::base::declare::describe!(|api| {$(
            api.add_type(stringify!($name), &[$($doc),*], $crate::base::description::Form::Choice { values: &$values });
        )*});
    };
}

#[cfg(feature = "describe")]
pub(crate) use described_members;
pub(crate) use {choices, described_types, records, results};
