//! Text, images and the other things that tools, prompts and resources hold.

use base64::Engine;
use base64::engine::general_purpose::STANDARD_PAD_INDIFFERENT;

use super::Resource;
use super::declare::{choices, records};
use super::read::{Field, Record};
use crate::base::declare::describe;
use crate::base::error::{Error, Result};
use crate::base::json::{Json, JsonObject, Members};

macro_rules! content {
    ($($(#[$doc:meta])* $variant:ident($block:ident) = $value:literal,)*) => {
        /// One block of a tool's result or a prompt's message.
        #[derive(Clone, Debug, PartialEq)]
        #[non_exhaustive]
        pub enum Content {
            $($(#[$doc])* $variant($block),)*
            /// A type that this release does not know.
            Unknown(Json),
        }

        impl Record for Content {
            fn of_members(members: &Members) -> Self {
                match members.str("type").as_deref() {
                    $(Some($value) => Self::$variant(Record::of_members(members)),)*
                    _ => Self::unknown(members),
                }
            }
        }

        describe!(|api| {
            use crate::base::description::{Form, Variant};
            let variants = vec![$(Variant { value: $value, r#type: stringify!($block) }),*];
            let doc = &["One block of a tool's result or a prompt's message. A server may send other types as well."];
            api.add_type("Content", doc, Form::Union { tag: "type", variants })
        });
    };
}

content! {
    /// Text.
    Text(TextContent) = "text",
    /// An image.
    Image(MediaContent) = "image",
    /// A sound.
    Audio(MediaContent) = "audio",
    /// A resource that can be read.
    ResourceLink(Resource) = "resource_link",
    /// A resource with its contents.
    Resource(EmbeddedResource) = "resource",
}

records! {
    /// A block of text.
    TextContent {
        /// The text.
        text: String = "text",
        /// Hints on how to use or show it.
        annotations: Option<Annotations> = "annotations",
        meta: Option<Json> = "_meta",
    }

    /// An image or a sound.
    MediaContent {
        /// In base64.
        data: String = "data",
        /// Its media type.
        mime_type: String = "mimeType",
        /// Hints on how to use or show it.
        annotations: Option<Annotations> = "annotations",
        meta: Option<Json> = "_meta",
    }

    /// A resource inside a result.
    EmbeddedResource {
        /// What the resource holds.
        resource: ResourceContents = "resource",
        /// Hints on how to use or show it.
        annotations: Option<Annotations> = "annotations",
        meta: Option<Json> = "_meta",
    }

    /// What a resource holds: either text or a blob.
    ResourceContents {
        /// The resource's URI.
        uri: String = "uri",
        /// Its media type.
        mime_type: Option<String> = "mimeType",
        /// The text.
        text: Option<String> = "text",
        /// In base64.
        blob: Option<String> = "blob",
        meta: Option<Json> = "_meta",
    }

    /// Hints on how to use or show something.
    Annotations {
        /// Whom it is for: `user`, `assistant` or both.
        audience: Vec<String> = "audience" as Option<Vec<Role>>,
        /// Its importance, from 0 to 1.
        priority: Option<f64> = "priority",
        /// When it last changed, in ISO 8601.
        last_modified: Option<String> = "lastModified",
    }

    /// One message of a prompt.
    PromptMessage {
        /// `user` or `assistant`.
        role: String = "role" as Role,
        /// What it says.
        content: Content = "content",
    }
}

choices! {
    /// Who speaks, or whom something is meant for.
    Role = ["user", "assistant"];
}

impl Content {
    /// The text, if this is a block of text.
    pub fn as_text(&self) -> Option<&str> {
        match self {
            Self::Text(block) => Some(&block.text),
            _ => None,
        }
    }

    fn unknown(members: &Members) -> Self {
        let mut block = JsonObject::new();
        members.iter().for_each(|(key, value)| block.push_raw(&key, value));
        Self::Unknown(Json::trusted(block.as_str()))
    }
}

impl Field for Content {
    fn of(text: Option<&str>) -> Self {
        Self::of_members(&text.map(Members::of).unwrap_or_default())
    }
}

impl MediaContent {
    /// The decoded data.
    pub fn bytes(&self) -> Result<Vec<u8>> {
        decode(&self.data)
    }
}

impl ResourceContents {
    /// The decoded blob, or the text in UTF-8.
    pub fn bytes(&self) -> Result<Vec<u8>> {
        self.blob.as_deref().map_or_else(|| Ok(self.text.clone().unwrap_or_default().into_bytes()), decode)
    }
}

fn decode(base64: &str) -> Result<Vec<u8>> {
    STANDARD_PAD_INDIFFERENT
        .decode(base64)
        .map_err(|cause| Error::protocol(format!("the server's base64 is invalid: {cause}")))
}
