"""The events that the core hands to the user's handlers, and the values that those take and give."""

from __future__ import annotations

from ._declared import AUTH_TOPICS
from ._errors import McpError
from ._types import AuthorizationRequest, Elicitation, InputRequest, Progress, TokenRequest
from ._wire import milliseconds

TYPE_CHECKING = False
if TYPE_CHECKING:
    from collections.abc import Callable
    from typing import Any

    from ._native import RawObject


class AuthFailures:
    """Remembers what a call's authorization handler raised, to make it the cause of the call's error."""

    __slots__ = ("auth_cause",)
    auth_cause: Exception | None

    def answer_for_failure(self, topic: str, raised: Exception) -> object:
        """The answer that reports an authorization handler's failure. Any other is raised, which cancels the call."""
        if topic not in AUTH_TOPICS:
            raise raised
        self.auth_cause = raised
        return {"error": f"{type(raised).__name__}: {raised}"}

    def add_cause(self, error: BaseException) -> None:
        if self.auth_cause is not None and isinstance(error, McpError) and error.kind == "auth":
            error.__cause__ = self.auth_cause


def _token(supplied: object) -> object:
    token, lifetime = supplied if isinstance(supplied, tuple) and len(supplied) == 2 else (supplied, None)
    return {"token": token, "expiresInMs": milliseconds(lifetime)}


# For each topic: the handler's arguments, and the core's answer from what the handler returned.
TOPICS: dict[str, tuple[Callable[[RawObject], tuple[Any, ...]], Callable[[object], object]]] = {
    "progress": (lambda event: (Progress._of(event),), lambda _: None),
    "elicitation": (lambda event: (Elicitation._of(event),), lambda answer: answer),
    "input": (lambda event: (InputRequest._of(event),), lambda value: {"value": value}),
    "token": (lambda event: (TokenRequest._of(event),), _token),
    "authorize": (
        lambda event: (AuthorizationRequest._of(event),),
        lambda redirect: {"redirect": redirect if isinstance(redirect, str) else None},
    ),
    "loadLogin": (lambda event: (event.get("key"),), lambda value: {"value": value}),
    "saveLogin": (lambda event: (event.get("key"), event.get("value")), lambda _: {}),
}
