"""The one error type."""

from __future__ import annotations

TYPE_CHECKING = False
if TYPE_CHECKING:
    from typing import Any

    from ._error_kinds import ErrorKind
    from ._native import RawObject


class McpError(Exception):
    """A failure. Its text names the cause and holds no secret. A tool's own failure is a result instead."""

    __module__ = "mcpdual"

    def __init__(
        self,
        message: str,
        kind: ErrorKind = "internal",
        *,
        code: int | None = None,
        data: Any = None,
        status: int | None = None,
        retry_after: float | None = None,
        exit_status: int | None = None,
        stderr: str | None = None,
        outcome_unknown: bool = False,
    ) -> None:
        super().__init__(message)
        self.message = message
        self.kind: ErrorKind = kind
        """What went wrong, in terms that stay the same from release to release."""
        self.code = code
        """The code of the server's JSON-RPC error."""
        self.data = data
        """The data of the server's JSON-RPC error."""
        self.status = status
        """The HTTP status, when it was not a success."""
        self.retry_after = retry_after
        """How many seconds the server's `Retry-After` header asks for."""
        self.exit_status = exit_status
        """The exit code of a stdio server that ended, or minus the number of the signal that ended it."""
        self.stderr = stderr
        """The end of what a stdio server wrote to stderr."""
        self.outcome_unknown = outcome_unknown
        """Whether a tool call or raw request may have run although it failed."""

    def __repr__(self) -> str:
        return f"McpError({self.message!r}, kind={self.kind!r})"


def error_from(raw: RawObject) -> McpError:
    try:
        data = raw.get("data")
    except McpError:
        # The data cannot be parsed, as when a number is too long. The error itself is still worth raising.
        data = None
    wait = raw.get("retryAfterMs")
    return McpError(
        raw.get("message"),
        raw.get("kind"),
        code=raw.get("code"),
        data=data,
        status=raw.get("status"),
        retry_after=None if wait is None else wait / 1000,
        exit_status=raw.get("exitStatus"),
        stderr=raw.get("stderr"),
        outcome_unknown=raw.get("outcomeUnknown"),
    )


def is_interruption(outcome: object) -> bool:
    """Whether a call was ended on this side, so that it should not wait for a slow handler to take its progress."""
    return isinstance(outcome, McpError) and outcome.kind in ("timeout", "cancelled", "closed")
