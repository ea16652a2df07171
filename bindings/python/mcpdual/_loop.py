"""Carries the core's events to the tasks of an event loop, with one wake-up for each batch."""

from __future__ import annotations

import asyncio
import concurrent.futures
import contextlib
import contextvars
import inspect
import itertools
import os
import threading
import weakref
from collections.abc import Callable
from typing import TYPE_CHECKING, Any

from ._errors import is_interruption
from ._native import Handle, Queue, RawObject
from ._topics import TOPICS, AuthFailures

if TYPE_CHECKING:
    from ._wire import Handlers

# Python joins the watching thread at exit, so each of its waits must be short.
_WATCH_MS = 250


class Call(AuthFailures):
    """One running operation, and its events that have not been handled yet."""

    __slots__ = ("asking", "dispatcher", "events", "id", "waiter")

    def __init__(self, dispatcher: Dispatcher, id: int) -> None:
        self.dispatcher, self.id, self.auth_cause = dispatcher, id, None
        # Each is a topic and its JSON. The last has no topic, and the result or the exception.
        self.events: list[tuple[str | None, Any]] = []
        self.waiter: asyncio.Future[None] | None = None
        self.asking: asyncio.Task[None] | None = None

    def post(self, topic: str | None, payload: Any) -> None:
        if self.events and is_interruption(payload):
            self.events.clear()
        self.events.append((topic, payload))
        if self.waiter is not None and not self.waiter.done():
            self.waiter.set_result(None)

    async def outcome(self, handlers: Handlers) -> RawObject:
        """Handles events until the last. If this raises, the call goes on until `cancel`."""
        is_paused = False
        while True:
            if not self.events:
                if is_paused:
                    self.dispatcher.queue.resume_progress(self.id)
                    is_paused = False
                self.waiter = self.dispatcher.loop.create_future()
                await self.waiter
                continue
            topic, payload = self.events.pop(0)
            if topic is None:
                if type(payload) is not RawObject:
                    self.add_cause(payload)
                    raise payload
                if self.asking is not None:
                    self.asking.cancel()
                return payload
            if topic == "progress":
                handled = handlers[topic](*TOPICS[topic][0](payload))
                if handled is not None and inspect.isawaitable(handled):
                    # The loop goes on draining while the handler waits, so more progress would pile up here.
                    if not is_paused:
                        self.dispatcher.queue.pause_progress(self.id)
                        is_paused = True
                    await handled
            else:
                # In a task, so that the call can end while its handler still waits for a person.
                self.asking = asyncio.create_task(self._answer(topic, handlers[topic], payload))
                self.asking.add_done_callback(self._report_failure)

    async def _answer(self, topic: str, handler: Callable[..., Any], question: RawObject) -> None:
        arguments_of, to_answer = TOPICS[topic]
        arguments = arguments_of(question)
        try:
            returned = (
                handler(*arguments) if inspect.iscoroutinefunction(handler) else await _on_a_thread(handler, arguments)
            )
            answer = to_answer(await returned if inspect.isawaitable(returned) else returned)
        except Exception as raised:
            answer = self.answer_for_failure(topic, raised)
        self.dispatcher.queue.answer(self.id, answer)

    def _report_failure(self, asking: asyncio.Task[None]) -> None:
        try:
            asking.result()
        except BaseException as raised:
            self.post(None, raised)

    def cancel(self) -> None:
        if self.asking is not None:
            self.asking.cancel()
        if self.dispatcher.calls.pop(self.id, None) is not None:
            self.dispatcher.queue.cancel(self.id)

    def unclaimed_result(self) -> RawObject | None:
        """The result that arrived just as its task was cancelled."""
        return next((last for topic, last in self.events if topic is None and type(last) is RawObject), None)


def _on_a_thread(handler: Callable[..., Any], arguments: tuple[Any, ...]) -> asyncio.Future[Any]:
    """A plain handler may wait for a person, so it gets a daemon thread: it then blocks neither the loop nor exit."""
    answer: concurrent.futures.Future[Any] = concurrent.futures.Future()

    def work() -> None:
        if answer.set_running_or_notify_cancel():
            try:
                answer.set_result(handler(*arguments))
            except StopIteration as raised:
                # An asyncio future refuses StopIteration as its exception.
                answer.set_exception(RuntimeError(f"the handler raised {raised!r}"))
            except BaseException as raised:
                answer.set_exception(raised)

    threading.Thread(target=contextvars.copy_context().run, args=(work,), name="mcpdual-handler", daemon=True).start()
    return asyncio.wrap_future(answer)


class Dispatcher:
    """The calls of all clients on one loop."""

    def __init__(self, loop: asyncio.AbstractEventLoop) -> None:
        self.loop, self.queue = loop, Queue()
        self.calls: dict[int, Call] = {}
        self._ids = itertools.count()
        self._watcher: concurrent.futures.Executor | None = None
        self._is_watched = False
        if (descriptor := self.queue.descriptor()) is not None:
            with contextlib.suppress(NotImplementedError):
                # A reader keeps the context that it was added in, which must not be the first caller's.
                contextvars.Context().run(loop.add_reader, descriptor, self._drain)
                return
        self._watcher = concurrent.futures.ThreadPoolExecutor(1, "mcpdual-queue")

    def start(self, handle: Handle, operation: str, params: object, options: object) -> Call:
        id = next(self._ids)
        self.queue.start(id, handle, operation, params, options)
        call = self.calls[id] = Call(self, id)
        if self._watcher is not None:
            self._watch()
        return call

    def _drain(self) -> None:
        calls = self.calls
        for id, topic, payload in self.queue.drain():
            call = calls.pop(id, None) if topic is None else calls.get(id)
            if call is not None:
                call.post(topic, payload)
        self.queue.flush_log()

    def _watch(self) -> None:
        """For a loop that cannot watch a descriptor, as on Windows, a thread does the waiting."""
        if not self._is_watched and self.queue.running():
            self._is_watched = True
            self.loop.run_in_executor(self._watcher, self.queue.wait, _WATCH_MS).add_done_callback(self._watched)

    def _watched(self, _: object) -> None:
        self._is_watched = False
        try:
            self._drain()
        finally:
            self._watch()


# By the `id` of the loop. The loop's reader and the clients keep a dispatcher alive. The dispatcher keeps its loop
# alive, so that id cannot be reused while the entry exists.
_dispatchers: weakref.WeakValueDictionary[int, Dispatcher] = weakref.WeakValueDictionary()


def dispatcher_of(loop: asyncio.AbstractEventLoop) -> Dispatcher:
    dispatcher = _dispatchers.get(id(loop))
    if dispatcher is None:
        dispatcher = _dispatchers[id(loop)] = Dispatcher(loop)
    return dispatcher


if hasattr(os, "register_at_fork"):
    os.register_at_fork(after_in_child=_dispatchers.clear)
