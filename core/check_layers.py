"""Checks that each module of the core uses only those that `lib.rs` declares below it."""

import re
import sys
from collections.abc import Iterator
from pathlib import Path

DECLARATION = re.compile(r"^(?:pub )?mod (\w+);", re.MULTILINE)
COMMENT = re.compile(r"^\s*//.*", re.MULTILINE)
PATH = re.compile(r"\b(?<!\$)(crate|(?:super::)*super)::(\{[^;]*\}|\w+)")
FOR_TESTS = {"fuzzing", "testing"}


def modules_named(text: str, depth: int) -> Iterator[str]:
    """The names that a file takes from the crate's root. `depth` is how far below the root it lies."""
    for start, rest in PATH.findall(COMMENT.sub("", text.partition("#[cfg(test)]\nmod tests {")[0])):
        if start == "crate" or start.count("super") >= depth:
            yield from re.findall(r"(?:^\{?|,)\s*(\w+)", re.sub(r"::\{[^{}]*\}", "", rest))


def faults(source: Path) -> Iterator[str]:
    order = [name for name in DECLARATION.findall((source / "lib.rs").read_text()) if name not in FOR_TESTS]
    for file in sorted(source.rglob("*.rs")):
        parts = [part for part in file.relative_to(source).with_suffix("").parts if part != "mod"]
        if parts[0] not in order or parts[-1] == "tests":
            continue
        # A name that lib.rs exports would hide its layer, so only constants may come from there.
        allowed = {*order[order.index(parts[0]) :], *FOR_TESTS}
        for name in sorted(set(modules_named(file.read_text(), len(parts))) - allowed):
            if not name.isupper():
                yield f"{file}: uses crate::{name}, which is not a module below {parts[0]}"


if __name__ == "__main__":
    sys.exit("\n".join(faults(Path(sys.argv[1]))) or None)
