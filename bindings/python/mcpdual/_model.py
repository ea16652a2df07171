"""The base of the result types, and the fields that they are declared with."""

from __future__ import annotations

from ._errors import McpError
from ._native import RawObject, dumps

TYPE_CHECKING = False
if TYPE_CHECKING:
    from collections.abc import Callable, Mapping
    from typing import Any, ClassVar, TypeAlias

    from typing_extensions import Self

    Data: TypeAlias = dict[str, Any] | RawObject

_LONGEST_REPR = 2000
_new = object.__new__


class _Field(property):
    wire_name: str


def _field(wire_name: str, read: Callable[[Model], Any]) -> Any:
    # Every field is made on import, and an `__init__` would make that several times slower.
    field = _Field(read)
    field.wire_name = wire_name
    return field


class Model:
    """A read-only view of a JSON object, parsed as it is read. A field of the wrong type counts as absent."""

    _data: Data
    _found_wire_names: ClassVar[dict[str, str]]
    _implied: ClassVar[dict[str, str]] = {}

    def __init_subclass__(cls, **implied: str) -> None:
        """`implied` has the members that every object of this type has, such as a block's `type`."""
        if implied:
            cls._implied = implied

    @classmethod
    def _wire_names(cls) -> dict[str, str]:
        """Each field's name in JSON, by its name in Python. They are found on first use, to keep the import fast."""
        if "_found_wire_names" not in vars(cls):
            members = [member for base in reversed(cls.__mro__) for member in vars(base).items()]
            cls._found_wire_names = {name: value.wire_name for name, value in members if isinstance(value, _Field)}
        return cls._found_wire_names

    def __init__(self, **fields: Any) -> None:
        """Builds one from its fields in their Python names."""
        wire_names = self._wire_names()
        for name in fields.keys() - wire_names.keys():
            raise TypeError(f"{type(self).__name__} has no field called {name!r}")
        given = {wire_names[name]: value for name, value in fields.items() if value is not None}
        self._data = RawObject(dumps(self._implied | given, type(self).__name__))

    @classmethod
    def _of(cls, data: Data) -> Self:
        model = _new(cls)
        model._data = data
        return model

    @classmethod
    def from_dict(cls, data: Mapping[str, Any]) -> Self:
        """The reverse of `to_dict`."""
        return cls.from_json(dumps(data, cls.__name__))

    @classmethod
    def from_json(cls, text: str) -> Self:
        """The reverse of `to_json`."""
        return cls._of(RawObject(text))

    def to_dict(self) -> dict[str, Any]:
        """A new dict of every field in its wire name, those that this type does not know included."""
        data = self._data
        return data.to_dict() if isinstance(data, RawObject) else {key: _copy(value) for key, value in data.items()}

    def to_json(self) -> str:
        """Every field as JSON text. For a whole result, this is the text that the server sent."""
        data = self._data
        return data.to_json() if isinstance(data, RawObject) else dumps(data, type(self).__name__)

    def __eq__(self, other: object) -> bool:
        if not isinstance(other, Model) or type(other) is not type(self):
            return NotImplemented
        return self.to_dict() == other.to_dict()

    def __reduce__(self) -> tuple[Any, ...]:
        if isinstance(self._data, RawObject):
            return type(self).from_json, (self._data.to_json(),)
        return type(self)._of, (self._data,)

    def __repr__(self) -> str:
        shown = []
        for name in self._wire_names():
            try:
                value = getattr(self, name)
            except McpError:
                value = ...
            if value is not None and value != [] and name not in self._implied:
                text = repr(value)
                shown.append(f"{name}={text if len(text) <= _LONGEST_REPR else text[:_LONGEST_REPR] + '...'}")
        return f"{type(self).__name__}({', '.join(shown)})"


def _copy(value: Any) -> Any:
    if type(value) is dict:
        return {key: _copy(item) for key, item in value.items()}
    return [_copy(item) for item in value] if type(value) is list else value


def _cached(key: str, build: Callable[[Data], Any]) -> Any:
    """A field that is built when it is first read, and then cached."""
    slot = f"wire:{key}"

    def read(model: Model) -> Any:
        cache = model.__dict__
        return cache[slot] if slot in cache else cache.setdefault(slot, build(model._data))

    return _field(key, read)


def scalar(key: str, kind: type, default: object = None) -> Any:
    def read(model: Model) -> Any:
        value = model._data.get(key)
        return value if type(value) is kind else default

    return _field(key, read)


def number(key: str, default: float | None = None, *, whole: bool = False) -> Any:
    def read(model: Model) -> Any:
        value = model._data.get(key)
        if type(value) is float and whole:
            return int(value) if value.is_integer() else default
        return value if type(value) in (int, float) else default

    return _field(key, read)


def anything(key: str) -> Any:
    return _cached(key, lambda data: data.get(key))


def mapping(key: str, *, required: bool = False) -> Any:
    slot = f"wire:{key}"

    def read(model: Model) -> Any:
        data = model._data
        # A model inside a list is a parsed dict already, so its value needs no caching.
        if type(data) is dict and type(value := data.get(key)) is dict:
            return value
        if slot in (cache := model.__dict__):
            return cache[slot]
        value = data.get(key)
        return cache.setdefault(slot, value if type(value) is dict else {} if required else None)

    return _field(key, read)


def strings(key: str) -> Any:
    def build(data: Data) -> list[str]:
        items = data.get(key)
        return [item for item in items if type(item) is str] if type(items) is list else []

    return _cached(key, build)


def one(key: str, make: Callable[[Data], Model], *, required: bool = False) -> Any:
    def build(data: Data) -> Model | None:
        item = data.get(key)
        return make(item) if type(item) is dict else make({}) if required else None

    return _cached(key, build)


def many(key: str, make: Callable[[Data], Model]) -> Any:
    def build(data: Data) -> list[Model]:
        try:
            items = data.get(key)
        except McpError:
            # Some item cannot be parsed, as when a number is too long. Leave each as text, so the others can be read.
            assert isinstance(data, RawObject)
            return [make(item) for item in data.objects(key)]
        return [make(item) for item in items if type(item) is dict] if type(items) is list else []

    return _cached(key, build)


def decode_base64(text: str) -> bytes:
    import base64

    try:
        return base64.b64decode(text + "=" * (-len(text) % 4), validate=True)
    except ValueError as cause:
        raise McpError(f"the server's base64 is invalid: {cause}", "protocol") from None
