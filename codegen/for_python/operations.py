"""Writes `_async_operations.py`: a method for each of the core's operations."""

from typing import Any

from common import Api, Entry, snake_case

from .docstrings import docstring
from .models import BUILT_IN, annotation

# Their Python arguments differ from the core's parameters, so `_async.py` has them.
WRITTEN_BY_HAND = {"complete", "status"}


def module(api: Api) -> str:
    operations = [operation for operation in api["operations"] if operation["name"] not in WRITTEN_BY_HAND]
    results = {operation["result"] for operation in operations if "subscribes" not in operation["traits"]}
    imported = sorted(annotation(api, result) for result in results - BUILT_IN.keys())

    def methods(*owners: str) -> str:
        return "\n".join(method(api, operation) for operation in operations if operation["on"] == list(owners))

    return f'''"""The operations of the asyncio classes."""

from __future__ import annotations

from ._async_calls import AsyncCalls, AsyncSubscription
from ._base import round_or
from ._native import RawObject
from ._types import InputRequired, {", ".join(imported)}

TYPE_CHECKING = False
if not TYPE_CHECKING:
    from ._base import overload
if TYPE_CHECKING:
    from collections.abc import Mapping, Sequence
    from typing import Any, Literal, overload

    from typing_extensions import Unpack

    from .options import Arguments, CallOptions, ListOptions, RoundOptions


class AsyncOperations(AsyncCalls):
    """What a client and a group can both do."""

{methods("Client", "Group")}

class AsyncClientOperations(AsyncOperations):
    """What only a client can do."""

{methods("Client")}

class AsyncGroupOperations(AsyncOperations):
    """What only a group can do."""

{methods("Group")}
'''


def argument_type(api: Api, used: Any) -> str:
    if used == "object":
        return "Arguments"
    return annotation(api, used).replace("dict[", "Mapping[").replace("list[", "Sequence[")


def wire_object(members: list[Entry]) -> str:
    return "{" + ", ".join(f"{member['name']!r}: {snake_case(member['name'])}" for member in members) + "}"


def method(api: Api, operation: Entry) -> str:
    name, params, traits = snake_case(operation["name"]), operation["params"], operation["traits"]
    notes = [f"`{snake_case(param['name'])}`: {param['doc']}" for param in params if param["doc"]]
    doc = docstring("\n\n".join([operation["doc"], *notes]), depth=2)
    if "subscribes" in traits:
        return subscribing_method(api, name, doc)

    arguments = "self"
    for param in params:
        arguments += f", {snake_case(param['name'])}: {argument_type(api, param['type'])}"
        arguments += "" if param["presence"] == "required" else " | None = None"
    call = f"await self._run({operation['name']!r}, {wire_object(params)}"
    if operation["result"] == "nothing":
        return f"    async def {name}({arguments}) -> None:\n{doc}        {call})\n"

    def signature(options: str, returned: str) -> str:
        return f"    async def {name}({arguments}, **options: {options}) -> {returned}:"

    result = annotation(api, operation["result"])
    read = "RawObject.to_dict" if operation["result"] == "object" else f"{result}._of"
    if "rounds" in traits:
        return f"""    @overload
{signature("Unpack[CallOptions]", result)} ...
    @overload
{signature("Unpack[RoundOptions]", f"{result} | InputRequired")} ...
{signature("Any", f"{result} | InputRequired")}
{doc}        result = {call}, options)
        return round_or({read}, result)
"""
    options = "Unpack[ListOptions]" if "pages" in traits else "Unpack[CallOptions]"
    return f"{signature(options, result)}\n{doc}        return {read}({call}, options))\n"


def subscribing_method(api: Api, name: str, doc: str) -> str:
    [wanted] = [declared["fields"] for declared in api["types"] if declared["name"] == "Filter"]
    keywords = ""
    for field in wanted:
        default = "False" if field["type"] == "boolean" else "()"
        keywords += f"{snake_case(field['name'])}: {argument_type(api, field['type'])} = {default}, "
    return f"""    def {name}(self, *, {keywords}**options: Unpack[CallOptions]) -> AsyncSubscription:
{doc}        wanted = {wire_object(wanted)}
        return AsyncSubscription(self, wanted, options)
"""
