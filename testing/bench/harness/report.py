"""A run's results as JSON and as Markdown."""

import json
import math
from collections.abc import Callable, Iterable, Sequence
from dataclasses import asdict, dataclass, field

from .compare import Comparison, compare
from .contenders import CONTENDERS
from .measure import Result
from .scale import ScaleResult
from .workloads import ERAS, TRANSPORTS, WORKLOADS, Cell

BEGIN = "<!-- begin: written by make bench BENCH_ARGS=--publish -->"
END = "<!-- end: written by make bench -->"


@dataclass
class Run:
    conditions: str
    results: list[Result] = field(default_factory=list)
    scale: list[ScaleResult] = field(default_factory=list)
    failures: list[str] = field(default_factory=list)


def figure(value: float) -> str:
    """Three significant digits, or all that stand before the point."""
    decimals = max(0, 2 - math.floor(math.log10(abs(value)))) if value else 0
    return f"{value:,.{min(decimals, 2)}f}"


def _order(cell: Cell) -> tuple[bool, int, int, int]:
    return not cell.primary, WORKLOADS.index(cell.workload), ERAS.index(cell.era), TRANSPORTS.index(cell.transport)


def _table(first_column: str, entries: Iterable[tuple[str, str, str]]) -> str:
    """Takes a row's title, a contender's title and the text for each entry."""
    rows: dict[str, dict[str, str]] = {}
    for row, column, text in entries:
        rows.setdefault(row, {})[column] = text
    columns = [each.title for each in CONTENDERS if any(each.title in row for row in rows.values())]
    lines = [[first_column, "Server", *columns], ["---", "---", *["---:"] * len(columns)]]
    lines += [[title, *(row.get(column, "") for column in columns)] for title, row in rows.items()]
    return "\n".join(f"| {' | '.join(line)} |" for line in lines)


def _cell_table(entries: Iterable[tuple[Result, str]]) -> str:
    ordered = sorted(entries, key=lambda entry: _order(entry[0].cell))
    return _table(
        "Workload", ((f"{r.cell.workload.title} | {r.cell.setting}", r.contender.title, t) for r, t in ordered)
    )


def _ratio(comparison: Comparison) -> str:
    # Rounded down, so that a miss never reads as its target.
    text = figure(math.floor(comparison.ratio * 100) / 100)
    text = f"**{text} ({comparison.target:g})**" if comparison.misses else text
    return f"{text} †" if comparison.slower else text


def _ratios(comparisons: Sequence[Comparison]) -> list[str]:
    misses, slower = sum(each.misses for each in comparisons), sum(each.slower for each in comparisons)
    return [
        "### The official SDK's CPU divided by mcpdual's",
        "Process start and the call after a pause are compared by wall time. "
        f"A bold figure misses the target in its brackets ({misses} of {len(comparisons)}). "
        f"A † marks a wall time worse than the SDK's ({slower}).",
        _cell_table((each.result, _ratio(each)) for each in comparisons),
    ]


def _scale(results: Sequence[ScaleResult]) -> list[str]:
    def entry(result: ScaleResult) -> tuple[str, str, str]:
        finding, value = result.finding, figure(result.finding.value)
        row = f"{finding.title}, at most {finding.limit:g} | {result.setting}"
        return row, result.contender.title, value if finding.holds else f"**{value}**"

    return ["### Scale and memory", "A bold figure is over its limit.", _table("Check", map(entry, results))]


def _notes(results: Sequence[Result]) -> list[str]:
    ran = {result.contender.name for result in results}
    notes = [
        f"- {contender.title} is left out of `{key}`: {reason}."
        for contender in CONTENDERS
        for key, reason in contender.cannot.items()
        if reason and contender.name in ran
    ]
    if dropped := dict.fromkeys(result.contender.title for result in results if result.reconnected):
        notes.append(f"- These needed a new connection after a pause: {'; '.join(dropped)}.")
    return ["\n".join(notes)] if notes else []


MEASURES: dict[str, Callable[[Result], float]] = {
    "Client CPU for one operation, in µs": lambda result: result.median.cpu * 1e6,
    "Wall time for one operation, in µs": lambda result: result.median.wall * 1e6,
    "Peak memory of the process, in MB": lambda result: result.median.memory / 1e6,
}


def _summary(run: Run) -> list[str]:
    comparisons = compare(run.results)
    return [run.conditions, *_notes(run.results), *(_ratios(comparisons) if comparisons else [])]


def markdown(run: Run) -> str:
    parts = _summary(run)
    if run.scale:
        parts += _scale(run.scale)
    for title, read in MEASURES.items() if run.results else ():
        parts += [f"### {title}", _cell_table((result, figure(read(result))) for result in run.results)]
    if run.failures:
        parts += ["### Failures", "\n".join(f"- {failure.splitlines()[0].rstrip(':')}" for failure in run.failures)]
    return "\n\n".join(parts) + "\n"


def as_json(run: Run) -> str:
    def key(result: Result) -> dict[str, str]:
        cell = result.cell
        return dict(
            contender=result.contender.name, workload=cell.workload.name, era=cell.era, transport=cell.transport
        )

    document = {
        "conditions": run.conditions,
        "results": [
            {**key(r), **asdict(r.median), "reconnected": r.reconnected, "samples": [asdict(s) for s in r.samples]}
            for r in run.results
        ],
        "ratios": [
            {**key(each.result), "ratio": each.ratio, "target": each.target, "wall_ratio": each.wall_ratio}
            for each in compare(run.results)
        ],
        "scale": [{"contender": r.contender.name, "setting": r.setting, **asdict(r.finding)} for r in run.scale],
        "failures": run.failures,
    }
    return json.dumps(document, indent=1) + "\n"


def split_page(page: str) -> tuple[str, str]:
    """What stands before and after the region that a run rewrites, its marks included."""
    before, begin, rest = page.partition(BEGIN)
    _, end, after = rest.partition(END)
    if not (begin and end):
        raise ValueError(f"it needs the line {BEGIN} and, after that, the line {END}")
    return before + begin, end + after


def publish(page: str, run: Run) -> str:
    """The page with this run's ratios and chart. The raw tables stay in results.md."""
    before, after = split_page(page)
    return "\n\n".join([before, *_summary(run), "![Cost by client](performance.svg)", after])
