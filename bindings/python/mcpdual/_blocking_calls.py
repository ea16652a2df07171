"""How the blocking classes run a call and wait for a subscription's events."""

from __future__ import annotations

from sys import modules

from ._base import Base
from ._errors import McpError
from ._topics import TOPICS, AuthFailures
from ._types import Notification, SubscriptionFilter

TYPE_CHECKING = False
if TYPE_CHECKING:
    from collections.abc import Callable
    from typing import Any

    from typing_extensions import Self

    from ._native import RawObject
    from ._wire import Handlers, Json
    from .options import CallOptions, Seconds


class _Handling(AuthFailures):
    """Runs one call's handlers."""

    __slots__ = ("handlers",)

    def __init__(self, handlers: Handlers) -> None:
        self.handlers, self.auth_cause = handlers, None

    def __call__(self, topic: str, event: RawObject) -> object:
        handler, (arguments_of, to_answer) = self.handlers[topic], TOPICS[topic]
        try:
            answer = handler(*arguments_of(event))
        except Exception as raised:
            return self.answer_for_failure(topic, raised)
        if hasattr(answer, "__await__") and hasattr(answer, "close"):
            answer.close()
            raise McpError(f"the {topic} handler is asynchronous. Use a plain function, or AsyncClient", "config")
        return to_answer(answer)


def _gevent_runner() -> Callable[..., RawObject] | None:
    from . import _gevent

    return _gevent.run if _gevent.is_in_use() else None


class Calls(Base):
    def _run(self, operation: str, params: Json, options: Any = None) -> RawObject:
        wire, handlers = self._prepare(params, options) if options else (self._declared, self._handlers)
        handling = _Handling(handlers) if handlers else None
        try:
            if "gevent" in modules and (run_on_hub := _gevent_runner()):
                return run_on_hub(self._handle, operation, params, wire, handling)
            return self._handle.run(operation, params, wire, handling)
        except McpError as error:
            if handling is not None:
                handling.add_cause(error)
            raise


class Subscription:
    """A server's changes, until it or the client is closed.

    After a broken stream it reconnects with backoff, and then gives an event that is `missed`.
    """

    _id: int | None = None

    def __init__(self, client: Calls, wanted: Json, options: CallOptions) -> None:
        opened = client._run("listen", wanted, options)
        self._client, self._id = client, opened.get("subscription")
        self.acknowledged = SubscriptionFilter._of(opened.get("notifications"))
        """What the server agreed to send, which may be less than was asked for."""

    def next_event(self, *, timeout: Seconds | None = None) -> Notification | None:
        """The next event, or None after the last. The error `timeout` loses no event."""
        options = None if timeout is None else {"timeout": timeout}
        event = self._client._run("nextEvent", {"subscription": self._id}, options)
        return None if event.get("done") else Notification._of(event)

    def close(self) -> None:
        """Ends the subscription, and with it the loop of any thread that waits on it."""
        if self._id is not None:
            self._client._handle.unlisten(self._id)

    def __iter__(self) -> Self:
        return self

    def __next__(self) -> Notification:
        if (event := self.next_event()) is None:
            raise StopIteration
        return event

    def __enter__(self) -> Self:
        return self

    def __exit__(self, *exception: object) -> None:
        self.close()

    def __del__(self) -> None:
        self.close()
