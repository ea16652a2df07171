//! Text, images and the other things that tools, prompts and resources hold.

use base64::Engine;
use base64::engine::general_purpose::STANDARD_PAD_INDIFFERENT;

use super::Resource;
use super::read::{Field, Record, records};
use crate::base::error::{Error, Result};
use crate::base::json::{Json, JsonObject, Members};

/// One block of a tool's result or a prompt's message.
#[derive(Clone, Debug, PartialEq)]
#[non_exhaustive]
pub enum Content {
    /// Text.
    Text(TextContent),
    /// An image.
    Image(MediaContent),
    /// A sound.
    Audio(MediaContent),
    /// A resource that can be read.
    ResourceLink(Resource),
    /// A resource with its contents.
    Resource(EmbeddedResource),
    /// A type that this release does not know.
    Unknown(Json),
}

records! {
    /// A block of text.
    TextContent {
        text: String = "text",
        annotations: Option<Annotations> = "annotations",
        meta: Option<Json> = "_meta",
    }

    /// An image or a sound.
    MediaContent {
        /// In base64. [`bytes`](Self::bytes) decodes it.
        data: String = "data",
        mime_type: String = "mimeType",
        annotations: Option<Annotations> = "annotations",
        meta: Option<Json> = "_meta",
    }

    /// A resource inside a result.
    EmbeddedResource {
        resource: ResourceContents = "resource",
        annotations: Option<Annotations> = "annotations",
        meta: Option<Json> = "_meta",
    }

    /// What a resource holds: either text or a blob.
    ResourceContents {
        uri: String = "uri",
        mime_type: Option<String> = "mimeType",
        text: Option<String> = "text",
        /// In base64. [`bytes`](Self::bytes) decodes it.
        blob: Option<String> = "blob",
        meta: Option<Json> = "_meta",
    }

    /// Hints on how to use or show something.
    Annotations {
        audience: Vec<String> = "audience",
        priority: Option<f64> = "priority",
        last_modified: Option<String> = "lastModified",
    }

    /// One message of a prompt.
    PromptMessage {
        /// `user` or `assistant`.
        role: String = "role",
        content: Content = "content",
    }
}

impl Content {
    /// The text, if this is a block of text.
    pub fn as_text(&self) -> Option<&str> {
        match self {
            Self::Text(block) => Some(&block.text),
            _ => None,
        }
    }
}

impl Record for Content {
    fn of_members(members: &Members) -> Self {
        match members.str("type").as_deref() {
            Some("text") => Self::Text(Record::of_members(members)),
            Some("image") => Self::Image(Record::of_members(members)),
            Some("audio") => Self::Audio(Record::of_members(members)),
            Some("resource_link") => Self::ResourceLink(Record::of_members(members)),
            Some("resource") => Self::Resource(Record::of_members(members)),
            _ => {
                let mut block = JsonObject::new();
                members.iter().for_each(|(key, value)| block.push_raw(&key, value));
                Self::Unknown(Json::trusted(block.as_str()))
            }
        }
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
