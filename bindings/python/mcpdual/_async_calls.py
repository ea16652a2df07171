"""How the asyncio classes run a call and wait for a subscription's events."""

from __future__ import annotations

from asyncio import CancelledError, get_running_loop
from typing import TYPE_CHECKING, Any

from ._base import Base
from ._errors import McpError
from ._loop import Call, Dispatcher, dispatcher_of
from ._types import Notification, SubscriptionFilter

if TYPE_CHECKING:
    from collections.abc import Generator

    from typing_extensions import Self

    from ._native import RawObject
    from ._wire import Handlers, Json
    from .options import CallOptions

_NOT_ASYNCIO = (
    "AsyncClient and AsyncGroup work only under asyncio, and no asyncio loop is running. "
    "Under trio, call the blocking Client or Group through trio.to_thread.run_sync"
)


class AsyncCalls(Base):
    _dispatcher: Dispatcher | None = None

    def _start(self, operation: str, params: Json, options: Any = None) -> tuple[Call, Handlers]:
        try:
            loop = get_running_loop()
        except RuntimeError:
            raise McpError(_NOT_ASYNCIO, "unsupported") from None
        dispatcher = self._dispatcher
        if dispatcher is None or dispatcher.loop is not loop:
            dispatcher = self._dispatcher = dispatcher_of(loop)
        wire, handlers = self._prepare(params, options) if options else (self._declared, self._handlers)
        return dispatcher.start(self._handle, operation, params, wire), handlers

    async def _run(self, operation: str, params: Json, options: Any = None) -> RawObject:
        call, handlers = self._start(operation, params, options)
        try:
            return await call.outcome(handlers)
        except BaseException:
            call.cancel()
            raise


class AsyncSubscription:
    """A server's changes, until it or the client is closed. It opens when it is awaited or entered.

    After a broken stream it reconnects with backoff, and then gives an event that is `missed`.
    """

    acknowledged: SubscriptionFilter
    """Once it is open, what the server agreed to send, which may be less than was asked for."""

    def __init__(self, client: AsyncCalls, wanted: Json, options: CallOptions) -> None:
        self._client = client
        self._unopened: tuple[Json, CallOptions] | None = (wanted, options)
        self._id: int | None = None
        self._is_closed = False
        # Calls for an event whose task was cancelled. `next_event` resumes them first, so that no event is lost.
        self._abandoned: list[Call] = []

    async def _open(self) -> Self:
        if self._unopened is None:
            return self
        request, self._unopened = self._unopened, None
        call, handlers = self._client._start("listen", *request)
        try:
            opened = await call.outcome(handlers)
        except BaseException:
            call.cancel()
            if (unclaimed := call.unclaimed_result()) is not None:
                self._client._handle.unlisten(unclaimed.get("subscription"))
            raise
        self._id, self.acknowledged = opened.get("subscription"), SubscriptionFilter._of(opened.get("notifications"))
        if self._is_closed:
            self._end()
        return self

    async def next_event(self) -> Notification | None:
        """The next event, or None after the last. Cancelling the wait loses no event."""
        if self._is_closed:
            return None
        if self._id is None and (await self._open())._id is None:
            raise McpError("the subscription is not open. Await it, or use it in `async with`, first", "closed")
        client = self._client
        call = self._abandoned.pop(0) if self._abandoned else client._start("nextEvent", {"subscription": self._id})[0]
        try:
            event = await call.outcome(client._handlers)
        except CancelledError:
            self._abandoned.append(call)
            raise
        except BaseException:
            call.cancel()
            raise
        return None if event.get("done") else Notification._of(event)

    async def close(self) -> None:
        """Ends the subscription, and with it the loop of any task that waits on it."""
        self._end()
        while self._abandoned:
            self._abandoned.pop().cancel()

    def _end(self) -> None:
        self._is_closed = True
        if self._id is not None:
            self._client._handle.unlisten(self._id)

    def __await__(self) -> Generator[Any, None, Self]:
        return self._open().__await__()

    def __aiter__(self) -> Self:
        return self

    async def __anext__(self) -> Notification:
        if (event := await self.next_event()) is None:
            raise StopAsyncIteration
        return event

    async def __aenter__(self) -> Self:
        return await self._open()

    async def __aexit__(self, *exception: object) -> None:
        await self.close()

    def __del__(self) -> None:
        self._end()
