"""Draws the main workloads as SVG: one panel each, one bar for each contender."""

from collections import Counter
from collections.abc import Iterator, Sequence
from xml.sax.saxutils import escape

from .compare import compare, cost
from .contenders import CONTENDERS, LANGUAGES
from .measure import Result
from .report import figure
from .workloads import ERAS, TARGETS, WORKLOADS

COLOURS = {"mcpdual": "#1a6fd4", "peer": "#9aa3ad", "floor": "#d3d8de"}
PANELS = {"stdio": "stdio", "json": "HTTP", "h2": "HTTP/2"}
MARGIN, LABELS, PANEL, BAR = 16, 160, 250, 110
ROW, GAP, HEADING, TOP = 15, 7, 44, 58
COLUMNS = 3
STYLE = "text{font:11px sans-serif;fill:#24292f}.b{font-weight:bold}.t{font-size:15px}.n{fill:#57606a}"


def _text(x: float, y: float, text: str, style: str = "", anchor: str = "start") -> str:
    return f'<text x="{x:.0f}" y="{y:.0f}" class="{style}" text-anchor="{anchor}">{escape(text)}</text>'


def _duration(seconds: float) -> str:
    return f"{figure(seconds * 1e6)} µs" if seconds < 1e-3 else f"{figure(seconds * 1e3)} ms"


def _shown(results: Sequence[Result]) -> list[Result]:
    """The main cells, each language in the era in which it ran the most."""
    main = [result for result in results if result.cell.primary and result.cell.transport in PANELS]

    counts = Counter((result.contender.group, result.cell.era) for result in main)
    eras = {group: max(ERAS, key=lambda era: counts[group, era]) for group, _ in counts}
    return [result for result in main if result.cell.era == eras[result.contender.group]]


def _rows(results: Sequence[Result]) -> dict[str, float]:
    """How far below a panel's heading each contender's bar stands."""
    names = {result.contender.name for result in results}
    offsets: dict[str, float] = {}
    y = 0
    for group in dict.fromkeys(language.group for language in LANGUAGES.values()):
        members = [each.name for each in CONTENDERS if each.group == group and each.name in names]
        offsets |= {name: y + index * ROW for index, name in enumerate(members)}
        y += len(members) * ROW + (GAP if members else 0)
    return offsets


def _bars(results: Sequence[Result], x: float, y: float, rows: dict[str, float]) -> Iterator[str]:
    ratios = {each.result.contender.name: each.ratio for each in compare(results)}
    for result in results:
        contender = result.contender
        longest = max(cost(other) for other in results if other.contender.group == contender.group)
        width, top = max(1, BAR * cost(result) / longest), y + rows[contender.name]
        colour = COLOURS[contender.role]
        yield f'<rect x="{x:.0f}" y="{top:.0f}" width="{width:.1f}" height="{ROW - 3}" fill="{colour}"/>'
        ratio = f" ({figure(ratios[contender.name])}\N{MULTIPLICATION SIGN})" if contender.name in ratios else ""
        yield _text(x + width + 4, top + 10, _duration(cost(result)) + ratio, "b" if ratio else "n")


def draw(results: Sequence[Result]) -> str:
    results = _shown(results)
    rows = _rows(results)
    titles = {each.name: each.title for each in CONTENDERS}
    panels = [
        (f"{workload.title}, {label}", shown)
        for transport, label in PANELS.items()
        for workload in WORKLOADS
        if workload.name in TARGETS
        and (shown := [r for r in results if (r.cell.workload, r.cell.transport) == (workload, transport)])
    ]
    band = HEADING + max(rows.values(), default=0)
    parts = [
        _text(MARGIN, 26, "Client CPU for one operation, and wall time for process start. Shorter is better.", "b t"),
        _text(MARGIN, 44, "Each language has its own scale. In brackets: the official SDK's cost over mcpdual's.", "n"),
    ]
    for index, (title, shown) in enumerate(panels):
        x, y = MARGIN + LABELS + index % COLUMNS * PANEL, TOP + index // COLUMNS * band + 20
        if index % COLUMNS == 0:
            parts += [_text(x - 8, y + offset + 10, titles[name], anchor="end") for name, offset in rows.items()]
        parts += [_text(x, y - 7, title, "b"), *_bars(shown, x, y, rows)]
    width, height = 2 * MARGIN + LABELS + COLUMNS * PANEL, TOP + -(-len(panels) // COLUMNS) * band + MARGIN
    head = f'<svg xmlns="http://www.w3.org/2000/svg" width="{width}" height="{height:.0f}" role="img">'
    background = '<rect width="100%" height="100%" fill="#fff"/>'
    return "\n".join([head, "<title>Cost by client</title>", f"<style>{STYLE}</style>", background, *parts, "</svg>\n"])
