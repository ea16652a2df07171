"""What the extension module needs from Python."""

from __future__ import annotations

import os
import sys

from . import _native
from ._errors import error_from
from ._model import Model


def _plain(value: object) -> object:
    from collections.abc import Mapping

    if isinstance(value, Model):
        return value.to_dict()
    if isinstance(value, os.PathLike):
        return os.fsdecode(value)
    return dict(value) if isinstance(value, Mapping) else NotImplemented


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
    _native.install(error_from, _plain, _log)
