"""What mcpdual has found out about servers: a probe's report, and a group's status."""

from __future__ import annotations

from ._content import Implementation
from ._model import Model, many, number, one, scalar, strings
from ._results import ServerCapabilities

TYPE_CHECKING = False
if TYPE_CHECKING:
    from typing import Literal


class VersionSupport(Model):
    """Whether a server supports one version. The `evidence` is `listed`, `confirmed`, `refused` or `unknown`."""

    version: str = scalar("version", str, "")
    supported: bool | None = scalar("supported", bool)
    evidence: str = scalar("evidence", str, "")
    detail: str = scalar("detail", str, "")


class Failure(Model):
    """An error inside a report, with the `kind` and `message` of an `McpError`."""

    kind: str = scalar("kind", str, "")
    message: str = scalar("message", str, "")


class ProbeReport(Model):
    """Which protocol versions a server supports, newest first. If the `era` is unknown, `error` says why."""

    era: Literal["modern", "legacy", "unknown"] = scalar("era", str, "unknown")
    protocol_version: str | None = scalar("protocolVersion", str)
    supported_versions: list[str] = strings("supportedVersions")
    versions: list[VersionSupport] = many("versions", VersionSupport._of)
    session_required: bool | None = scalar("sessionRequired", bool)
    capabilities: ServerCapabilities | None = one("capabilities", ServerCapabilities._of)
    server_info: Implementation | None = one("serverInfo", Implementation._of)
    instructions: str | None = scalar("instructions", str)
    error: Failure | None = one("error", Failure._of)


class ServerStatus(Model):
    """One server of a group. `tools` counts them, and `elapsed_ms` is how long it first took to list them or fail."""

    name: str = scalar("name", str, "")
    transport: Literal["stdio", "http"] | None = scalar("transport", str)
    state: Literal["connecting", "ready", "failed", "disabled"] = scalar("state", str)
    era: Literal["modern", "legacy"] | None = scalar("era", str)
    protocol_version: str | None = scalar("protocolVersion", str)
    tools: int | None = number("tools", whole=True)
    elapsed_ms: int | None = number("elapsedMs", whole=True)
    error: Failure | None = one("error", Failure._of)


class GroupStatus(Model):
    """A group's servers in the order of its file, and how many of them have neither answered nor failed yet."""

    servers: list[ServerStatus] = many("servers", ServerStatus._of)
    connecting: int = number("connecting", 0, whole=True)
    revision: int = number("revision", 0, whole=True)
