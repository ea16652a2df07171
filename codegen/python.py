"""Writes the generated modules of the Python package."""

import re
from pathlib import Path

PACKAGE = Path(__file__).resolve().parents[1] / "bindings/python/mcpdual"

# What turns `_async.py` into `_blocking.py`, in order.
TO_BLOCKING = [
    (
        r'\A""".*?"""',
        '"""The blocking client and group. Do not edit: `make generate` writes it from `_async.py`."""',
    ),
    (r"\b(async|await) ", ""),
    (r"\bAsync(?=[A-Z])", ""),
    (r"\b_async_calls\b", "_blocking_calls"),
    (r"\bprobe_async\b", "probe"),
    (r"\b__a(enter|exit)__\b", r"__\1__"),
]


def blocking_twin(source: str) -> str:
    for pattern, replacement in TO_BLOCKING:
        source = re.sub(pattern, replacement, source, flags=re.DOTALL)
    return source


(PACKAGE / "_blocking.py").write_text(blocking_twin((PACKAGE / "_async.py").read_text()))
