"""`make bench-compare`: finds the cells that are more than a tenth worse in one results.json than in another."""

import argparse
import json
import sys
from collections.abc import Iterator
from pathlib import Path

from .payloads import Json
from .report import figure

TOLERANCE = 1.1
CELL = ("contender", "workload", "era", "transport")


def _by_cell(entries: list[Json]) -> dict[str, Json]:
    return {" ".join(entry[name] for name in CELL): entry for entry in entries}


def worsened(before: Json, after: Json) -> Iterator[str]:
    """Ratios decide, since only they carry between machines. mcpdual's own times show which side has moved."""
    old, new = _by_cell(before["ratios"]), _by_cell(after["ratios"])
    old_times, new_times = _by_cell(before["results"]), _by_cell(after["results"])
    for cell in filter(new.__contains__, old):
        changes = [
            f"{name} {figure(old[cell][name])} to {figure(new[cell][name])}"
            for name in ("ratio", "wall_ratio")
            if new[cell][name] * TOLERANCE < old[cell][name]
        ]
        if changes:
            cpu, wall = (new_times[cell][name] / old_times[cell][name] - 1 for name in ("cpu", "wall"))
            yield f"{cell}: {', '.join(changes)} (mcpdual's CPU {cpu:+.0%}, wall time {wall:+.0%})"


def judge(before: Json, after: Json) -> tuple[bool, str]:
    """Whether `after` holds up, and the report."""
    old, new = _by_cell(before["ratios"]).keys(), _by_cell(after["ratios"]).keys()
    worse = list(worsened(before, after))
    failed = [f"FAILED: {failure.splitlines()[0]}" for failure in after["failures"]]
    summary = (
        f"{len(worse)} of {len(old & new)} cells are more than a tenth worse. {len(old - new)} were not run again."
    )
    return bool(old & new) and not (worse or failed), "\n".join([*worse, *failed, summary])


def main() -> int:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("before", type=Path)
    parser.add_argument("after", type=Path)
    options = parser.parse_args()
    try:
        holds, text = judge(*(json.loads(path.read_text("utf-8")) for path in (options.before, options.after)))
    except (OSError, ValueError, KeyError, TypeError) as error:
        parser.error(f"it needs two results.json files of make bench: {type(error).__name__}: {error}")
    print(text)
    return 0 if holds else 1


if __name__ == "__main__":
    sys.exit(main())
