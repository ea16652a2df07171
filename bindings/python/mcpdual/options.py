"""The keyword options of clients and calls, as types. Only annotations need this module.

Lengths of time are seconds or a `timedelta`. None leaves an option unset.
"""

from collections.abc import Awaitable, Callable, Mapping, Sequence
from datetime import timedelta
from os import PathLike
from typing import Any, ClassVar, Literal, Protocol, TypeAlias, TypedDict

from ._auth import Auth, AuthorizationRequest, TokenRequest
from ._content import Implementation, PromptReference, ResourceTemplateReference
from ._results import Elicitation, ElicitResult, InputRequest, Progress

Path: TypeAlias = str | PathLike[str]
Target: TypeAlias = str | PathLike[str] | Sequence[Path]
"""A URL, or a program and its arguments."""
Seconds: TypeAlias = float | timedelta
Answer: TypeAlias = ElicitResult | Mapping[str, Any]
Token: TypeAlias = str | tuple[str, Seconds]
"""A bearer token, alone or with how long it may be used."""
Reference: TypeAlias = PromptReference | ResourceTemplateReference | Mapping[str, str]


class _Dataclass(Protocol):
    __dataclass_fields__: ClassVar[dict[str, Any]]


class _PydanticModel(Protocol):
    def model_dump(self) -> Any: ...


Arguments: TypeAlias = Mapping[str, Any] | _Dataclass | _PydanticModel
"""Anything that is sent as a JSON object."""
ErrorKind: TypeAlias = Literal[
    "config",
    "connection",
    "timeout",
    "cancelled",
    "closed",
    "http",
    "auth",
    "protocol",
    "version",
    "limit",
    "unsupported",
    "legacy_session_required",
    "legacy_session_expired",
    "internal",
]


class LoginStore(Protocol):
    """Your own place for one user's logins. Keys hold no secret; values do, and are opaque."""

    def load(self, key: str, /) -> str | Awaitable[str | None] | None:
        """The value under `key`, if there is one."""

    def save(self, key: str, value: str | None, /) -> object:
        """Replaces the value under `key`. None removes it."""


class AuthOptions(TypedDict, total=False):
    """What `Auth` takes: `token` or `token_callback` alone, or any of the others for OAuth."""

    token: str | None
    token_callback: Callable[[TokenRequest], Token | Awaitable[Token]] | None
    """Is asked for a bearer token when there is none, it has expired, or the server refused it."""
    browser: bool | None
    """Opens the system's browser when a login is needed."""
    on_authorize: Callable[[AuthorizationRequest], object] | None
    """Sends the user to a login's URL. If it returns a string, that is the redirect, which is otherwise awaited."""
    redirect_uri: str | None
    """Where the browser returns to: HTTPS, or loopback. The default is a free port on 127.0.0.1."""
    scopes: Sequence[str] | None
    """Scopes to ask for, in place of those that the server lists."""
    grant: Literal["authorization_code", "client_credentials"] | None
    client_id: str | None
    """The id of a client that is already registered with the authorization server."""
    client_secret: str | None
    private_key_file: Path | None
    """A PEM file with that client's key, which signs a JWT in place of a secret."""
    issuer: str | None
    """The only authorization server to use."""
    client_metadata_url: str | None
    """The HTTPS URL of your client ID metadata document."""
    client_name: str | None
    """The name that a consent page shows after dynamic registration."""
    file: Path | None
    """Keeps logins in this file, which processes can share, instead of in memory."""
    store: LoginStore | None


class ClientOptions(TypedDict, total=False):
    """Options that belong to one transport are ignored on the other."""

    protocol_version: str | None
    """`auto`, the default, detects the era. A date pins that version: no probe, and no fallback."""
    legacy_sessions: bool | None
    """Keeps the session that a legacy HTTP server issues, renews it if it is lost, and deletes it on close.

    Off by default, and on for a server from a config file. Protocol 2026-07-28 removed sessions, so modern servers
    ignore this, and it will go away with the legacy edge. Servers that need a GET stream, resumption or
    server-to-client requests will not work even with it on.
    """
    legacy_session_id: str | None
    """Uses a session that the caller owns, which is never deleted or replaced. This turns `legacy_sessions` on.

    Protocol 2026-07-28 removed sessions, so modern servers ignore this, and it will go away with the legacy edge.
    Servers that need a GET stream, resumption or server-to-client requests will not work.
    """
    on_elicitation: Callable[[Elicitation], Answer | Awaitable[Answer]] | None
    """Answers a server's questions with an `ElicitResult` or its dict, and so declares the capability."""
    client_info: Implementation | Mapping[str, str] | None
    """The `name` and `version` that this client reports."""
    extensions: Mapping[str, Any] | None
    """The extensions to declare to modern servers, with their settings."""
    validate_output: bool | None
    """Checks each tool's structured content against its `outputSchema`."""
    allowed_tools: Sequence[str] | None
    """The only tools that can be listed or called."""
    denied_tools: Sequence[str] | None
    """Tools that cannot be listed or called."""

    headers: Mapping[str, str] | None
    auth: Auth | None
    proxy: str | None
    """The URL of a proxy, or the empty string for none. The default is what the proxy variables say."""
    ca_file: Path | None
    client_certificate: Path | None
    client_key: Path | None
    http2: bool | None
    """Uses HTTP/2 where the server's TLS offers it. On by default."""
    max_connections: int | None
    """How many HTTP connections this client's calls may use at once. Further calls wait their turn."""
    idle_timeout: Seconds | None
    """How long an idle HTTP connection is kept for the next call."""

    env: Mapping[str, Path] | None
    """Added to a stdio server's environment."""
    inherit_env: bool | None
    """Gives a stdio server the whole environment, not only the path, home, locale, proxy, CA and system variables."""
    cwd: Path | None

    connect_timeout: Seconds | None
    tcp_timeout: Seconds | None
    timeout: Seconds | None
    """The limit on one call, which progress restarts."""
    max_timeout: Seconds | None
    """The limit on one call however much progress it reports."""
    probe_delay: Seconds | None
    max_message_bytes: int | None
    max_list_bytes: int | None
    max_pages: int | None
    max_input_rounds: int | None
    max_redirects: int | None
    max_restarts: int | None
    cache_bytes: int | None
    """The size of the cache of results that are still fresh by their `ttlMs`. Zero turns it off."""


class ConfigOptions(ClientOptions, total=False):
    """How to read a config file. The client's options are defaults, which a server's entry can replace."""

    config_text: str | None
    """The file's text, in place of its path."""
    workspace_folder: Path | None
    """`${workspaceFolder}`, where relative paths start. The default is the project that the file is in."""
    inputs: Mapping[str, str] | None
    """The value of each `${input:id}`."""


class GroupOptions(ConfigOptions, total=False):
    """What a group takes."""

    wait: Seconds | None
    """How long opening or listing waits for a server. One that takes longer joins the catalogue when it answers.

    By default it is 5 s, but a list gives a server that is still starting 30 s.
    """
    on_input: Callable[[InputRequest], str | Awaitable[str | None] | None] | None
    """Supplies the inputs that `inputs` lacks, once each. If it gives None, the file's default counts."""


class CallOptions(TypedDict, total=False):
    """What any call can take."""

    timeout: Seconds | None
    """Replaces the client's. Progress restarts it, and time spent waiting for a person does not count."""
    max_timeout: Seconds | None
    """Replaces the client's. Progress does not restart it."""
    headers: Mapping[str, str] | None
    """HTTP headers for this call, which then bypasses the cache."""
    meta: Mapping[str, Any] | None
    """The request's own `_meta`. The call then bypasses the cache."""
    trace_context: Mapping[str, str] | None
    """A W3C `traceparent`, and optionally `tracestate` and `baggage`."""
    on_progress: Callable[[Progress], object] | None
    """Asks for progress, and gets it in order and before the result."""
    fresh: bool | None
    """Asks the server even if a cached result is still fresh."""


class ListOptions(CallOptions, total=False):
    """Without either of these, a list has every page."""

    single_page: bool | None
    """Fetches the first page alone."""
    cursor: str | None
    """Fetches only the page at an earlier page's `next_cursor`."""


class Resumption(TypedDict):
    """What `InputRequired.answer` gives."""

    inputRequests: dict[str, Any]
    requestState: str | None
    inputResponses: Mapping[str, Answer]


class RoundOptions(CallOptions, total=False):
    """With either of these, a call may return an `InputRequired`."""

    manual_input: bool | None
    """Returns the server's questions to the caller."""
    resume: Resumption | None
    """Continues a round."""
