"""An MCP client that reaches any server without being told its protocol era.

Give `Client` or `AsyncClient` a URL or a command. It finds out whether the server is modern (2026-07-28) or needs the
legacy `initialize` handshake, and returns modern types either way. `Group` and `AsyncGroup` offer all the servers of
a config file as one.
"""

from . import _hooks, _native
from ._auth import Auth
from ._blocking import Client, Group, probe
from ._blocking_calls import Subscription
from ._errors import McpError
from ._model import Model

# `make generate` rewrites this import, and `__all__`.
from ._types import (
    Annotations,
    AudioContent,
    AuthorizationRequest,
    BlobResourceContents,
    CallToolResult,
    CompleteResult,
    Completion,
    ContentBlock,
    DiscoverResult,
    Elicitation,
    ElicitResult,
    EmbeddedResource,
    Failure,
    GetPromptResult,
    GroupStatus,
    Icon,
    ImageContent,
    Implementation,
    InputRequest,
    InputRequired,
    ListPromptsResult,
    ListResourcesResult,
    ListResourceTemplatesResult,
    ListToolsResult,
    LoginResult,
    LogoutResult,
    Notification,
    ProbeReport,
    Progress,
    Prompt,
    PromptArgument,
    PromptMessage,
    PromptReference,
    ReadResourceResult,
    Resource,
    ResourceContents,
    ResourceLink,
    ResourceTemplate,
    ResourceTemplateReference,
    ServerCapabilities,
    ServerStatus,
    SubscriptionFilter,
    TextContent,
    TextResourceContents,
    TokenRequest,
    Tool,
    ToolAnnotations,
    UnknownContent,
    VersionSupport,
)

__all__ = [
    "Annotations",
    "AsyncClient",
    "AsyncGroup",
    "AsyncSubscription",
    "AudioContent",
    "Auth",
    "AuthorizationRequest",
    "BlobResourceContents",
    "CallToolResult",
    "Client",
    "CompleteResult",
    "Completion",
    "ContentBlock",
    "DiscoverResult",
    "ElicitResult",
    "Elicitation",
    "EmbeddedResource",
    "Failure",
    "GetPromptResult",
    "Group",
    "GroupStatus",
    "Icon",
    "ImageContent",
    "Implementation",
    "InputRequest",
    "InputRequired",
    "ListPromptsResult",
    "ListResourceTemplatesResult",
    "ListResourcesResult",
    "ListToolsResult",
    "LoginResult",
    "LogoutResult",
    "McpError",
    "Model",
    "Notification",
    "ProbeReport",
    "Progress",
    "Prompt",
    "PromptArgument",
    "PromptMessage",
    "PromptReference",
    "ReadResourceResult",
    "Resource",
    "ResourceContents",
    "ResourceLink",
    "ResourceTemplate",
    "ResourceTemplateReference",
    "ServerCapabilities",
    "ServerStatus",
    "Subscription",
    "SubscriptionFilter",
    "TextContent",
    "TextResourceContents",
    "TokenRequest",
    "Tool",
    "ToolAnnotations",
    "UnknownContent",
    "VersionSupport",
    "probe",
    "probe_async",
]
__version__: str = _native.VERSION

_hooks.install()

# Importing `typing` or `asyncio` takes longer than a short script's calls, so the asyncio classes load on first use.
TYPE_CHECKING = False
if TYPE_CHECKING:
    from ._async import AsyncClient, AsyncGroup, probe_async
    from ._async_calls import AsyncSubscription
else:

    def __getattr__(name: str) -> object:
        if name not in __all__:
            raise AttributeError(f"module {__name__!r} has no attribute {name!r}")
        from . import _async, _async_calls

        return globals().setdefault(name, getattr(_async, name, None) or getattr(_async_calls, name))

    def __dir__() -> list[str]:
        return sorted({*globals(), *__all__})
