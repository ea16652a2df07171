"""Runs the contenders of one language side by side."""

import time
from collections.abc import Callable, Iterator, Sequence
from dataclasses import dataclass
from pathlib import Path
from statistics import median

from .contenders import LANGUAGES, Contender
from .process import ALL_CORES, ONE_CORE, ContenderError, Process, Sample, pin
from .server import Server, serve
from .workloads import Cell

# A JVM is warmed, in steps of so many seconds, until its compiler takes only this share of a core and its heap
# has stopped growing: touching memory for the first time costs several times the work itself.
WARM_UP_STEP = 0.3
QUIET_COMPILER = 0.05
STEADY_MEMORY = 1.005
LONGEST_WARM_UP = 25
LATER_WARM_UP = 0.15


@dataclass(frozen=True)
class Effort:
    rounds: int
    seconds: float
    # The share of each contender's `warm_up` that it gets.
    warm_up: float

    @property
    def other_rounds(self) -> int:
        """For the cells that the table of targets leaves out."""
        return self.rounds // 2 + 1


@dataclass(frozen=True)
class Result:
    cell: Cell
    contender: Contender
    samples: Sequence[Sample]
    # In a paced cell, whether it needed a new connection after a pause.
    reconnected: bool = False

    @property
    def median(self) -> Sample:
        return Sample(*(median(getattr(sample, name) for sample in self.samples) for name in ("cpu", "wall", "memory")))


class Arena:
    """Keeps processes from cell to cell. Use it as a context manager."""

    def __init__(self, build: Path, effort: Effort, on_failure: Callable[[str], None]) -> None:
        self._build, self._effort, self._on_failure = build, effort, on_failure
        self._processes: dict[str, Process] = {}
        self._warm: set[tuple[int, str]] = set()
        self._workload = ""

    def __enter__(self) -> "Arena":
        return self

    def __exit__(self, *_: object) -> None:
        for name in list(self._processes):
            self._stop(name)

    def _stop(self, name: str) -> None:
        if process := self._processes.pop(name, None):
            process.stop()

    def measure(self, cell: Cell, contenders: Sequence[Contender]) -> list[Result]:
        if cell.workload.name != self._workload:
            # A new process has a peak of its own. Only those that are costly to warm are kept.
            for name in [name for name, process in self._processes.items() if not process.contender.warm_up]:
                self._stop(name)
            self._workload = cell.workload.name
        samples: dict[str, list[Sample]] = {contender.name: [] for contender in contenders}

        def attempt(contender: Contender, step: Callable[[Contender], Sample | None]) -> None:
            try:
                if contender.name in samples and (sample := step(contender)):
                    samples[contender.name].append(sample)
            except ContenderError as error:
                self._on_failure(f"{contender.name}, {cell.workload.name}, {cell.setting}: {error}")
                self._stop(contender.name)
                del samples[contender.name]

        with serve(self._build, cell.workload.payload(), cell.era, cell.transport) as server:
            steps = self._startup_steps(server) if cell.workload.startup else self._loop_steps(cell, server)
            for index, step in enumerate(steps):
                # Nobody is always first, or always after the same neighbour.
                for contender in contenders[:: -1 if index % 2 else 1]:
                    attempt(contender, step)
        return [Result(cell, each, samples[each.name]) for each in contenders if each.name in samples]

    def _startup_steps(self, server: Server) -> Iterator[Callable[[Contender], Sample | None]]:
        def start(contender: Contender) -> Sample:
            with Process(contender, self._build) as process:
                sample = process.first_result(server)
                process.close()
            return sample

        yield from [start] * self._effort.rounds

    def _loop_steps(self, cell: Cell, server: Server) -> Iterator[Callable[[Contender], Sample | None]]:
        in_flight = cell.workload.in_flight

        def run(contender: Contender) -> Sample:
            # With many in flight, the ramps at both ends of a round must stay a small part of it.
            seconds = self._effort.seconds * LANGUAGES[contender.group].round_length * (1 if in_flight == 1 else 2)
            return self._processes[contender.name].run(seconds, in_flight)

        def prepare(contender: Contender) -> None:
            if contender.name not in self._processes:
                self._processes[contender.name] = Process(contender, self._build)
            process = self._processes[contender.name]
            # A runtime sizes its pools as it starts, and a compiler is quicker with a core to itself.
            pin(process.pid, ALL_CORES)
            process.open(server, cell.workload.reconnect)
            self._warm_up(process, cell)
            if in_flight == 1:
                pin(process.pid, ONE_CORE)
            run(contender)

        if server.pid and in_flight == 1:
            pin(server.pid, ONE_CORE)
        yield prepare
        yield from [run] * (self._effort.rounds if cell.primary else self._effort.other_rounds)
        yield lambda contender: self._processes[contender.name].close()

    def _warm_up(self, process: Process, cell: Cell) -> None:
        """It uses the client that is then measured: a new one makes a JIT discard much of its work."""
        if not process.contender.warm_up:
            return
        # Most of the code to compile is the transport's. Later workloads add little to it.
        share = self._effort.warm_up * (LATER_WARM_UP if (process.pid, cell.transport) in self._warm else 1)
        self._warm.add((process.pid, cell.transport))
        deadline = time.monotonic() + LONGEST_WARM_UP * share
        process.run(process.contender.warm_up * share, cell.workload.in_flight)
        while (before := process.compiler_cpu()) and time.monotonic() < deadline:
            memory = process.memory()
            process.run(WARM_UP_STEP, cell.workload.in_flight)
            is_steady = process.memory() < memory * STEADY_MEMORY
            if is_steady and 0 <= process.compiler_cpu() - before < WARM_UP_STEP * QUIET_COMPILER:
                break
        process.settle(2 * share)
