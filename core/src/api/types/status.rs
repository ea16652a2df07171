//! How the servers of a group are doing.

use super::Failure;
use super::read::{records, results};

results! {
    /// A group's servers, in the order of its file.
    GroupStatus {
        servers: Vec<ServerStatus> = "servers",
        /// How many have neither answered nor failed yet.
        connecting: u64 = "connecting",
        /// Grows with each change.
        revision: u64 = "revision",
    }
}

records! {
    /// One server of a group.
    ServerStatus {
        name: String = "name",
        /// `stdio` or `http`, unless its entry is wrong.
        transport: Option<String> = "transport",
        /// `connecting`, `ready`, `failed` or `disabled`.
        state: String = "state",
        era: Option<String> = "era",
        protocol_version: Option<String> = "protocolVersion",
        /// How many it has.
        tools: Option<u64> = "tools",
        /// How long it took to list its tools or to fail, the first time.
        elapsed_ms: Option<u64> = "elapsedMs",
        error: Option<Failure> = "error",
    }
}
