"""Calls at an agent's pace over a slow link. All contenders share the pauses, and take turns to call."""

import time
from collections.abc import Callable, Sequence
from contextlib import ExitStack
from dataclasses import replace
from pathlib import Path
from urllib.parse import urlsplit

from .contenders import Contender
from .measure import Result
from .process import ContenderError, Process, Sample
from .relay import Relay
from .server import Server, serve
from .workloads import PAUSE_SECONDS, ROUND_TRIP_SECONDS, Cell


class _Agent:
    """A contender behind a relay of its own, which therefore sees only its connections."""

    def __init__(self, cell: Cell, process: Process, server: Server, stack: ExitStack) -> None:
        self.cell, self.process = cell, process
        url = urlsplit(str(server.fields["url"]))
        assert url.port
        self._relay = stack.enter_context(Relay(url.port, ROUND_TRIP_SECONDS))
        relayed = url._replace(netloc=f"127.0.0.1:{self._relay.port}").geturl()
        self._server = replace(server, fields={**server.fields, "url": relayed})
        self._samples: list[Sample] = []
        self._reconnects = 0
        self._idle_since = 0.0

    def open(self) -> None:
        self.process.open(self._server)

    def call(self) -> Sample:
        sample = self.process.run(0)
        self._idle_since = time.monotonic()
        return sample

    def pause_and_call(self) -> None:
        time.sleep(max(0, self._idle_since + PAUSE_SECONDS - time.monotonic()))
        connections = self._relay.connections
        self._samples.append(self.call())
        self._reconnects += self._relay.connections > connections

    def result(self) -> Result:
        # The median call is what is compared, so most calls decide.
        reconnected = self._reconnects > len(self._samples) / 2
        return Result(self.cell, self.process.contender, self._samples, reconnected)


def measure_paced(
    build: Path, cells: Sequence[tuple[Cell, Sequence[Contender]]], rounds: int, on_failure: Callable[[str], None]
) -> list[Result]:
    with ExitStack() as stack:
        agents = []
        for cell, contenders in cells:
            server = stack.enter_context(serve(build, cell.workload.payload(), cell.era, cell.transport))
            agents += [_Agent(cell, stack.enter_context(Process(each, build)), server, stack) for each in contenders]
        # Opening takes so long that the first pause has to start at a later call.
        steps: list[Callable[[_Agent], object]] = [_Agent.open, _Agent.call, *[_Agent.pause_and_call] * rounds]
        for step in steps:
            for agent in list(agents):
                try:
                    step(agent)
                except ContenderError as error:
                    cell = agent.cell
                    on_failure(f"{agent.process.contender.name}, {cell.workload.name}, {cell.setting}: {error}")
                    agents.remove(agent)
        return [agent.result() for agent in agents]
