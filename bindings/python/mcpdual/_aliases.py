"""The types of values that callers pass. `mcpdual.options` exports them, and only annotations need this module."""

from collections.abc import Awaitable, Mapping, Sequence
from datetime import timedelta
from os import PathLike
from typing import Any, ClassVar, Protocol, TypeAlias, TypedDict


class _Dataclass(Protocol):
    __dataclass_fields__: ClassVar[dict[str, Any]]


class _PydanticModel(Protocol):
    def model_dump(self) -> Any: ...


Arguments: TypeAlias = Mapping[str, Any] | _Dataclass | _PydanticModel
"""Anything that is sent as a JSON object."""
Path: TypeAlias = str | PathLike[str]
Target: TypeAlias = str | PathLike[str] | Sequence[Path]
"""A URL, or a program and its arguments."""
Seconds: TypeAlias = float | timedelta
Token: TypeAlias = str | tuple[str, Seconds]
"""A bearer token, alone or with how long it may be used."""


class LoginStore(Protocol):
    """Your own place for one user's logins. The keys hold no secret. The values do, and their form is private."""

    def load(self, key: str, /) -> str | Awaitable[str | None] | None:
        """The value under `key`, if there is one."""

    def save(self, key: str, value: str | None, /) -> object:
        """Replaces the value under `key`. None removes it."""


class Resumption(TypedDict):
    """What `InputRequired.answer` returns."""

    inputRequests: dict[str, Any]
    requestState: str | None
    inputResponses: Mapping[str, object]
