"""What a server offers, and what tools, prompts and resources hold."""

from __future__ import annotations

from ._errors import McpError
from ._model import Model, many, mapping, number, one, scalar, strings

TYPE_CHECKING = False
if TYPE_CHECKING:
    from typing import Any, Literal

    from ._model import Data


class Icon(Model):
    """An image for a user interface. mcpdual never fetches it."""

    src: str = scalar("src", str, "")
    mime_type: str | None = scalar("mimeType", str)
    sizes: list[str] = strings("sizes")
    theme: str | None = scalar("theme", str)


class Annotations(Model):
    """Hints on how to use or show something."""

    audience: list[str] = strings("audience")
    priority: float | None = number("priority")
    last_modified: str | None = scalar("lastModified", str)


class _Named(Model):
    name: str = scalar("name", str, "")
    title: str | None = scalar("title", str)
    description: str | None = scalar("description", str)


class _Listed(_Named):
    icons: list[Icon] = many("icons", Icon._of)
    meta: dict[str, Any] | None = mapping("_meta")


class Implementation(_Named):
    """A server's or a client's name and version, as it reports them itself."""

    version: str = scalar("version", str, "")
    website_url: str | None = scalar("websiteUrl", str)
    icons: list[Icon] = many("icons", Icon._of)


class ToolAnnotations(Model):
    """What a server claims about a tool. Trust it no more than the server."""

    title: str | None = scalar("title", str)
    read_only_hint: bool | None = scalar("readOnlyHint", bool)
    destructive_hint: bool | None = scalar("destructiveHint", bool)
    idempotent_hint: bool | None = scalar("idempotentHint", bool)
    open_world_hint: bool | None = scalar("openWorldHint", bool)


class Tool(_Listed):
    """A tool that can be called."""

    input_schema: dict[str, Any] = mapping("inputSchema", required=True)
    output_schema: dict[str, Any] | None = mapping("outputSchema")
    annotations: ToolAnnotations | None = one("annotations", ToolAnnotations._of)


class Resource(_Listed):
    """A resource that can be read."""

    uri: str = scalar("uri", str, "")
    mime_type: str | None = scalar("mimeType", str)
    size: int | None = number("size", whole=True)
    annotations: Annotations | None = one("annotations", Annotations._of)


class ResourceTemplate(_Listed):
    """A family of resources, with an RFC 6570 template for their URIs."""

    uri_template: str = scalar("uriTemplate", str, "")
    mime_type: str | None = scalar("mimeType", str)
    annotations: Annotations | None = one("annotations", Annotations._of)


class PromptArgument(_Named):
    """One of a prompt's arguments."""

    required: bool = scalar("required", bool, False)


class Prompt(_Listed):
    """A prompt that can be filled in."""

    arguments: list[PromptArgument] = many("arguments", PromptArgument._of)


class _Contents(Model):
    uri: str = scalar("uri", str, "")
    mime_type: str | None = scalar("mimeType", str)
    meta: dict[str, Any] | None = mapping("_meta")


class TextResourceContents(_Contents):
    """A resource's text."""

    text: str = scalar("text", str, "")

    def to_bytes(self) -> bytes:
        """The text in UTF-8."""
        return self.text.encode()


class BlobResourceContents(_Contents):
    """A resource's bytes, in base64."""

    blob: str = scalar("blob", str, "")

    def to_bytes(self) -> bytes:
        """The decoded blob."""
        return _decode(self.blob)


ResourceContents = TextResourceContents | BlobResourceContents


def resource_contents(data: Data) -> ResourceContents:
    return (BlobResourceContents if type(data.get("blob")) is str else TextResourceContents)._of(data)


class _Block(Model):
    annotations: Annotations | None = one("annotations", Annotations._of)
    meta: dict[str, Any] | None = mapping("_meta")


class TextContent(_Block, type="text"):
    """A block of text."""

    type: Literal["text"] = scalar("type", str)
    text: str = scalar("text", str, "")


class _Media(_Block):
    mime_type: str = scalar("mimeType", str, "")
    data: str = scalar("data", str, "")

    def to_bytes(self) -> bytes:
        """The decoded data."""
        return _decode(self.data)


class ImageContent(_Media, type="image"):
    """An image, in base64."""

    type: Literal["image"] = scalar("type", str)


class AudioContent(_Media, type="audio"):
    """A sound, in base64."""

    type: Literal["audio"] = scalar("type", str)


class ResourceLink(Resource, type="resource_link"):
    """A block that names a resource."""

    type: Literal["resource_link"] = scalar("type", str)


class EmbeddedResource(_Block, type="resource"):
    """A block that holds a resource."""

    type: Literal["resource"] = scalar("type", str)
    resource: ResourceContents = one("resource", resource_contents, required=True)


class UnknownContent(_Block):
    """A block of a type that this release does not know. `to_dict` gives all of it."""

    # At run time this is the server's own string. Declared as `str`, it would stop `block.type == "text"` narrowing.
    type: Literal["(any other type)"] = scalar("type", str, "")


ContentBlock = TextContent | ImageContent | AudioContent | ResourceLink | EmbeddedResource | UnknownContent

_BLOCKS: dict[str, type[ContentBlock]] = {
    "text": TextContent,
    "image": ImageContent,
    "audio": AudioContent,
    "resource_link": ResourceLink,
    "resource": EmbeddedResource,
}


def content_block(data: Data) -> ContentBlock:
    kind = data.get("type")
    return (_BLOCKS.get(kind, UnknownContent) if type(kind) is str else UnknownContent)._of(data)


class PromptMessage(Model):
    """One message of a prompt, from the `user` or the `assistant`."""

    role: str = scalar("role", str, "")
    content: ContentBlock = one("content", content_block, required=True)


class PromptReference(Model, type="ref/prompt"):
    """The prompt whose argument to `complete`."""

    type: Literal["ref/prompt"] = scalar("type", str)
    name: str = scalar("name", str, "")


class ResourceTemplateReference(Model, type="ref/resource"):
    """The resource template whose argument to `complete`."""

    type: Literal["ref/resource"] = scalar("type", str)
    uri: str = scalar("uri", str, "")


def _decode(text: str) -> bytes:
    import base64

    try:
        return base64.b64decode(text + "=" * (-len(text) % 4), validate=True)
    except ValueError as cause:
        raise McpError(f"the server's base64 is invalid: {cause}", "protocol") from None
