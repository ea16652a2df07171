//! The protocol revisions and their eras.

use std::fmt;

/// The revisions without a handshake, newest first.
pub const MODERN_VERSIONS: &[&str] = &["2026-07-28"];

/// The revisions that open with `initialize`, newest first.
pub const LEGACY_VERSIONS: &[&str] = &["2025-11-25", "2025-06-18", "2025-03-26", "2024-11-05", "2024-10-07"];

/// One of the revisions above.
pub(crate) type Version = &'static str;

/// Which kind of protocol a server speaks.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub enum Era {
    /// 2026-07-28 or later: each request carries its own version.
    Modern,
    /// 2025-11-25 or earlier: the connection opens with `initialize`.
    Legacy,
}

impl Era {
    /// `"modern"` or `"legacy"`.
    pub fn as_str(self) -> &'static str {
        match self {
            Self::Modern => "modern",
            Self::Legacy => "legacy",
        }
    }

    pub(crate) fn versions(self) -> &'static [Version] {
        match self {
            Self::Modern => MODERN_VERSIONS,
            Self::Legacy => LEGACY_VERSIONS,
        }
    }

    pub(crate) fn newest(self) -> Version {
        self.versions()[0]
    }

    /// The newest revision of this era that `listed` names.
    pub(crate) fn newest_of(self, listed: &[impl AsRef<str>]) -> Option<Version> {
        self.versions().iter().copied().find(|ours| listed.iter().any(|theirs| theirs.as_ref() == *ours))
    }
}

impl fmt::Display for Era {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.write_str(self.as_str())
    }
}

pub(crate) fn find(name: &str) -> Option<(Era, Version)> {
    [Era::Modern, Era::Legacy].into_iter().find_map(|era| Some((era, era.newest_of(&[name])?)))
}

/// Every revision, for a message.
pub(crate) fn all() -> String {
    [MODERN_VERSIONS, LEGACY_VERSIONS].concat().join(", ")
}
