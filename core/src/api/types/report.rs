//! What `probe` found.

use super::read::{records, results};
use super::{Implementation, ServerCapabilities};

results! {
    /// Which protocol versions a server supports.
    ProbeReport {
        /// `modern`, `legacy` or `unknown`: what a client will use.
        era: String = "era",
        protocol_version: Option<String> = "protocolVersion",
        /// Newest first.
        supported_versions: Vec<String> = "supportedVersions",
        /// Every version that mcpdual knows or the server lists, newest first.
        versions: Vec<VersionSupport> = "versions",
        /// Whether it refuses requests without its legacy session, if that could be told.
        session_required: Option<bool> = "sessionRequired",
        capabilities: Option<ServerCapabilities> = "capabilities",
        /// Self-reported.
        server_info: Option<Implementation> = "serverInfo",
        instructions: Option<String> = "instructions",
        /// Why the era is unknown.
        error: Option<Failure> = "error",
    }
}

records! {
    /// Whether a server supports one version, and how that is known.
    VersionSupport {
        version: String = "version",
        supported: Option<bool> = "supported",
        /// `listed`, `confirmed`, `refused` or `unknown`.
        evidence: String = "evidence",
        detail: String = "detail",
    }

    /// An error inside a report, whose `json()` has the rest of its fields.
    Failure {
        /// As in [`ErrorKind::as_str`](crate::ErrorKind::as_str).
        kind: String = "kind",
        message: String = "message",
    }
}
