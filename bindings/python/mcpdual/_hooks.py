"""What the extension module needs from Python."""

from __future__ import annotations

import os
import sys

from ._errors import McpError, error_from
from ._model import Model
from ._native import install as install_hooks

TYPE_CHECKING = False
if TYPE_CHECKING:
    from typing import Any


def _is_instance(value: object, module: str, name: str) -> bool:
    """Checks a type without importing its module. If nobody has imported it, the value cannot be of that type."""
    return isinstance(value, getattr(sys.modules.get(module), name, ()))


def to_builtin(value: Any) -> Any:
    """Converts the outermost level of a value to one of JSON's types. Any other value is returned as it is."""
    from collections.abc import Mapping

    if isinstance(value, Model):
        return value.to_dict()
    if isinstance(value, os.PathLike):
        return os.fsdecode(value)
    if _is_instance(value, "enum", "Enum"):
        return to_builtin(value.value)
    if _is_instance(value, "datetime", "date") or _is_instance(value, "datetime", "time"):
        return value.isoformat()
    if _is_instance(value, "uuid", "UUID"):
        return str(value)
    if _is_instance(value, "pydantic.main", "BaseModel") and hasattr(value, "model_dump"):
        return _dump_pydantic(value)
    if isinstance(value, Mapping):
        return dict(value)
    if hasattr(type(value), "__dataclass_fields__"):
        import dataclasses

        return {field.name: getattr(value, field.name) for field in dataclasses.fields(value)}
    return value


def _dump_pydantic(model: Any) -> Any:
    try:
        # A model's JSON schema, and so a tool's, names the fields by their aliases.
        return model.model_dump(mode="json", by_alias=True)
    except ValueError as cause:
        raise McpError(f"pydantic cannot write the {type(model).__name__} as JSON", "config") from cause


def _log(records: list[tuple[int, str]]) -> None:
    # A program that has not imported `logging` has no handlers, and should not pay for the import.
    if "logging" not in sys.modules:
        return
    import logging

    logger = logging.getLogger("mcpdual")
    if not logger.handlers:
        logger.addHandler(logging.NullHandler())
    for level, text in records:
        logger.log(level, text)


def install() -> None:
    install_hooks(error_from, to_builtin, _log)
