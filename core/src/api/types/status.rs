//! How the servers of a group are doing.

use super::Failure;
use super::declare::{choices, records, results};

results! {
    /// A group's servers, in the order of its file.
    GroupStatus {
        /// The servers, in the file's order.
        servers: Vec<ServerStatus> = "servers",
        /// How many have neither answered nor failed yet.
        connecting: u64 = "connecting",
        /// Grows with each change.
        revision: u64 = "revision",
    }
}

choices! {
    /// How a server is reached.
    Transport = ["stdio", "http"];
    /// How one server of a group is doing.
    ServerState = ["connecting", "ready", "failed", "disabled"];
}

records! {
    /// One server of a group.
    ServerStatus {
        /// Its name in the config.
        name: String = "name",
        /// `stdio` or `http`, unless its entry is wrong.
        transport: Option<String> = "transport" as Nullable<Transport>,
        /// `connecting`, `ready`, `failed` or `disabled`.
        state: String = "state" as ServerState,
        era: Option<String> = "era" as Nullable<Era>,
        /// The version in use.
        protocol_version: Option<String> = "protocolVersion" as Nullable<_>,
        /// How many it has.
        tools: Option<u64> = "tools" as Nullable<_>,
        /// How long it took to list its tools or to fail, the first time.
        elapsed_ms: Option<u64> = "elapsedMs" as Nullable<_>,
        /// Why it failed.
        error: Option<Failure> = "error" as Nullable<_>,
    }
}
