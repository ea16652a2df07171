//! What a server offers, and what it says of itself.

use super::content::Annotations;
use super::declare::{choices, records};
use crate::base::json::{Json, JsonObject};

records! {
    /// A tool that can be called.
    Tool {
        /// The name that programs use.
        name: String = "name",
        /// The name to show to people.
        title: Option<String> = "title",
        /// What it is for.
        description: Option<String> = "description",
        /// The JSON Schema of its arguments.
        input_schema: Json = "inputSchema" as Schema,
        /// The JSON Schema of its structured content.
        output_schema: Option<Json> = "outputSchema" as Option<Schema>,
        /// What the server claims about it.
        annotations: Option<ToolAnnotations> = "annotations",
        /// Images for a user interface.
        icons: Vec<Icon> = "icons" as Option<_>,
        meta: Option<Json> = "_meta",
    }

    /// What a server claims about a tool. Trust it no more than the server.
    ToolAnnotations {
        /// The name to show to people.
        title: Option<String> = "title",
        /// Whether it changes nothing.
        read_only_hint: Option<bool> = "readOnlyHint",
        /// Whether it may destroy something.
        destructive_hint: Option<bool> = "destructiveHint",
        /// Whether a second call has no further effect.
        idempotent_hint: Option<bool> = "idempotentHint",
        /// Whether it reaches things outside the server.
        open_world_hint: Option<bool> = "openWorldHint",
    }

    /// A resource that can be read.
    Resource {
        /// The URI to read.
        uri: String = "uri",
        /// The name that programs use.
        name: String = "name",
        /// The name to show to people.
        title: Option<String> = "title",
        /// What it is for.
        description: Option<String> = "description",
        /// Its media type.
        mime_type: Option<String> = "mimeType",
        /// In bytes.
        size: Option<u64> = "size",
        /// Hints on how to use or show it.
        annotations: Option<Annotations> = "annotations",
        /// Images for a user interface.
        icons: Vec<Icon> = "icons" as Option<_>,
        meta: Option<Json> = "_meta",
    }

    /// A family of resources.
    ResourceTemplate {
        /// An RFC 6570 template.
        uri_template: String = "uriTemplate",
        /// The name that programs use.
        name: String = "name",
        /// The name to show to people.
        title: Option<String> = "title",
        /// What it is for.
        description: Option<String> = "description",
        /// Its media type.
        mime_type: Option<String> = "mimeType",
        /// Hints on how to use or show it.
        annotations: Option<Annotations> = "annotations",
        /// Images for a user interface.
        icons: Vec<Icon> = "icons" as Option<_>,
        meta: Option<Json> = "_meta",
    }

    /// A prompt that can be filled in.
    Prompt {
        /// The name that programs use.
        name: String = "name",
        /// The name to show to people.
        title: Option<String> = "title",
        /// What it is for.
        description: Option<String> = "description",
        /// What it takes.
        arguments: Vec<PromptArgument> = "arguments" as Option<_>,
        /// Images for a user interface.
        icons: Vec<Icon> = "icons" as Option<_>,
        meta: Option<Json> = "_meta",
    }

    /// One of a prompt's arguments.
    PromptArgument {
        /// The name that programs use.
        name: String = "name",
        /// The name to show to people.
        title: Option<String> = "title",
        /// What it is for.
        description: Option<String> = "description",
        /// Whether it must be given.
        required: bool = "required" as Option<_>,
    }

    /// An image for a user interface. mcpdual never fetches it.
    Icon {
        /// Its URI.
        src: String = "src",
        /// Its media type.
        mime_type: Option<String> = "mimeType",
        /// Its sizes, such as `48x48`.
        sizes: Vec<String> = "sizes" as Option<_>,
        /// `light` or `dark`.
        theme: Option<String> = "theme" as Option<Theme>,
    }

    /// A server's name and version, as it reports them itself.
    Implementation {
        /// The name that programs use.
        name: String = "name",
        /// Its version.
        version: String = "version",
        /// The name to show to people.
        title: Option<String> = "title",
        /// What it is for.
        description: Option<String> = "description",
        /// Its home page.
        website_url: Option<String> = "websiteUrl",
        /// Images for a user interface.
        icons: Vec<Icon> = "icons" as Option<_>,
    }

    /// What a server can do. Each is the settings of that feature, if it has it.
    ServerCapabilities {
        /// Its settings for tools.
        tools: Option<Json> = "tools",
        /// Its settings for resources.
        resources: Option<Json> = "resources",
        /// Its settings for prompts.
        prompts: Option<Json> = "prompts",
        /// Its settings for completions.
        completions: Option<Json> = "completions",
        /// Its settings for extensions.
        extensions: Option<Json> = "extensions",
        /// Its settings for experimental features.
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
