"""What blocking and asynchronous clients share: turning Python's arguments into the core's."""

from __future__ import annotations

import os

from ._auth import Auth
from ._declared import AUTH_NAMES, CALL_NAMES, CLIENT_NAMES
from ._errors import McpError
from ._hooks import to_builtin
from ._native import Handle
from ._types import InputRequired
from ._wire import declare_handler, take_handler, to_wire

TYPE_CHECKING = False
if TYPE_CHECKING:
    from collections.abc import Callable
    from typing import Any, Literal, TypeVar

    from typing_extensions import Self, Unpack

    from ._native import RawObject
    from ._wire import Handlers, Json
    from .options import ClientOptions, ConfigOptions, GroupOptions, Path, Target

    T = TypeVar("T")
    Member = TypeVar("Member", bound="ClientBase")


def overload(function: T) -> T:
    """Stands in for `typing.overload`, since importing `typing` takes longer than importing this package."""
    return function


def _target(target: Any) -> Json:
    if isinstance(target, str):
        return {"url": target}
    if isinstance(target, os.PathLike):
        return {"command": target}
    if isinstance(target, list | tuple) and target:
        return {"command": target[0], "args": target[1:]}
    raise McpError("the server must be a URL, or a list of a program and its arguments", "config")


def round_or(read: Callable[[RawObject], T], result: RawObject) -> T | InputRequired:
    return InputRequired._of(result) if result.get("resultType") == "input_required" else read(result)


class Base:
    """A handle, and the handlers that answer its questions."""

    _handle: Handle
    _handlers: Handlers
    _declared: Json | None

    def _open(self, make: Callable[[object], Handle], subject: Json, options: Json) -> None:
        handlers = take_handler(options, "on_elicitation", "elicitation")
        handlers |= declare_handler(options, "on_input", "input")
        if (auth := options.get("auth")) is not None:
            if not isinstance(auth, Auth):
                raise McpError("the option auth must be an mcpdual.Auth", "config")
            options["auth"] = to_wire(auth._options, AUTH_NAMES)
            handlers |= auth._handlers
        self._adopt(make(to_wire(options, CLIENT_NAMES) | subject), handlers)

    def _adopt(self, handle: Handle, handlers: Handlers) -> None:
        self._handle, self._handlers = handle, handlers
        self._declared = {"elicitation": True} if "elicitation" in handlers else None

    def _prepare(self, params: Json, options: Json) -> tuple[Json, Handlers]:
        """Moves `cursor` and `resume` into `params`. Returns the other options for the core, and the handlers."""
        if (cursor := options.pop("cursor", None)) is not None:
            params["cursor"] = cursor
        if (resume := options.pop("resume", None)) is not None:
            if not isinstance(resume, dict) or "inputResponses" not in resume:
                raise McpError("the option resume must be what InputRequired.answer returned", "config")
            # For `request`, the protocol's parameters are nested under `params`.
            if "method" in params:
                params["params"] = {**(to_builtin(params["params"]) or {}), **resume}
            else:
                params |= resume
            options["manual_input"] = True
        progress = take_handler(options, "on_progress", "progress")
        wire = to_wire(options, CALL_NAMES) | (self._declared or {})
        if progress:
            wire["progress"] = True
        return wire, self._handlers | progress


class ClientBase(Base):
    def __init__(self, target: Target, **options: Unpack[ClientOptions]) -> None:
        """Checks the target and the options. Nothing is started or sent until `connect` or the first call.

        `target` is a URL, or a list of a program and its arguments. `mcpdual.options.ClientOptions` has the options.

        `legacy_sessions=True` keeps a legacy server's session, and `legacy_session_id` supplies one. Protocol
        2026-07-28 removed sessions, so both will go away with the legacy edge. Servers that need a GET stream,
        resumption or server-to-client requests will not work even with them.
        """
        self._open(Handle.client, _target(target), dict(options))

    @classmethod
    def from_config(cls, config: Path | None = None, *, server: str, **options: Unpack[ConfigOptions]) -> Self:
        """A client for the one server of that name in a config file."""
        client = cls.__new__(cls)
        client._open(Handle.client, {"config": config, "server": server}, dict(options))
        return client

    def _described(self, key: str) -> Any:
        return self._handle.describe().get(key)

    @property
    def era(self) -> Literal["modern", "legacy"] | None:
        """The server's era, once connected."""
        era: Literal["modern", "legacy"] | None = self._described("era")
        return era

    @property
    def protocol_version(self) -> str | None:
        """The version in use, once connected. It is unknown on a session that the caller supplied, unless pinned."""
        version: str | None = self._described("protocolVersion")
        return version

    @property
    def legacy_session_id(self) -> str | None:
        """The id of the legacy session in use, which is a secret.

        Protocol 2026-07-28 removed sessions, so modern servers have none, and this will go away with the legacy edge.
        Servers that need a GET stream, resumption or server-to-client requests will not work even with a session.
        """
        session: str | None = self._described("legacySessionId")
        return session

    def __repr__(self) -> str:
        return f"<{type(self).__name__} {self._described('target')} {self.protocol_version or self.era or 'new'}>"


class GroupBase(Base):
    def __init__(self, config: Path | None = None, **options: Unpack[GroupOptions]) -> None:
        """Reads a config file. Nothing is started or sent until `connect` or the first call.

        `mcpdual.options.GroupOptions` has the options, which include a client's as defaults for every server.
        """
        self._open(Handle.group, {"config": config}, dict(options))

    def _member(self, kind: type[Member], name: str) -> Member:
        client = kind.__new__(kind)
        client._adopt(self._handle.member(name), self._handlers)
        return client

    @property
    def servers(self) -> list[str]:
        """The servers' names in the file's order, the disabled ones too."""
        names: list[str] = self._handle.describe().get("servers")
        return names

    def __repr__(self) -> str:
        return f"<{type(self).__name__} {self.servers}>"
