//! The macros that declare options and named constants. `make generate` carries what they declare into each language.

/// Adds to the description of the API. Without the feature `describe` it is nothing.
macro_rules! describe {
    (|$api:ident| $body:expr) => {
        #[cfg(feature = "describe")]
        inventory::submit! {
            $crate::base::description::Declaration { place: (file!(), line!()), add_to: |$api| $body }
        }
    };
}

/// Declares an enum whose variants have a name in every language.
macro_rules! named_enum {
    ($(#[$attribute:meta])* $name:ident { $($(#[doc = $doc:literal])* $variant:ident = $text:literal,)* }) => {
        $(#[$attribute])*
        #[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
        #[non_exhaustive]
        pub enum $name {
            $($(#[doc = $doc])* $variant,)*
        }

        impl $name {
            /// Each variant with the lines of its documentation.
            #[cfg(feature = "describe")]
            const ALL: &[(Self, &[&str])] = &[$((Self::$variant, &[$($doc),*])),*];

            /// The name that every language uses.
            pub fn as_str(self) -> &'static str {
                match self {
                    $(Self::$variant => $text,)*
                }
            }
        }
    };
}

/// Declares a struct of options. The struct's own fields are those that need no declaration of their own.
///
/// An option has one of two forms:
///
/// - `"maxPages": count => max_pages: usize = 10_000;` gives the field, its default, the reading of its JSON and, with
///   `setters: true`, its setter. The default may be left out.
/// - `"env": variables, read by read_env;` leaves all that to a function and a setter that are written by hand.
///
/// The word after the name is the option's kind, one of those in `codegen/README.md`. In the first form it is also the
/// method of [`Field`](super::fields::Field) that reads it.
macro_rules! options {
    (
        $(#[$attribute:meta])*
        $visibility:vis struct $name:ident {
            $($(#[$own_attribute:meta])* $own:ident: $own_type:ty $(= $own_default:expr)?,)*
        }
        scope: $scope:literal, setters: $has_setters:tt;
        $($section:ident {$(
            $(#[doc = $doc:literal])*
            $(#[cfg(feature = $feature:literal)])?
            $key:literal: $kind:ident $(=> $field:ident: $type:ty $(= $default:expr)?)? $(, read by $reader:path)?;
        )*})*
    ) => {
        $(#[$attribute])*
        $visibility struct $name {
            $($($(pub(crate) $field: $type,)?)*)*
            $($(#[$own_attribute])* pub(crate) $own: $own_type,)*
        }

        impl Default for $name {
            fn default() -> Self {
                Self {
                    $($($($field: $crate::base::declare::default_or_empty!($($default)?),)?)*)*
                    $($own: $crate::base::declare::default_or_empty!($($own_default)?),)*
                }
            }
        }

        impl $name {
            /// The names of its options in JSON.
            pub(crate) const NAMES: &[&str] = &[$($($(#[cfg(feature = $feature)])? $key,)*)*];

            /// Sets one option from its JSON, and returns whether there is such an option.
            pub(crate) fn read_option(&mut self, field: $crate::base::fields::Field) -> $crate::Result<bool> {
                match field.name {
                    $($(
                        $(#[cfg(feature = $feature)])?
                        $key => {
                            $(self.$field = field.$kind()?.into();)?
                            $($reader(self, field)?;)?
                        }
                    )*)*
                    _ => return Ok(false),
                }
                Ok(true)
            }

            $($(
                $(#[cfg(feature = $feature)])?
                $crate::base::declare::setter! { $has_setters [$(#[doc = $doc])*] $kind $($field $(= $default)?)? }
            )*)*
        }

        $crate::base::declare::describe!(|api| {$($(
            api.add_option($scope, stringify!($section), $key, stringify!($kind), &[$($doc),*])
                $($(.set_default::<$type>($default))?)?;
        )*)*});
    };
}

/// A struct of options that is declared with `setters: true`.
pub(crate) trait Setters {
    fn after_setting(&mut self, _option: &str) {}
}

macro_rules! default_or_empty {
    () => {
        Default::default()
    };
    ($default:expr) => {
        $default
    };
}

/// The setter of one option, by its kind.
macro_rules! setter {
    (false $($any:tt)*) => {};
    // The option is read and set by hand.
    (true $docs:tt $kind:ident) => {};
    // In Rust it takes a function.
    (true $docs:tt handler $($any:tt)*) => {};
    (true $docs:tt flag $($rest:tt)*) => { $crate::base::declare::setter!(@ $docs (on: bool) bool, $($rest)*); };
    (true $docs:tt count $($rest:tt)*) => { $crate::base::declare::setter!(@ $docs (limit: usize) usize, $($rest)*); };
    (true $docs:tt bytes $($rest:tt)*) => { $crate::base::declare::setter!(true $docs count $($rest)*); };
    (true $docs:tt duration $($rest:tt)*) => {
        $crate::base::declare::setter!(@ $docs (length: std::time::Duration) std::time::Duration, $($rest)*);
    };
    (true $docs:tt text $($rest:tt)*) => {
        $crate::base::declare::setter!(@ $docs (text: impl Into<String>) String, $($rest)*);
    };
    (true $docs:tt url $($rest:tt)*) => {
        $crate::base::declare::setter!(@ $docs (url: impl Into<String>) String, $($rest)*);
    };
    (true $docs:tt path $($rest:tt)*) => {
        $crate::base::declare::setter!(@ $docs (path: impl Into<std::path::PathBuf>) std::path::PathBuf, $($rest)*);
    };
    (@ [$($doc:tt)*] ($value:ident: $given:ty) $owned:ty, $field:ident $(= $default:expr)?) => {
        $($doc)*
        $(#[doc = concat!("\n\nThe default is `", stringify!($default), "`.")])?
        pub fn $field(mut self, $value: $given) -> Self {
            let $value: $owned = $value.into();
            self.$field = $value.into();
            $crate::base::declare::Setters::after_setting(&mut self, stringify!($field));
            self
        }
    };
}

pub(crate) use {default_or_empty, describe, named_enum, options, setter};
