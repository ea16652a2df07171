//! What a server offers, and what it says of itself.

use super::content::Annotations;
use super::declare::{choices, records};
use crate::base::json::{Json, JsonObject};

records! {
    /// A tool that can be called.
    Tool {
        name: String = "name",
        title: Option<String> = "title",
        description: Option<String> = "description",
        /// The JSON Schema of its arguments.
        input_schema: Json = "inputSchema" as Schema,
        /// The JSON Schema of its structured content.
        output_schema: Option<Json> = "outputSchema" as Option<Schema>,
        annotations: Option<ToolAnnotations> = "annotations",
        icons: Vec<Icon> = "icons" as Option<_>,
        meta: Option<Json> = "_meta",
    }

    /// What a server claims about a tool. Trust it no more than the server.
    ToolAnnotations {
        title: Option<String> = "title",
        read_only_hint: Option<bool> = "readOnlyHint",
        destructive_hint: Option<bool> = "destructiveHint",
        idempotent_hint: Option<bool> = "idempotentHint",
        open_world_hint: Option<bool> = "openWorldHint",
    }

    /// A resource that can be read.
    Resource {
        uri: String = "uri",
        name: String = "name",
        title: Option<String> = "title",
        description: Option<String> = "description",
        mime_type: Option<String> = "mimeType",
        /// In bytes.
        size: Option<u64> = "size",
        annotations: Option<Annotations> = "annotations",
        icons: Vec<Icon> = "icons" as Option<_>,
        meta: Option<Json> = "_meta",
    }

    /// A family of resources.
    ResourceTemplate {
        /// An RFC 6570 template.
        uri_template: String = "uriTemplate",
        name: String = "name",
        title: Option<String> = "title",
        description: Option<String> = "description",
        mime_type: Option<String> = "mimeType",
        annotations: Option<Annotations> = "annotations",
        icons: Vec<Icon> = "icons" as Option<_>,
        meta: Option<Json> = "_meta",
    }

    /// A prompt that can be filled in.
    Prompt {
        name: String = "name",
        title: Option<String> = "title",
        description: Option<String> = "description",
        arguments: Vec<PromptArgument> = "arguments" as Option<_>,
        icons: Vec<Icon> = "icons" as Option<_>,
        meta: Option<Json> = "_meta",
    }

    /// One of a prompt's arguments.
    PromptArgument {
        name: String = "name",
        title: Option<String> = "title",
        description: Option<String> = "description",
        required: bool = "required" as Option<_>,
    }

    /// An image for a user interface. mcpdual never fetches it.
    Icon {
        src: String = "src",
        mime_type: Option<String> = "mimeType",
        sizes: Vec<String> = "sizes" as Option<_>,
        theme: Option<String> = "theme" as Option<Theme>,
    }

    /// A server's name and version, as it reports them itself.
    Implementation {
        name: String = "name",
        version: String = "version",
        title: Option<String> = "title",
        description: Option<String> = "description",
        website_url: Option<String> = "websiteUrl",
        icons: Vec<Icon> = "icons" as Option<_>,
    }

    /// What a server can do. Each is the settings of that feature, if it has it.
    ServerCapabilities {
        tools: Option<Json> = "tools",
        resources: Option<Json> = "resources",
        prompts: Option<Json> = "prompts",
        completions: Option<Json> = "completions",
        extensions: Option<Json> = "extensions",
        experimental: Option<Json> = "experimental",
    }
}

choices! {
    /// The background that an icon is made for.
    Theme = ["light", "dark"];
}

/// Whose argument to [`complete`](crate::Client::complete).
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
#[non_exhaustive]
pub enum Reference<'a> {
    /// A prompt, by name.
    Prompt(&'a str),
    /// A resource template, by its URI template.
    Resource(&'a str),
}

impl Reference<'_> {
    pub(crate) fn to_json(self) -> JsonObject {
        match self {
            Self::Prompt(name) => JsonObject::new().with("type", "ref/prompt").with("name", name),
            Self::Resource(uri) => JsonObject::new().with("type", "ref/resource").with("uri", uri),
        }
    }
}
