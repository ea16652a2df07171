"""Turns Python's options into the core's: names in camelCase, and lengths of time in milliseconds."""

from __future__ import annotations

from ._declared import DURATIONS, HANDLER_FLAGS
from ._errors import McpError

TYPE_CHECKING = False
if TYPE_CHECKING:
    from collections.abc import Callable, Mapping
    from typing import Any, TypeAlias

    Json: TypeAlias = dict[str, Any]
    Handlers: TypeAlias = dict[str, Callable[..., Any]]

_LONGEST_MS = 1e18


def milliseconds(length: Any) -> Any:
    """Converts seconds or a `timedelta`. Any other value is passed on, so that the core refuses it by name."""
    seconds = length.total_seconds() if hasattr(length, "total_seconds") else length
    is_number = isinstance(seconds, (int, float)) and not isinstance(seconds, bool)
    return min(seconds * 1000, _LONGEST_MS) if is_number else length


def to_wire(options: Mapping[str, Any], wire_names: Mapping[str, str]) -> Json:
    """An unknown name is passed on as it is, so that the core's error quotes what the caller wrote."""
    wire = {}
    for name, value in options.items():
        # The core would accept `connectTimeout=5`, and read it as 5 ms.
        if not name.islower() or name in HANDLER_FLAGS:
            raise McpError(f'there is no option called "{name}"', "config")
        wire[wire_names.get(name, name)] = milliseconds(value) if name in DURATIONS else value
    return wire


def take_handler(options: Json, name: str, topic: str) -> Handlers:
    handler = options.pop(name, None)
    if handler is None:
        return {}
    if not callable(handler):
        raise McpError(f"the option {name} must be a function", "config")
    return {topic: handler}


def declare_handler(options: Json, name: str, topic: str) -> Handlers:
    """Takes a handler, and leaves in its place the flag that tells the core to ask."""
    handlers = take_handler(options, name, topic)
    if handlers:
        options[name] = True
    return handlers
