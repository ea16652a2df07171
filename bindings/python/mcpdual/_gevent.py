"""Runs a blocking call under gevent, where it must wait on the hub so that other greenlets can run.

Handlers are called from Python here. Called from Rust, one that switched greenlets would corrupt the thread's state.
"""

from __future__ import annotations

import itertools
import os
import weakref
from typing import TYPE_CHECKING, Any

import gevent.monkey  # type: ignore[import-untyped]
import gevent.queue  # type: ignore[import-untyped]

from ._errors import is_interruption
from ._native import Handle, Queue, RawObject

if TYPE_CHECKING:
    from collections.abc import Callable

_READABLE = 1
_POLL_SECONDS = 0.002


def is_in_use() -> bool:
    """A program may import gevent without running on it."""
    return isinstance(gevent.getcurrent(), gevent.Greenlet) or gevent.monkey.is_module_patched("socket")


class _Dispatcher:
    """Hands the core's events to the greenlets of one hub."""

    def __init__(self, hub: Any) -> None:
        self.queue, self.ids = Queue(), itertools.count()
        self.inboxes: dict[int, Any] = {}
        descriptor = self.queue.descriptor()
        # Windows has no descriptor that the hub could watch.
        self.watcher = hub.loop.timer(0, _POLL_SECONDS) if descriptor is None else hub.loop.io(descriptor, _READABLE)

    def watch(self) -> None:
        if not self.watcher.active:
            self.watcher.start(self._drain)

    def _drain(self) -> None:
        for id, topic, payload in self.queue.drain():
            if (inbox := self.inboxes.get(id)) is not None:
                while is_interruption(payload) and not inbox.empty():
                    inbox.get_nowait()
                inbox.put((topic, payload))
        # An active watcher would keep `gevent.wait()` from returning.
        if not self.queue.running():
            self.watcher.stop()


_dispatchers: weakref.WeakKeyDictionary[Any, _Dispatcher] = weakref.WeakKeyDictionary()


def run(
    handle: Handle, operation: str, params: object, options: object, on_event: Callable[[str, RawObject], object]
) -> RawObject:
    """Does what `Handle.run` does. Killing the greenlet, or a `gevent.Timeout`, cancels the call."""
    hub = gevent.get_hub()
    dispatcher = _dispatchers.get(hub) or _dispatchers.setdefault(hub, _Dispatcher(hub))
    queue, id = dispatcher.queue, next(dispatcher.ids)
    inbox = dispatcher.inboxes[id] = gevent.queue.Queue()
    try:
        queue.start(id, handle, operation, params, options)
        dispatcher.watch()
        while True:
            if inbox.empty():
                queue.resume_progress(id)
            topic, payload = inbox.get()
            queue.flush_log()
            if topic is None:
                if isinstance(payload, RawObject):
                    return payload
                raise payload
            if topic == "progress":
                # The hub goes on draining while the handler waits, so more progress would pile up in the inbox.
                queue.pause_progress(id)
                on_event(topic, payload)
            else:
                queue.answer(id, on_event(topic, payload))
    finally:
        del dispatcher.inboxes[id]
        queue.cancel(id)


def _forget_the_parents_queues() -> None:
    for dispatcher in _dispatchers.values():
        dispatcher.watcher.stop()
    _dispatchers.clear()


if hasattr(os, "register_at_fork"):
    os.register_at_fork(after_in_child=_forget_the_parents_queues)
