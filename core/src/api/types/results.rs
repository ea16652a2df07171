//! What each operation returns.

use std::collections::BTreeMap;

use serde::Deserialize;

use super::declare::{choices, records, results};
use super::read::Field;
use super::*;
use crate::base::error::Result;
use crate::base::json::{self, Json, Members};
use crate::wire::meta;

results! {
    /// What a server says of itself. A legacy server's is built from its answer to `initialize`.
    DiscoverResult {
        /// The protocol versions that it speaks.
        supported_versions: Vec<String> = "supportedVersions",
        /// What it can do.
        capabilities: ServerCapabilities = "capabilities",
        /// Its advice to a model.
        instructions: Option<String> = "instructions",
        /// How long this stays fresh, in milliseconds.
        ttl_ms: u64 = "ttlMs",
        /// `public` or `private`.
        cache_scope: String = "cacheScope" as CacheScope,
        meta: Option<Json> = "_meta",
    }

    /// What a tool returned.
    CallToolResult {
        /// Its blocks.
        content: Vec<Content> = "content",
        /// Whether the tool reports that it failed.
        is_error: bool = "isError" as Option<_>,
        meta: Option<Json> = "_meta",
    } + {
        /// The result as data, in the form of the tool's output schema.
        "structuredContent": Option<Any>,
    }

    /// What a resource holds.
    ReadResourceResult {
        /// Its parts.
        contents: Vec<ResourceContents> = "contents",
        /// How long this stays fresh, in milliseconds.
        ttl_ms: u64 = "ttlMs",
        /// `public` or `private`.
        cache_scope: String = "cacheScope" as CacheScope,
        meta: Option<Json> = "_meta",
    }

    /// A prompt, filled in.
    GetPromptResult {
        /// What it is for.
        description: Option<String> = "description",
        /// Its messages.
        messages: Vec<PromptMessage> = "messages",
        meta: Option<Json> = "_meta",
    }

    /// Suggestions for an argument.
    CompleteResult {
        /// The suggestions.
        completion: Completion = "completion",
        meta: Option<Json> = "_meta",
    }

    /// How far a call has come.
    Progress {
        /// The amount done.
        progress: f64 = "progress",
        /// The amount to do.
        total: Option<f64> = "total",
        /// What is happening.
        message: Option<String> = "message",
    }
}

macro_rules! lists {
    ($($(#[doc = $doc:literal])* $name:ident { $field:ident: $item:ty = $key:literal })*) => {
        results! {$(
            $(#[doc = $doc])*
            $name {
                $field: Vec<$item> = $key,
                /// Where the next page starts. Only a single page has one.
                next_cursor: Option<String> = "nextCursor",
                /// The servers that a group's list lacks, each with its error's message. One that is only late has none.
                left_out: BTreeMap<String, Option<String>> = "leftOut" as Option<_>,
                /// How long this stays fresh, in milliseconds.
                ttl_ms: u64 = "ttlMs",
                /// `public` or `private`.
                cache_scope: String = "cacheScope" as CacheScope,
                meta: Option<Json> = "_meta",
            }
        )*}
    };
}

lists! {
    /// A server's tools.
    ListToolsResult { tools: Tool = "tools" }
    /// A server's resources.
    ListResourcesResult { resources: Resource = "resources" }
    /// A server's resource templates.
    ListResourceTemplatesResult { resource_templates: ResourceTemplate = "resourceTemplates" }
    /// A server's prompts.
    ListPromptsResult { prompts: Prompt = "prompts" }
}

records! {
    /// The values that an argument might take.
    Completion {
        /// The values, best first.
        values: Vec<String> = "values",
        /// How many there are in all.
        total: Option<u64> = "total",
        /// Whether some were left out.
        has_more: bool = "hasMore" as Option<_>,
    }
}

choices! {
    /// Whether a cached result may be shared between users.
    CacheScope = ["public", "private"];
}

impl DiscoverResult {
    /// The server's name and version, as it reports them itself.
    pub fn server_info(&self) -> Option<Implementation> {
        Field::of(Members::of(self.json.get("_meta")?).get(meta::SERVER_INFO))
    }
}

impl CallToolResult {
    /// The blocks of text, a line apart.
    pub fn text(&self) -> String {
        self.content.iter().filter_map(Content::as_text).collect::<Vec<_>>().join("\n")
    }

    /// Parses `structuredContent`, if there is any, into a `serde_json::Value` or a type of your own.
    pub fn structured_content<'a, T: Deserialize<'a>>(&'a self) -> Result<Option<T>> {
        self.json.get("structuredContent").map(json::parse).transpose()
    }
}
