"""What operations return, and what handlers are given."""

from __future__ import annotations

from ._content import (
    ContentBlock,
    Implementation,
    Prompt,
    PromptMessage,
    Resource,
    ResourceContents,
    ResourceTemplate,
    TextContent,
    Tool,
    content_block,
    resource_contents,
)
from ._model import Model, anything, many, mapping, number, one, scalar, strings

TYPE_CHECKING = False
if TYPE_CHECKING:
    from collections.abc import Mapping
    from typing import Any, Literal

    from .options import Answer, Resumption


class _Result(Model):
    meta: dict[str, Any] | None = mapping("_meta")

    @property
    def result_type(self) -> str:
        """`complete`, or `input_required` for an `InputRequired`."""
        return self._data.get("resultType") or "complete"


class _Cacheable(_Result):
    ttl_ms: int = number("ttlMs", 0, whole=True)
    cache_scope: str = scalar("cacheScope", str, "private")


class _Page(_Cacheable):
    next_cursor: str | None = scalar("nextCursor", str)
    left_out: dict[str, str | None] = mapping("leftOut", required=True)
    """The servers that a group's list lacks, each with its error's message, or None if it is late."""


class ServerCapabilities(Model):
    """What a server can do. Each is the settings of that feature, or None if it lacks it."""

    tools: dict[str, Any] | None = mapping("tools")
    resources: dict[str, Any] | None = mapping("resources")
    prompts: dict[str, Any] | None = mapping("prompts")
    completions: dict[str, Any] | None = mapping("completions")
    extensions: dict[str, Any] | None = mapping("extensions")
    experimental: dict[str, Any] | None = mapping("experimental")


class DiscoverResult(_Cacheable):
    """What a server says of itself. A legacy server's is built from its answer to `initialize`."""

    supported_versions: list[str] = strings("supportedVersions")
    capabilities: ServerCapabilities = one("capabilities", ServerCapabilities._of, required=True)
    instructions: str | None = scalar("instructions", str)

    @property
    def server_info(self) -> Implementation | None:
        """The server's name and version, as it reports them itself."""
        info = (self.meta or {}).get("io.modelcontextprotocol/serverInfo")
        return Implementation._of(info) if type(info) is dict else None


class CallToolResult(_Result):
    """What a tool returned. `is_error` is the tool's own report that it failed."""

    content: list[ContentBlock] = many("content", content_block)
    structured_content: Any = anything("structuredContent")
    is_error: bool = scalar("isError", bool, False)

    @property
    def text(self) -> str:
        """The blocks of text, a line apart."""
        return "\n".join([block.text for block in self.content if isinstance(block, TextContent)])


class ListToolsResult(_Page):
    """A server's tools."""

    tools: list[Tool] = many("tools", Tool._of)


class ListResourcesResult(_Page):
    """A server's resources."""

    resources: list[Resource] = many("resources", Resource._of)


class ListResourceTemplatesResult(_Page):
    """A server's resource templates."""

    resource_templates: list[ResourceTemplate] = many("resourceTemplates", ResourceTemplate._of)


class ListPromptsResult(_Page):
    """A server's prompts."""

    prompts: list[Prompt] = many("prompts", Prompt._of)


class ReadResourceResult(_Cacheable):
    """What a resource holds."""

    contents: list[ResourceContents] = many("contents", resource_contents)


class GetPromptResult(_Result):
    """A prompt, filled in."""

    description: str | None = scalar("description", str)
    messages: list[PromptMessage] = many("messages", PromptMessage._of)


class Completion(Model):
    """The values that an argument might take."""

    values: list[str] = strings("values")
    total: int | None = number("total", whole=True)
    has_more: bool = scalar("hasMore", bool, False)


class CompleteResult(_Result):
    """Suggestions for an argument."""

    completion: Completion = one("completion", Completion._of, required=True)


class Progress(Model):
    """How far a call has come."""

    progress: float = number("progress", 0)
    total: float | None = number("total")
    message: str | None = scalar("message", str)


class Elicitation(Model):
    """A server's question for the user: a form with a schema, or a page to visit.

    Show the user all of a `url`, and open it only with their consent.
    """

    mode: Literal["form", "url"] = scalar("mode", str, "form")
    message: str = scalar("message", str, "")
    requested_schema: dict[str, Any] | None = mapping("requestedSchema")
    url: str | None = scalar("url", str)


class ElicitResult(Model):
    """The user's answer to an `Elicitation`. The schema's defaults fill any gaps in an accepted form's `content`."""

    action: Literal["accept", "decline", "cancel"] = scalar("action", str)
    content: dict[str, Any] | None = mapping("content")

    def __init__(
        self, action: Literal["accept", "decline", "cancel"], content: Mapping[str, Any] | None = None
    ) -> None:
        super().__init__(action=action, content=content)


class InputRequired(_Result):
    """A round that waits for input. To continue in another process, store `to_json()` and use `from_json`."""

    input_requests: dict[str, Any] = mapping("inputRequests", required=True)
    request_state: str | None = scalar("requestState", str)

    @property
    def requests(self) -> dict[str, Elicitation]:
        """Each question, by the key that its answer must have."""
        return {key: Elicitation._of(request["params"]) for key, request in self.input_requests.items()}

    def answer(self, answers: Mapping[str, Answer]) -> Resumption:
        """What to pass as `resume`, to the same method with the same arguments, on this client or another."""
        state = self._data.get("requestState")
        return {"inputRequests": self.input_requests, "requestState": state, "inputResponses": answers}


class InputRequest(Model):
    """A config file's `${input:id}`, which needs a value. `password` says to hide what is typed."""

    id: str = scalar("id", str, "")
    description: str | None = scalar("description", str)
    password: bool = scalar("password", bool, False)


class SubscriptionFilter(Model):
    """The notifications that a server agreed to send."""

    tools_list_changed: bool = scalar("toolsListChanged", bool, False)
    prompts_list_changed: bool = scalar("promptsListChanged", bool, False)
    resources_list_changed: bool = scalar("resourcesListChanged", bool, False)
    resource_subscriptions: list[str] = strings("resourceSubscriptions")


class Notification(Model):
    """One event of a subscription.

    If it is `missed`, the stream broke or the queue overflowed: fetch again whatever you follow.
    """

    method: str = scalar("method", str, "")
    params: dict[str, Any] = mapping("params", required=True)
    missed: bool = scalar("missed", bool, False)
