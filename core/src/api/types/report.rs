//! What `probe` found.

use super::declare::{choices, records, results};
use super::{Implementation, ServerCapabilities};

results! {
    /// Which protocol versions a server supports.
    ProbeReport {
        /// `modern`, `legacy` or `unknown`: what a client will use.
        era: String = "era" as DetectedEra,
        /// The version that a client will use.
        protocol_version: Option<String> = "protocolVersion" as Nullable<_>,
        /// Newest first.
        supported_versions: Vec<String> = "supportedVersions",
        /// Every version that mcpdual knows or the server lists, newest first.
        versions: Vec<VersionSupport> = "versions",
        /// Whether it refuses requests without its legacy session, if that could be told.
        session_required: Option<bool> = "sessionRequired" as Nullable<_>,
        /// What it can do.
        capabilities: Option<ServerCapabilities> = "capabilities" as Nullable<_>,
        /// Self-reported.
        server_info: Option<Implementation> = "serverInfo" as Nullable<_>,
        /// Its advice to a model.
        instructions: Option<String> = "instructions" as Nullable<_>,
        /// Why the era is unknown.
        error: Option<Failure> = "error" as Nullable<_>,
    } + {
        /// Always true: nothing vouches for a server's name and version.
        "serverInfoSelfReported": bool,
    }
}

choices! {
    /// Whether a server speaks 2026-07-28 or later, or an earlier revision.
    Era = ["modern", "legacy"];
    /// A server's era, as far as a probe could tell.
    DetectedEra = ["modern", "legacy", "unknown"];
    /// How it is known whether a server supports a version.
    Evidence = ["listed", "confirmed", "refused", "unknown"];
}

records! {
    /// Whether a server supports one version, and how that is known.
    VersionSupport {
        /// The version.
        version: String = "version",
        /// Whether it is supported.
        supported: Option<bool> = "supported" as Nullable<_>,
        /// `listed`, `confirmed`, `refused` or `unknown`.
        evidence: String = "evidence" as Evidence,
        /// The evidence in words.
        detail: String = "detail",
    }

    /// An error as data, inside a report.
    Failure {
        /// The name of its [`ErrorKind`](crate::ErrorKind), which stays the same from release to release.
        kind: String = "kind" as ErrorKind,
        message: String = "message",
    } + {
        /// Whether a tool call or raw request may have run although it failed.
        "outcomeUnknown": bool,
        /// The code of the server's JSON-RPC error.
        "code": Option<i64>,
        /// The data of the server's JSON-RPC error, with secrets masked.
        "data": Option<Any>,
        /// The HTTP status, when it was not a success.
        "status": Option<u64>,
        /// How long the server's `Retry-After` header asks us to wait.
        "retryAfterMs": Option<u64>,
        /// The exit code of a stdio server that ended, or minus the number of the signal that ended it.
        "exitStatus": Option<i64>,
        /// The end of what a stdio server wrote to stderr, with secrets masked.
        "stderr": Option<String>,
    }
}
