"""The command line of `make bench`."""

import argparse
import os
import platform
import re
import resource
import subprocess
import sys
import time
from pathlib import Path

from . import chart, report
from .contenders import CONTENDERS, LANGUAGES
from .measure import Arena, Effort
from .pace import measure_paced
from .plan import Selection
from .process import ALL_CORES, SOURCE
from .report import Run, figure
from .scale import CHECKS, run_check
from .workloads import ERAS, TRANSPORTS, WORKLOADS

FULL = Effort(rounds=5, seconds=0.1, warm_up=1)
QUICK = Effort(rounds=1, seconds=0.05, warm_up=0.1)
PAGE = SOURCE.parent.parent / "docs/performance.md"
FILTERS = {
    "language": list(LANGUAGES),
    "contender": [each.name for each in CONTENDERS],
    "workload": [each.name for each in WORKLOADS] + [each.name for each in CHECKS],
    "era": list(ERAS),
    "transport": list(TRANSPORTS),
}


def parse_arguments() -> argparse.Namespace:
    parser = argparse.ArgumentParser(prog="make bench BENCH_ARGS=...")
    parser.add_argument("--build", type=Path, required=True, help=argparse.SUPPRESS)
    for name, choices in FILTERS.items():
        names = ", ".join(choices)
        parser.add_argument(f"--{name}", nargs="+", choices=choices, default=[], metavar="NAME", help=f"any of {names}")
    parser.add_argument("--quick", action="store_true", help="one short round, barely warmed up: it tests the set-up")
    parser.add_argument("--rounds", type=int, help=f"rounds in each cell (default {FULL.rounds})")
    parser.add_argument("--seconds", type=float, help=f"the length of a round (default {FULL.seconds})")
    parser.add_argument("--warm-up", type=float, metavar="SHARE", help="the share of its usual warm-up that a JIT gets")
    parser.add_argument("--publish", action="store_true", help="rewrite the ratios and chart of docs/performance.md")
    options = parser.parse_args()
    if options.rounds is not None and options.rounds < 1:
        parser.error("--rounds must be at least 1")
    if options.warm_up is not None and not 0 < options.warm_up <= 10:
        parser.error("--warm-up must be above 0 and at most 10")
    if options.publish:
        if options.quick or any(getattr(options, name) for name in FILTERS):
            parser.error("--publish takes a full run: no --quick and no filter")
        try:
            report.split_page(PAGE.read_text("utf-8"))
        except (OSError, ValueError) as error:
            parser.error(f"cannot publish to {PAGE}: {error}")
    return options


def describe(effort: Effort) -> str:
    def version(*command: str) -> str:
        found = re.search(r"\d+(\.\d+)*", subprocess.run(command, capture_output=True, text=True, check=True).stdout)
        return found[0] if found else "of unknown version"

    model = re.search(r"model name\s*: (.*)", Path("/proc/cpuinfo").read_text())
    return (
        f"Measured on {len(ALL_CORES)} cores of {model[1] if model else platform.machine()}, with Rust "
        f"{version('rustc', '--version')}, Python {platform.python_version()}, Node {version('node', '--version')} "
        f"and Java {version('java', '--version')}. Rounds for each median: {effort.rounds}, "
        f"or {effort.other_rounds} outside the main workloads."
        + ("" if effort.warm_up == 1 else f" Node and Java had {effort.warm_up:.0%} of their usual warm-up.")
    )


def measure(build: Path, selection: Selection, effort: Effort) -> Run:
    run, started = Run(describe(effort)), time.monotonic()

    def show(text: str) -> None:
        print(f"{time.monotonic() - started:4.0f} s  {text}", file=sys.stderr)

    def fail(text: str) -> None:
        show(f"FAILED: {text}")
        run.failures.append(text)

    for group in selection.groups():
        with Arena(build, effort, fail) as arena:
            for cell, contenders in selection.cells(group):
                results = arena.measure(cell, contenders)
                run.results += results
                costs = ", ".join(f"{each.contender.name} {figure(each.median.cpu * 1e6)}" for each in results)
                show(f"{cell.workload.name}, {cell.setting}, µs of CPU: {costs}")
    if paced := selection.paced_cells():
        results = measure_paced(build, paced, effort.other_rounds, fail)
        run.results += results
        times = ", ".join(f"{each.contender.name} {figure(each.median.wall * 1e3)}" for each in results)
        show(f"paced, ms of wall time: {times}")
    for check, era, transport, contenders in selection.checks():
        run.scale += run_check(build, check, era, transport, contenders, fail)
        show(f"{check.name}, {era} {transport}")
    return run


def main() -> str | None:
    options = parse_arguments()
    preset = QUICK if options.quick else FULL
    effort = Effort(
        options.rounds or preset.rounds, options.seconds or preset.seconds, options.warm_up or preset.warm_up
    )
    # 1,000 connections need more descriptors than the usual soft limit, and none may go to a proxy.
    resource.setrlimit(resource.RLIMIT_NOFILE, (resource.getrlimit(resource.RLIMIT_NOFILE)[1],) * 2)
    os.environ["no_proxy"] = os.environ["NO_PROXY"] = "127.0.0.1"

    run = measure(options.build.resolve(), Selection(*(getattr(options, name) for name in FILTERS)), effort)
    if not (run.results or run.scale or run.failures):
        return "Nothing matches those filters."
    tables, picture = report.markdown(run), chart.draw(run.results)
    for name, text in {"results.json": report.as_json(run), "results.md": tables, "results.svg": picture}.items():
        (options.build / name).write_text(text, "utf-8")
    print(f"\n{tables}\nWritten to {options.build}/results.json, .md and .svg.")
    if run.failures:
        return f"{len(run.failures)} failed."
    if options.publish:
        PAGE.write_text(report.publish(PAGE.read_text("utf-8"), run), "utf-8")
        PAGE.with_suffix(".svg").write_text(picture, "utf-8")
    return None


sys.exit(main())
